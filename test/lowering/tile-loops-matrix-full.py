# REQUIRES: matrix, full
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""As tile-loops-matrix.py, with tiles and layers that take more products."""

import unittest

from layers import conv, op
from tile_loops import TileLoopTest


class Loops(TileLoopTest):
    def test_batch(self):
        self.check("batch=2", 128, [conv("x", "y", 128, 16)])

    def test_fragments(self):
        self.check("fragments=2", 32, [conv("x", "y", 32, 40)])

    def test_rows_share_the_halo(self):
        self.check("rows=2 down=2", 32, [conv("x", "y", 32, 16, (2, 1), pad=[1, 0, 1, 0])], 0, 255)

    def test_columns_of_taps(self):
        layer = conv("x", "y", 40, 16, (1, 2), pad=[0, 1, 0, 1], stride=[1, 2])
        self.check("stages=2", 40, [layer], 0, 255)

    def test_batch_of_taps(self):
        self.check("batch=1 rounds=2", 64, [conv("x", "y", 64, 16, (1, 2))])

    def test_four_fragments(self):
        self.check("fragments=4", 32, [conv("x", "y", 32, 70)])

    def test_limbs(self):
        self.check("down=2", 32, [conv("x", "y", 32, 16, most=30000)], 0, 65535)

    def test_persistent_window(self):
        layer = conv("x", "y", 32, 16, (2, 2), pad=[1, 1, 0, 0])
        self.check("persistent=1", 32, [layer], 0, 255, sides=(29, 35))

    def test_uneven_phases(self):
        # Not `across`: on lavapipe, teams must have the same taps.
        layer = conv("x", "y", 32, 16, (3, 3), name="conv_transpose", stride=[2, 2])
        self.check("down=2 passes=2", 32, [layer], 0, 255)

    def test_groups(self):
        self.check("across=2", 96, [conv("x", "y", 96, 48, groups=3)])

    def test_terms(self):
        halves = [op("take", "s", "ab"[k], indices=list(range(k, 32, 2))) for k in (0, 1)]
        self.check("persistent=2", 32, [conv("x", "s", 32, 32), *halves, op("max", "a b", "y")])


unittest.main()
