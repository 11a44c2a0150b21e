# RUN: env PYTHONPATH=%S/Inputs %python %s
import json
import subprocess
import unittest
from pathlib import Path

from programs import BLUR, ProgramTest, vector

TRANSLATE = "waiops-translate"


class Graphs(ProgramTest):
    def test_every_route_ends_in_the_same_graph(self):
        text = self.call(TRANSLATE, BLUR, "--export-graph").stdout
        self.assertEqual(json.loads(text)["ops"][0]["weights"], [1, 2, 1])
        self.call(TRANSLATE, BLUR, "--export-graph", "-o", "packed.WAI")
        self.assertEqual(Path("packed.WAI").read_bytes()[4:8], bytes(4))
        self.call(TRANSLATE, "packed.WAI", "--import-graph", "-o", "g.mlir")
        self.assertIn("waiops.conv", Path("g.mlir").read_text())
        self.call(TRANSLATE, "g.mlir", "--export-graph", "--spelling", "packed", "-o", "plain")
        for piped in "plain", "g.mlir":
            bytes_in = Path(piped).read_bytes()
            again = subprocess.check_output([TRANSLATE, "-", "--export-graph"], input=bytes_in)
            self.assertEqual(again.decode(), text)

    def test_errors(self):
        vectors = self.write("v.jsonl", vector())
        self.fails(2, "Exactly 1 option", TRANSLATE, BLUR)
        self.fails(2, "give --target", TRANSLATE, BLUR, "--emit-bundle", "-o", "b.waib")
        self.fails(2, "unknown target", TRANSLATE, BLUR, "--emit-bundle", "--target", "fast")
        self.fails(2, "give their folder", TRANSLATE, BLUR, "--emit-spirv")
        self.fails(2, "give one graph", TRANSLATE, BLUR, BLUR, "--import-graph")
        self.fails(2, "vectors go only", TRANSLATE, vectors, "--import-graph")
        self.fails(2, "bundle", TRANSLATE, BLUR, "--upgrade", "-o", "b.waib")
        broken = self.write("broken.json", "[")
        self.fails(3, "malformed at load:1", TRANSLATE, broken, "--import-graph", "-o", "g.mlir")


unittest.main()
