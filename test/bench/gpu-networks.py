# RUN: env PYTHONPATH=%root/bench %python %s
import json
import statistics
import subprocess
import tempfile
import unittest
from pathlib import Path

import gpu_networks as networks


def decode(graph, x):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "g.wai").write_bytes(networks.pack(graph))
        Path(folder, "x.json").write_text(json.dumps(x))
        command = "waiops run g.wai --device interp -i x.json -o y.json".split()
        subprocess.run(command, cwd=folder, check=True)
        return json.loads(Path(folder, "y.json").read_text())


class Networks(unittest.TestCase):
    def test_outputs_have_their_shape_and_neither_vanish_nor_saturate(self):
        shapes = {"encoder": [192, 5, 9], "subpixel": [3, 48, 80], "oddwidths": [3, 80, 144]}
        for name in networks.NETWORKS:
            with self.subTest(name):
                y = decode(networks.build(name), networks.sample_input(name))
                self.assertEqual(y["shape"], shapes[name])
                self.assertTrue(15 < statistics.pstdev(y["data"]) < 60)

    def test_graphs_are_reproducible_and_survive_packing(self):
        graph = networks.build("oddwidths")
        self.assertTrue(networks.unpack(networks.pack(graph)) == networks.build("oddwidths"))

    def test_wider_weights_compute_nearly_the_same(self):
        builder = networks.Builder("widening")
        layers = networks.Conv(8, 3, "leaky"), networks.Conv(4, 3, "pixels")
        y = builder.chain(networks.Tensor("x", 150, 74), layers)
        builder.ops[0]["weights"][:2] = -128, 127
        graph = networks.build("oddwidths") | {"ops": builder.ops, "outputs": [y.name]}
        wide = networks.widen_weights(graph)

        weights = wide["ops"][0]["weights"]
        self.assertEqual(min(weights), -32639)
        self.assertTrue(32000 < max(weights) <= 32639)
        self.assertEqual(len({weight % 256 for weight in weights}), 256)
        self.assertTrue(wide == networks.widen_weights(graph))
        x = networks.sample_input("oddwidths")
        pairs = zip(decode(graph, x)["data"], decode(wide, x)["data"], strict=True)
        self.assertLessEqual(max(abs(a - b) for a, b in pairs), 4)

    def test_widening_refuses_a_sum_that_is_not_rescaled(self):
        conv = {"op": "conv", "in": ["x"], "out": ["s"], "weights": [1]}
        add = {"op": "add", "in": ["s", "x"], "out": ["y"]}
        for ops in [conv], [conv, add]:
            with self.assertRaisesRegex(ValueError, "before any rescale"):
                networks.widen_weights({"ops": ops, "outputs": ops[-1]["out"]})


unittest.main()
