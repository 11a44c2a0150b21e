# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/../lowering/Inputs %python %s
"""`tune` writes a table that the compiler takes. Which tile wins is up to the clock."""

import json
import unittest
from pathlib import Path

from layers import LoweringTest, conv, graph, op, plan_of, plans_in, table

TARGET = "vulkan-dot"
DEVICE = ("--device", "vulkan", "--target", TARGET)
QUICKLY = ("--size", "16x32", "--time", "1", "-o", "tiles.json")
ELSEWHERE = {"machine": "scalar", "layer": "depth=1", "sites": 7, "tile": "rows=1"}


class Tune(LoweringTest):
    def setUp(self):
        super().setUp()
        self.model = self.write("model.json", graph([conv("x", "y", 32, 4)], 32, sides=(16, 32)))

    def written(self):
        return json.loads(Path("tiles.json").read_text())

    def test_graph(self):
        # The table that is given keeps its other entries, and loses the one that was timed again.
        stale = self.entry(self.model, TARGET, "rows=3 fragments=3", sites=16 * 32)
        old = self.write("old.json", table(ELSEWHERE, stale))
        self.call(
            "waiops", "tune", self.model, "--candidates", 2, "--tiles", old, *DEVICE, *QUICKLY
        )
        kept, fresh = self.written()["tiles"]
        self.assertEqual(kept, ELSEWHERE)
        self.assertNotEqual(fresh, stale)
        self.assertEqual(fresh | {"tile": stale["tile"]}, stale)

        program = self.with_tiles(self.model, TARGET, self.written())
        self.assertEqual(plans_in(program), [plan_of(fresh["tile"])])
        self.assert_exact(self.model, self.picture(32, (5, 19)), TARGET, "--tiles", "tiles.json")

    def test_candidates_for_a_device_with_another_layout_of_lanes(self):
        flags = ("--target", "vulkan-matrix", "--candidates", 1, "--size", "16x32")
        self.call("waiops-translate", self.model, "--emit-bundle", *flags, "-o", "model.waib")
        for name in b"vulkan-matrix+lanes/0", b"vulkan-matrix/0":
            self.assertIn(name, Path("model.waib").read_bytes())

    def test_bundle_of_candidates(self):
        self.call(
            "waiops-translate",
            self.model,
            "--emit-bundle",
            "--target",
            TARGET,
            "--candidates",
            2,
            "--size",
            "16x32",
            "-o",
            "model.waib",
        )
        done = self.call("waiops-run", "tune", "model.waib", "-v", *DEVICE, *QUICKLY)
        (best,) = self.written()["tiles"]
        tried = [line for line in done.stderr.splitlines() if '"tile":' in line]
        self.assertEqual(len(tried), 2)
        self.assertEqual(sum(f'"tile":"{best["tile"]}"' in line for line in tried), 1)

    def test_nothing_to_time(self):
        plain = self.write("plain.json", graph([op("abs", "x", "y")], 1))
        self.fails(
            2, "no candidate tiles", "waiops", "tune", plain, "--candidates", 1, *DEVICE, *QUICKLY
        )

    def test_mistakes(self):
        tune = ("waiops", "tune", self.model, *QUICKLY)
        self.fails(4, "no GPU to tune for", *tune, "--device", "interp")
        self.fails(2, "give --size once", *tune, "--size", "4x4", *DEVICE)
        self.fails(2, "is not JSON", *tune, "--tiles", self.write("bad.json", "{"), *DEVICE)


unittest.main()
