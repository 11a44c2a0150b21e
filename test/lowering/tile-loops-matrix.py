# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""The tile loops that a GPU takes. Left to itself, lavapipe only ever gets the rolled one.

It compiles each matrix product slowly, so each kernel here has one.
"""

import unittest

from layers import conv, op
from tile_loops import TileLoopTest


class Loops(TileLoopTest):
    def test_rounds_and_passes(self):
        self.check("rounds=2 passes=2 down=2 across=2", 40, [conv("x", "y", 40, 70)], 0, 255)

    def test_stages(self):
        self.check("stages=3 passes=2", 100, [conv("x", "y", 100, 20)])

    def test_persistent(self):
        # With more tiles than workgroups, so that each strides over several.
        ops = [conv("x", "s", 32, 32), op("add", "s x", "y")]
        self.check("persistent=1 rounds=2 across=2", 32, ops, sides=(57, 17))


unittest.main()
