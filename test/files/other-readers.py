# REQUIRES: native
# RUN: %python %s
"""Calibration and the example codec treat files as `waiops run` does."""

import shutil
import unittest
from pathlib import Path

import numpy as np
import onnx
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

    def test_the_codec_writes_what_the_name_says(self):
        self.encoded(self.write("x.png", saved(COLOUR, "PNG")))
        decode = ("waiops-codec-run", "decode", "--device", "cpu", "out.bin")
        for name in "y.png", "y", "y.NPY", "y.json":
            self.call(*decode, name)
        with Image.open("y.png") as picture:
            wanted = planes(picture)
        self.assertEqual(Path("y").read_bytes(), Path("y.png").read_bytes())
        np.testing.assert_array_equal(np.load("y.NPY"), wanted)
        self.assertEqual(self.data("y.json"), wanted.ravel().tolist())
        for name in "y.jpg", "y.y4m", "y.bmp":
            self.assertIn(".png, .npy or .json", self.call(*decode, name, status=2).stderr)
            self.assertFalse(Path(name).exists())

    def test_the_codec_keeps_its_model(self):
        self.encoded(self.write("x.png", saved(COLOUR, "PNG")))
        prefix = Path(shutil.which("waiops-codec-run")).resolve().parents[1]
        shutil.copytree(prefix / "share/waiops-codec/bundles", "m")
        for name in "m/tables.bin", "m/analysis.waib":
            done = self.call("waiops-codec-run", "decode", "out.bin", name, "--model=m", status=2)
            self.assertIn("would be overwritten", done.stderr)

    def calibrated(self, name):
        self.call("waiops", "import", "m.onnx", "--calibrate", name, "--bits", "8", "-o", "m.json")
        return Path("m.json").read_text()

    def convolution(self):
        weights = numpy_helper.from_array((noise(2, 3, 3, 1) / 99 - 1).astype(np.float32), "w")
        x, y = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, channels, None, None])
            for name, channels in (("x", 3), ("y", 2))
        )
        nodes = [helper.make_node("Conv", ["x", "w"], ["y"])]
        return helper.make_model(helper.make_graph(nodes, "m", [x], [y], [weights]))

    def test_an_import_keeps_every_file_that_it_depends_on(self):
        outside = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
        onnx.save(self.convolution(), "m.onnx", **outside)
        # Calibration reads 256 of these, and not the last.
        for number in range(257):
            self.write(f"in/{number}.npy", npy(noise(3, 4, 4) / 255))
        Path("link").symlink_to("w.bin")
        command = ("waiops", "import", "m.onnx", "--calibrate", "in", "--bits", "8", "-o")
        for path in "w.bin", "link", "in/0.npy", "in/256.npy":
            self.fails(2, "would be overwritten", *command, path)
            self.fails(2, "would be overwritten", *command, "m.wai", "--report", path)
        self.call(*command, self.write("in/m.wai", "an earlier result"))

    def test_calibration(self):
        self.write("m.onnx", self.convolution().SerializeToString())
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
