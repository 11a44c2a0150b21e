# REQUIRES: shared, native
# UNSUPPORTED: sanitized
# RUN: %python %s %t -k at_8_bits
"""Trained models, judged on pictures that calibration did not see. It prints what it measures."""

import re
import unittest

import numpy as np
import onnx
from importing import Import, main
from pictures import DATA, SEEN, UNSEEN, picture

from reference import evaluate


def psnr(expected, actual, peak):
    return 10 * np.log10(peak**2 / np.mean((expected - actual) ** 2.0))


def latents(name, kind="y_q8"):
    return np.load(DATA / f"jpegai/{name}_{kind}.npy").astype(np.float32) / (
        1 if kind == "z" else 256
    )


def luma(name):
    red, green, blue = picture(name)
    y = (2126 * red + 7152 * green + 722 * blue + 5000) // 10000
    return y[: len(y) // 3 * 3, : len(y[0]) // 3 * 3]


def shrunk(picture):
    """To a third of its sides by a bicubic filter, from 0 to 1."""
    for _ in range(2):
        t = abs(np.arange(len(picture)) - np.arange(1, len(picture), 3)[:, None]) / 3
        taps = np.where(
            t < 1, (1.5 * t - 2.5) * t * t + 1, (t < 2) * (((2.5 - 0.5 * t) * t - 4) * t + 2)
        )
        picture = (taps @ picture / taps.sum(1, keepdims=True)).T
    return (np.rint(picture).clip(0, 255) / 255).astype(np.float32)[None, None]


class Quality(unittest.TestCase):
    def decoder(self, least, *flags):
        path = DATA / "jpegai/decoder_y.onnx"
        model = onnx.load(str(path))
        port = model.graph.input[0].name
        imported = Import(path, *flags, samples=[{port: latents(name)} for name in SEEN])
        for name in UNSEEN:
            feeds = {port: latents(name)}
            # Pixels are the output times 128, so their peak of 255 is this much of it.
            quality = psnr(evaluate(model, **feeds)[0], imported("cpu", **feeds)[0], 255 / 128)
            print(f"decoder_y {flags} {name}: {quality:.2f} dB")
            self.assertGreaterEqual(quality, least)
        return imported

    def test_decoder_at_8_bits(self):
        report = self.decoder(45, "--bits", 8).report
        self.assertEqual(re.findall(r" (\d+:\d+) +tiled.matrix", report), ["8:8"] * 8)

    def espcn(self, bits, most):
        path = DATA / "sr/espcn_x3.onnx"
        model = onnx.load(str(path))
        port = model.graph.input[0].name
        imported = Import(path, "--bits", bits, samples=[{port: shrunk(luma(n))} for n in SEEN])
        for name in UNSEEN:
            original = luma(name)
            feeds = {port: shrunk(original)}
            real, ours = (
                psnr(original, np.rint(y[0][0, 0] * 255).clip(0, 255), 255)
                for y in (evaluate(model, **feeds), imported("cpu", **feeds))
            )
            print(f"espcn_x3 {bits} bits {name}: {real:.3f} dB less {real - ours:.3f}")
            self.assertLess(real - ours, most)

    def test_espcn_at_8_bits(self):
        self.espcn(8, 0.25)

    def test_espcn_at_16_bits(self):
        self.espcn(16, 0.02)

    def test_decoder_at_16_bits(self):
        self.decoder(60, "--bits", 16)

    def test_decoder_at_auto(self):
        self.decoder(50)


class Devices(unittest.TestCase):
    def test_every_file_has_one_digest(self):
        for path in sorted(DATA.glob("*/*.onnx")):
            if "espcn" in path.name:
                x = shrunk(luma("camera"))[:, :, 40:77, 50:103]
            else:
                x = latents("chelsea", "z" if "hyper" in path.name else "y_q8")[:, :, :5, :7]
            imported = Import(path, samples=[] if path.parent.name == "int8" else [{"x": x}])
            digests = {imported.decode(x, device).stdout for device in ("interp", "cpu", "vulkan")}
            print(path.name, *digests, end="")
            self.assertEqual([len(each.strip()) for each in digests], [64], path.name)


main()
