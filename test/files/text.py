# RUN: %python %s
"""JSON from another system's editor gives the clean file's result."""

import json
import unittest
from pathlib import Path

import numpy as np
from media import npy
from programs import BLUR, ROW, ProgramTest, vector

TILES = {"format": "waiops-tiles/1", "tiles": []}


def edited(value, indent=1):
    """With a byte-order mark, CRLF, and every object's keys in reverse."""
    value = json.loads(json.dumps(value), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    return "\ufeff" + (json.dumps(value, indent=indent) + "\n").replace("\n", "\r\n")


class Edited(ProgramTest):
    def setUp(self):
        super().setUp()
        self.graph = self.write("é g.JSON", edited(json.loads(BLUR.read_text())))

    def test_graph_and_tensor(self):
        run = ("waiops", "run", "--device", "interp", "--digest")
        tensor = self.write("é x.JSON", edited(json.loads(ROW.read_text())))
        clean = self.call(*run, BLUR, "-i", ROW).stdout
        self.assertEqual(self.call(*run, self.graph, "-i", tensor).stdout, clean)

    def test_target_and_tile_table(self):
        target = {"name": "mine", "backend": "vulkan", "int64": True, "shared_bytes": 32768}
        for name, graph, spell in ("a", BLUR, json.dumps), ("b", self.graph, edited):
            flags = ("--target", self.write(f"{name}.Json", spell(target)), "--no-base")
            flags += ("--tiles", self.write("tiles.json", spell(TILES)), "--no-cache")
            self.call("waiops", "compile", graph, *flags, "-o", f"{name}.WAIB")
        self.assertEqual(Path("a.WAIB").read_bytes(), Path("b.WAIB").read_bytes())

    def test_vectors(self):
        second = edited(vector(id="second"), None).removeprefix("\ufeff")
        self.write("é v/v.JSONL", edited(vector(), None) + "\r\n \t\n" + second + "\n\n")
        done = self.call("waiops", "conform", "é v", "--device", "interp", "--json")
        self.assertEqual(json.loads(done.stdout)["vectors"], 2)

    def test_verifier_config(self):
        config = {"version": "0.1", "tensors": {"y": {"mode": "EXACT", "data_type": "INT32"}}}
        x = np.arange(6, dtype=np.int32).reshape(2, 3)
        files = ("--ref", self.write("a.npy", npy(x)))
        files += ("--imp", self.write("é b.NPY", npy(np.asfortranarray(x.astype(">i4")), (2, 0))))
        config_file = self.write("é c.JSON", edited(config))
        self.call("waiops-run", "verify", "--name", "y", "--config", config_file, *files)


unittest.main()
