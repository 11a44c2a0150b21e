# REQUIRES: matrix
# RUN: %python %s
"""Long decodes are cut into submissions, short ones are not, and the bits stay the same."""

import json
import math
import os
import unittest

from failing import ECHO, FailingTest
from layers import conv, graph, op, table

VULKAN = ("--device", "vulkan", "--target", "vulkan-dot")
FINEST = {"WAIOPS_SUBMISSION_US": "1"}


class Submissions(FailingTest):
    def count(self, model, frames, *flags, **environment):
        command = ("waiops", "run", model, *frames, "--digest", *(flags or VULKAN))
        done = self.call(*command, env=self.layer(**environment))
        self.assertEqual(done.stdout, self.interpreted(model, *frames))
        return self.ledger()

    def test_a_short_decode_is_one_submission(self):
        one, six = (self.count(ECHO, self.frames(count, 20, 30)) for count in (1, 6))
        self.assertEqual(six["submissions"] - one["submissions"], 5)

    def test_one_long_dispatch_is_cut_by_default(self):
        frames = self.frames(1, 1200, 1200)
        whole = self.count(ECHO, frames, WAIOPS_SUBMISSION_US=str(10**10))
        cut = self.count(ECHO, frames)
        # Only the first cut is certain: the others depend on how long that part took.
        self.assertGreater(cut["submissions"], whole["submissions"])
        self.assertLess(cut["most_workgroups"], whole["most_workgroups"])

    def test_the_loops_of_an_untiled_kernel_are_counted(self):
        # Each makes 16x16 results from at most 143x143 bytes, and only the window differs.
        environment = {"WAIOPS_SUBMISSION_US": "20000"}
        for side, cut in ((32, False), (128, True)):
            ops = [op("max_pool", "x", "y", kernel=[side, side])]
            model = self.write("model.json", graph(ops, 1))
            frames = self.frames(1, side + 15, side + 15, channels=1)
            whole = self.count(model, frames, WAIOPS_SUBMISSION_US=str(10**10))
            paced = self.count(model, frames, **environment)
            self.assertEqual(paced["most_workgroups"] < whole["most_workgroups"], cut, side)

    def test_one_long_row_is_cut(self):
        # Lavapipe has a compute unit for each core, and a row must fill them nine times over.
        units = os.cpu_count()
        frames = self.frames(1, 1, 9 * 128 * units + 5)
        for mode in ("tiled", "wide"):
            flags = (*VULKAN, "--mode", mode)
            self.assertLessEqual(
                self.count(ECHO, frames, *flags, **FINEST)["most_workgroups"], 8 * units
            )

    def test_long_initialisers_are_cut(self):
        channels = 16 * math.ceil(math.sqrt(18 * os.cpu_count()))
        model = self.write("model.json", graph([conv("x", "y", channels, channels)], channels))
        frames = self.frames(1, 1, 1, channels=channels)
        self.assertLessEqual(
            self.count(model, frames, **FINEST)["most_workgroups"], 8 * os.cpu_count()
        )

    def test_long_copies_are_cut(self):
        # Pieces of 64 KiB end inside the input and each output.
        ops = [op("rescale", "x", "y", mul=[1 << 20]), op("rescale", "x", "z", add=[1 << 40])]
        model = self.write("model.json", graph(ops, 1, outputs=["y", "x", "z"]))
        self.count(model, self.frames(2, 301, 503, channels=1), **FINEST)

    def test_each_dispatch_can_be_cut(self):
        for mode in ("tiled", "wide"):
            low, tall = (
                self.count(ECHO, self.frames(2, rows, 45), *VULKAN, "--mode", mode, **FINEST)
                for rows in (1, 67)
            )
            self.assertGreater(tall["submissions"], low["submissions"] + 2 * 4)

    def test_a_persistent_kernel_can_be_cut(self):
        # The kernel of lowering/tile-loops-matrix.py, which lavapipe is slow to compile.
        target, sides = "vulkan-matrix-sg8", (57, 17)
        ops = [conv("x", "s", 32, 32), op("add", "s x", "y")]
        model = self.write("model.json", graph(ops, 32, sides=sides))
        tiles = table(self.entry(model, target, "persistent=1 rounds=2 across=2"))
        flags = ("--device", "vulkan", "--target", target, "--mode", "tiled")
        flags += ("--tiles", self.write("tiles.json", tiles))
        self.count(model, self.frames(1, *sides, channels=32), *flags, **FINEST)

    def test_a_long_decode_is_timed_in_pieces(self):
        command = ("waiops", "bench", ECHO, "--size", "40x40", "--time", "1", "--json", *VULKAN)
        whole = json.loads(self.call(*command, env=self.layer()).stdout)
        together = self.ledger()["most_workgroups"]
        cut = json.loads(self.call(*command, env=self.layer(**FINEST)).stdout)
        self.assertLess(self.ledger()["most_workgroups"], together)
        self.assertEqual(*([each["name"] for each in run["kernels"]] for run in (whole, cut)))
        self.assertGreater(cut["median_us"], 0)


unittest.main()
