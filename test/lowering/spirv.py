# REQUIRES: matrix
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Each target's kernels are valid SPIR-V, and ask for nothing that the target lacks."""

import re
import shutil
import unittest
from pathlib import Path

from layers import LoweringTest, conv, graph, op

# An unfolded window, a halo with two limbs, groups, phases, a wide product and a reduction.
LAYERS = [
    conv("x", "a", 3, 32, (3, 3), pad=[1, 1, 1, 1]),
    op("rescale", "a", "b", mul=[1234567], shift=[28]),
    conv("b", "c", 32, 32, (3, 3), groups=2),
    op("clamp", "c", "d", lo=0, hi=255),
    conv("d", "e", 32, 16, (3, 3), name="conv_transpose", stride=[2, 2]),
    op("clamp", "e", "f", lo=-128, hi=127),
    op("mean", "f", "y"),
]
WIDE = [op("mul", "x x", "square"), op("isqrt", "square", "y")]


def vendor(rows, columns, depth, subgroup):
    features = {"name": "vendor", "int64": True, "int8": True, "packed_dot": True}
    limits = {"shared_bytes": 32768, "workgroup_invocations": 256, "subgroup_size": subgroup}
    return features | limits | {"matrix": {"rows": rows, "columns": columns, "depth": depth}}


class Kernels(LoweringTest):
    def emit(self, target, *flags, model=None, environment="vulkan1.3"):
        """The text of all kernels, each of which has passed spirv-val."""
        self.write("model.json", model or graph(LAYERS, 3, 0, 255, sides=(16, 16)))
        shutil.rmtree("out", ignore_errors=True)
        self.call(
            "waiops-translate",
            "model.json",
            "--emit-spirv",
            "--target",
            target,
            *flags,
            "-o",
            "out",
        )
        text = ""
        for path in sorted(Path("out").iterdir()):
            self.call("spirv-val", "--target-env", environment, path)
            text += self.call("spirv-dis", path).stdout
        return text

    def capabilities(self, text):
        return set(re.findall(r"OpCapability (\w+)", text))

    def test_base_needs_only_vulkan_1_1(self):
        for model in (None, graph(WIDE, 1, 0, 2**31)):
            text = self.emit("vulkan-base", model=model, environment="vulkan1.1")
            self.assertEqual(self.capabilities(text), {"Shader"})

    def test_dot(self):
        text = self.emit("vulkan-dot")
        self.assertIn("OpSDot", text)
        self.assertNotIn("CooperativeMatrixKHR", self.capabilities(text))

    def test_acc32_has_no_64_bit_type(self):
        self.assertIn("Int64", self.capabilities(self.emit("vulkan-dot")))
        for target in ("vulkan-dot", "vulkan-matrix"):
            self.assertNotIn("Int64", self.capabilities(self.emit(target, "--mode", "acc32")))

    def test_wide_mode_sums_in_64_bits(self):
        text = self.emit("vulkan-dot", "--mode", "wide", model=graph([conv("x", "y", 4, 1)], 4))
        self.assertIn("Int64", self.capabilities(text))

    def test_a_negation_is_hidden_from_the_driver(self):
        text = self.emit("vulkan-dot", model=graph([op("abs", "x", "y")], 4, -99, 99))
        self.assertIn("OpISub", text)
        self.assertNotRegex(text, r"OpISub %uint %uint_0 |OpSNegate")

    def test_only_subgroups_of_32_get_a_lane_probe(self):
        for target, probes in (("vulkan-matrix", 1), ("vulkan-matrix-sg8", 0)):
            self.assertIn("OpCooperativeMatrixMulAddKHR", self.emit(target))
            self.assertEqual(len(list(Path("out").glob("*-probe.spv"))), probes)

    def test_other_vendors_matrices(self):
        for rows, columns, depth in ((16, 16, 16), (8, 16, 32)):
            for subgroup in (16, 32, 64):
                with self.subTest(rows=rows, depth=depth, subgroup=subgroup):
                    target = self.write("target.json", vendor(rows, columns, depth, subgroup))
                    text = self.emit(target)
                    self.assertIn("OpCooperativeMatrixMulAddKHR", text)
                    types = re.findall(
                        r"OpTypeCooperativeMatrixKHR \S+ \S+ \D*(\d+) \D*(\d+)", text
                    )
                    self.assertEqual(
                        {(int(height), int(width)) for height, width in types},
                        {(rows, depth), (depth, columns), (rows, columns)},
                    )


unittest.main()
