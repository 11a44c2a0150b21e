# RUN: env PYTHONPATH=%S/Inputs:%S/../tools/Inputs %python %s
"""A file as the reference, the bounds on its error, and the files that show a mismatch."""

import math
import re
import struct
import unittest
from pathlib import Path

from programs import ProgramTest, identity, npy

COMPARE = ["waiops", "compare", "--device", "interp"]
SHAPE = (2, 2, 3)
INTEGERS = list(range(10, 22))
REALS = [(q - 2) / 4 for q in INTEGERS]


def elements(path, packing):
    body = Path(path).read_bytes().partition(b"\n")[2]
    return [value for (value,) in struct.iter_unpack(packing, body)]


class References(ProgramTest):
    def command(self, expected, *flags, descr="<f8", scale=0.25):
        model = identity(2, 0, 255, meta={"io": {"x": {"scale": scale, "zero": 2}}})
        self.write("x.npy", npy("|u1", SHAPE, INTEGERS))
        self.write("expected.npy", npy(descr, SHAPE, expected))
        given = ["-i", "x.npy", "--reference", "expected.npy"]
        return [*COMPARE, self.write("model.json", model), *given, *flags]

    def verdict(self, status, expected, *flags, **more):
        return self.call(*self.command(expected, "--dump", "out", *flags, **more), status=status)

    def test_exact_by_default(self):
        self.verdict(0, REALS)
        self.assertFalse(Path("out").exists())
        self.verdict(1, [math.nextafter(REALS[0], 9), *REALS[1:]])
        self.verdict(0, [(q - 2) * 0.1 for q in INTEGERS], descr="<f4", scale=0.1)
        self.verdict(0, INTEGERS, descr="<i4")
        self.verdict(1, [11, *INTEGERS[1:]], descr="<i4")

    def test_only_a_float32_file_is_forgiven_its_rounding(self):
        command = [*COMPARE, self.write("wide.json", identity(1, 0, 2**31 - 1)), "--dump", "out"]
        command += ["-i", self.write("x.npy", npy("<i4", (1, 1), [2**30 + 1])), "--reference"]
        self.call(*command, self.write("single.npy", npy("<f4", (1, 1), [2**30])))
        done = self.call(*command, self.write("double.npy", npy("<f8", (1, 1), [2**30])), status=1)
        self.assertIn("got 1073741825, expected 1073741824, off by 1\n", done.stderr)

    def test_the_last_error_that_passes_and_the_first_that_fails(self):
        off = [4.0, *REALS[1:]]  # for 2
        self.assertIn("greatest error is 2\n", self.verdict(0, off, "--abs", 2).stdout)
        self.verdict(1, off, "--abs", 1.999999)
        self.verdict(0, off, "--rel", 0.5)
        self.verdict(1, off, "--rel", 0.499999)
        self.verdict(0, off, "--rel", 0.5, "--abs", 0.1)
        self.verdict(1, off, "--rel", 0.4, "--abs", 1.9)
        for special in (math.nan, math.inf):
            self.verdict(1, [special, *REALS[1:]], "--abs", 1e30, "--rel", 1)

    def test_a_mismatch_is_counted_and_shown(self):
        expected = list(REALS)
        expected[1] += 0.5
        expected[11] -= 3
        done = self.verdict(1, expected)
        self.assertIn(
            "output 0 'x': 2 of 12 differ; first at (0, 0, 1): got 2.25, expected 2.75; "
            "worst at (1, 1, 2): got 4.75, expected 1.75, off by 3\n",
            done.stderr,
        )
        self.assertEqual(elements("out/output0.expected.npy", "<f"), expected)
        self.assertEqual(elements("out/output0.actual.npy", "<f"), REALS)
        self.assertEqual(elements("out/output0.mask.npy", "B"), [0, 1, *[0] * 9, 1])
        self.assertEqual(elements("out/input0.npy", "B"), INTEGERS)
        self.assertEqual(
            Path("out/output0.mask.txt").read_text(),
            "output 0 'x', mask (2, 2, 3)\nchannel 0\n 0 1 0\n 0 0 0\nchannel 1\n 0 0 0\n 0 0 1\n",
        )
        self.assertIn("    2 2.75  2.5\n", Path("out/output0.expected.txt").read_text())
        self.assertIn("    2 2.25  2.5\n", Path("out/output0.actual.txt").read_text())

        viewer = self.write("viewer.json", identity(3, 0, 255))
        flags = ["-i", "out/output0.heat.png", "-o", "heat.json", "--device", "interp"]
        self.call("waiops", "run", viewer, *flags)
        samples, zoom = self.data("heat.json"), 85
        colours = [
            tuple(samples[(r * 3 * zoom + s) * zoom :: 6 * zoom * zoom])
            for r in range(2)
            for s in range(3)
        ]
        black, red, white = (0, 0, 0), (255, 0, 0), (255, 255, 255)
        self.assertEqual(colours, [black, red, black, black, black, white])

    def test_a_temporary_folder_is_named(self):
        done = self.call(*self.command([0.0] * 12), status=1, env={"TMPDIR": str(Path.cwd())})
        folder = Path(re.search("files are in (.*)", done.stdout)[1])
        self.assertEqual(folder.parent, Path.cwd())
        self.assertTrue((folder / "output0.heat.png").is_file())

    def test_misuse(self):
        self.fails(2, "one decode, and there are 2", *self.command(REALS, "--iterations", 2))
        self.fails(2, "not negative", *self.command(REALS, "--abs", -1))
        self.fails(2, "not negative", *self.command(REALS, "--rel", "nan"))
        self.fails(2, "names 2 files", *self.command(REALS, "--reference", "expected.npy"))
        self.fails(2, "one device, or none", *self.command(REALS, "--reference", "cpu"))
        command = self.command(REALS)
        self.write("expected.npy", npy("<f8", (2, 3, 2), REALS))
        self.fails(2, r"has the shape \(2, 3, 2\), and output 0 has \(2, 2, 3\)", *command)
        self.write("expected.npy", b"text")
        self.fails(2, "expected.npy", *command)
        self.fails(2, "--abs and --rel go with", *COMPARE, "model.json", "--abs", 1)
        self.fails(2, "unknown device 'gpu'", *COMPARE, "model.json", "--reference", "gpu")
        self.fails(2, "that compiles", *COMPARE, "model.json", "--reference-passes", "off")
        self.fails(2, "give a MODEL", *COMPARE)


if __name__ == "__main__":
    unittest.main()
