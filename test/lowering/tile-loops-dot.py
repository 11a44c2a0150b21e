# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""The same tile loop around packed dot products, with tiles that the cost model may never pick."""

import unittest

from layers import conv
from tile_loops import TileLoopTest


class Loops(TileLoopTest):
    target = "vulkan-dot"

    def test_rounds_and_passes(self):
        layer = conv("x", "y", 20, 20, (2, 3), pad=[1, 1, 1, 1], dilation=[2, 1])
        self.check("rows=2 fragments=4 rounds=2 passes=2 down=2 across=2", 20, [layer], 0, 255)

    def test_stages_and_batch(self):
        self.check("fragments=4 stages=2 batch=2", 100, [conv("x", "y", 100, 6)])

    def test_rolled(self):
        layer = conv("x", "y", 20, 16, (3, 3), name="conv_transpose", stride=[2, 2])
        self.check("fragments=8 rolled=1", 20, [layer], 0, 255)


unittest.main()
