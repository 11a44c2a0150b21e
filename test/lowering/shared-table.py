# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""A loader runs before the epilogue's copy of a table is whole, and so must not read it."""

import random
import unittest

from layers import SEED, LoweringTest, conv, graph, op


class SharedTable(LoweringTest):
    def test_one_table_before_and_after_a_sum(self):
        values = random.Random(SEED).choices(range(-128, 128), k=256)
        ops = [
            op("table", "x", "a", origin=-128, values=values),
            conv("a", "sum", 32, 32),
            op("rescale", "sum", "b", shift=[10]),
            op("table", "b", "y", origin=-128, values=values),
        ]
        model = self.write("model.json", graph(ops, 32))
        self.assertEqual(self.lower(model, "vulkan-dot").count('"compute"'), 1)
        self.assert_exact(model, self.picture(32, (9, 20)), "vulkan-dot")


unittest.main()
