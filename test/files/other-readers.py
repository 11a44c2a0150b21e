# REQUIRES: native
# RUN: %python %s
"""Calibration and the example codec read pictures as `waiops run` does."""

import unittest
from pathlib import Path

import numpy as np
from media import MediaTest, noise, npy, planes, saved, y4m
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageOps

COLOUR = Image.fromarray(noise(24, 40, 3))


class Readers(MediaTest):
    def turned_jpeg(self):
        """Writes it, and gives it as a viewer shows it."""
        exif = Image.Exif()
        exif[0x112] = 6
        with Image.open(self.write("é x.JPG", saved(COLOUR, "JPEG", exif=exif))) as stored:
            return ImageOps.exif_transpose(stored)

    def encoded(self, name, *flags, status=0):
        command = ("waiops-codec-run", "encode", name, "out.bin", "--device", "cpu", *flags)
        done = self.call(*command, status=status)
        return done.stderr if status else Path("out.bin").read_bytes()

    def test_the_codec(self):
        upright = self.turned_jpeg()
        clean = self.encoded(self.write("x.png", saved(upright, "PNG")))
        self.assertEqual(self.encoded("é x.JPG"), clean)
        self.assertNotEqual(self.encoded("é x.JPG", "--ignore-orientation"), clean)
        upright.putalpha(7)
        self.write("x.png", saved(upright, "PNG"))
        self.assertIn("--drop-alpha", self.encoded("x.png", status=3))
        self.assertEqual(self.encoded("x.png", "--drop-alpha"), clean)
        self.write("inks.jpg", saved(COLOUR.convert("CMYK"), "JPEG"))
        self.assertRegex(self.encoded("inks.jpg", status=3), "CMYK.*--rgb")
        self.encoded("inks.jpg", "--rgb")

    def calibrated(self, name):
        self.call("waiops", "import", "m.onnx", "--calibrate", name, "--bits", "8", "-o", "m.json")
        return Path("m.json").read_text()

    def test_calibration(self):
        weights = numpy_helper.from_array((noise(2, 3, 3, 1) / 99 - 1).astype(np.float32), "w")
        x, y = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, channels, None, None])
            for name, channels in (("x", 3), ("y", 2))
        )
        nodes = [helper.make_node("Conv", ["x", "w"], ["y"])]
        model = helper.make_model(helper.make_graph(nodes, "m", [x], [y], [weights]))
        self.write("m.onnx", model.SerializeToString())

        upright = self.turned_jpeg()
        clean = self.calibrated(self.write("x.png", saved(upright, "PNG")))
        samples = planes(upright)
        self.write("video/x.Y4M", y4m([[samples[:1], samples[1:]]], "444"))
        self.write("hwc.npy", npy(np.asfortranarray(np.asarray(upright) / 255).astype(">f8")))
        for name in "é x.JPG", "video", "hwc.npy":
            self.assertEqual(self.calibrated(name), clean, name)
        darker = upright.point(lambda sample: sample // 4)
        self.assertNotEqual(self.calibrated(self.write("x.png", saved(darker, "PNG"))), clean)


unittest.main()
