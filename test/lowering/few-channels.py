# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Phases whose period is longer than a stored pixel: a thread must not write past its own."""

import unittest

from layers import conv
from tile_loops import TileLoopTest


class FewChannels(TileLoopTest):
    target = "vulkan-dot"

    def spread(self, channels, stride):
        ops = [conv("x", "y", 16, channels, (2, 2), name="conv_transpose", stride=[stride] * 2)]
        self.check("rows=1 fragments=8", 16, ops, sides=(3, 5))

    def test_four_channels(self):
        self.spread(4, 3)

    def test_one_channel(self):
        self.spread(1, 6)


if __name__ == "__main__":
    unittest.main()
