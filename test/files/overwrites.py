# RUN: %python %s
"""No command writes over a file that it reads, unless the new file holds all of the old."""

import json
import unittest
from pathlib import Path

from programs import BLUR, ROW, ProgramTest, vector

INTERP = ("--device", "interp")
TARGET = ("--target", "vulkan-base")


class Overwrites(ProgramTest):
    def test_refused(self):
        self.write("g.json", BLUR.read_text())
        self.write("in/x.json", ROW.read_text())
        self.write("vectors/v.jsonl", vector())
        Path("link.json").symlink_to("g.json")
        run = ("waiops", "run", "g.json", *INTERP)
        compare = ("waiops", "compare", "g.json", *INTERP)
        for command in [
            (*run, "-i", "in/x.json", "-o", "./link.json"),
            (*compare, "--record", "g.json"),
            (*compare, "-i", "in/x.json", "--record", "in/x.json"),
            (*compare, "--replay", "vectors/v.jsonl", "--record", "vectors/v.jsonl"),
            ("waiops", "compile", "g.json", *TARGET, "-o", "g.json"),
            ("waiops", "tune", "g.json", "--size", "4x4", "-o", "g.json"),
            ("waiops", "conform", "vectors", *INTERP, "--junit", "vectors/v.jsonl"),
            ("waiops", "import", "m.onnx", "--calibrate", "g.json", "-o", "g.json"),
            ("waiops-translate", "g.json", "--import-graph", "-o", "g.json"),
            ("waiops-translate", "vectors", "--emit-bundle", *TARGET, "-o", "vectors/v.jsonl"),
            ("waiops-codec-run", "encode", "g.json", "link.json"),
        ]:
            with self.subTest(command):
                before = {path: path.read_bytes() for path in Path().rglob("*.json*")}
                self.assertIn("would be overwritten", self.call(*command, status=2).stderr)
                self.assertEqual({path: path.read_bytes() for path in before}, before)

    def test_in_place(self):
        self.write("g.json", BLUR.read_text())
        self.call("waiops-translate", "g.json", "--export-graph", "-o", "g.json")
        self.assertEqual(json.loads(Path("g.json").read_text())["outputs"], ["y", "sum"])
        run = ("waiops", "run", "g.json", *INTERP, "-i", self.write("x.json", ROW.read_text()))
        self.call(*run, "-o", "y.json")
        self.call(*run, "-o", "x.json")
        self.assertEqual(self.data("x.json"), self.data("y.json"))
        self.call("waiops", "compile", "g.json", *TARGET, "-o", "g.waib")
        self.call("waiops-translate", "g.waib", "--upgrade", "-o", "g.waib")

    def test_jpegs_beside_other_frames_are_left_out(self):
        self.write("in/x.json", ROW.read_text())
        self.write("in/x.jpg", b"a preview")
        done = self.call("waiops", "run", BLUR, *INTERP, "--sequence", "in", "--digest")
        self.assertEqual(len(done.stdout.splitlines()), 1)
        self.assertIn("its JPEGs are no frames", done.stderr)


unittest.main()
