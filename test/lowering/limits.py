# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Long chains and many results: what one dispatch can bind bounds what is fused."""

import json
import unittest

from layers import LoweringTest, conv, graph, op


def chain(length, name, **fields):
    return [op(name, f"t{k}" if k else "x", f"t{k + 1}", **fields) for k in range(length)]


class Limits(LoweringTest):
    def kernels(self, ops):
        model = self.write("model.json", graph(ops, 1))
        report = json.loads(self.call("waiops", "check", model, "--json").stdout)
        return len({each["kernel"] for each in report["ops"]})

    def compiles(self, model):
        self.write("model.json", model)
        self.call(
            "waiops-translate",
            "model.json",
            "--emit-bundle",
            "--target",
            "vulkan-base",
            "-o",
            "model.waib",
        )

    def test_most_operators_in_a_kernel(self):
        pool = [op("max_pool", "x", "t0", kernel=[1, 1])]
        for length, kernels in ((47, 1), (48, 2)):
            steps = [op("add", f"t{k} x", f"t{k + 1}") for k in range(length)]
            self.assertEqual(self.kernels(pool + steps), kernels)

    def tables(self, entries):
        values = [k * 7919 % entries for k in range(entries)]
        return graph(chain(40, "table", origin=0, values=values), 1, 0, entries - 1)

    def test_many_short_tables(self):
        self.compiles(self.tables(256))

    def test_many_long_tables(self):
        self.compiles(self.tables(5000))

    def test_four_results_with_a_guard_each(self):
        sums = [conv(part, part + "_sum", 8, 1) for part in "abcd"]
        outputs = [each["out"][0] for each in sums]
        self.compiles(graph([op("subpos_split", "x", "a b c d"), *sums], 8, 0, 2**30, outputs))


unittest.main()
