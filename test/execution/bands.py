# RUN: env PYTHONPATH=%S/../tools/Inputs %python %s
"""Compiled kernels in bands, held to the interpreter's whole decode."""

import json
import random
import unittest

from programs import ProgramTest, npy

SEED = 1
HEIGHT, WIDTH = 1088, 64


def conv(source, result, inputs, channels):
    weights = random.Random(SEED).choices(range(-9, 10), k=9 * inputs * channels)
    window = {"kernel": [3, 3], "pad": [1] * 4, "weights": weights}
    return {"op": "conv", "in": [source], "out": [result], "channels": channels, **window}


def graph(*ops, **more):
    inputs = [{"name": "x", "channels": 1, "lo": -99, "hi": 99, "max_h": HEIGHT, "max_w": WIDTH}]
    ops = [conv("x", "a", 1, 8), conv("a", "b", 8, 1), *ops]
    return {"format": "waiops/1", "inputs": inputs, "ops": ops, "outputs": ["y"], **more}


class Bands(ProgramTest):
    def run_with(self, model):
        print("seed", SEED)
        values = random.Random(SEED).choices(range(-99, 100), k=HEIGHT * WIDTH)
        picture = self.write("x.npy", npy("|i1", (HEIGHT, WIDTH), values))
        return ("waiops", "run", self.write("g.json", model), "-i", picture, "--digest")

    def test_a_crop_is_shortened_below_its_scalars_range(self):
        window = {"y": 0, "x": 0, "w": WIDTH, "h": {"scalar": "h"}}
        for lo, hi in (1080, 1080), (1073, 1088):
            model = graph(
                {"op": "crop", "in": ["b"], "out": ["c"], **window},
                {"op": "pad_rep", "in": ["c"], "out": ["d"], "multiple": 16},
                conv("d", "y", 1, 1),
                scalars=[{"name": "h", "lo": lo, "hi": hi}],
            )
            run = (*self.run_with(model), "--scalar", "h=1080", "--device")
            wanted = self.call(*run, "interp").stdout
            for limit in ("--memory", "300K"), ("--max-buffer", "100K"):
                self.assertEqual(self.call(*run, "cpu", *limit).stdout, wanted)

    def agrees_in_bands(self, model):
        run = (*self.run_with(model), "--device")
        wanted = self.call(*run, "interp").stdout
        for limit in (), ("--memory", "300K"), ("--max-buffer", "100K"):
            self.assertEqual(self.call(*run, "cpu", *limit).stdout, wanted)

    def test_a_fixed_height_is_shortened(self):
        for top in 0, 5:
            window = {"y": top, "x": 0, "w": WIDTH, "h": 1080}
            crop = {"op": "crop", "in": ["b"], "out": ["c"], **window}
            self.agrees_in_bands(graph(crop, conv("c", "y", 1, 1)))

    def test_unused_operators_are_no_obstacle(self):
        self.agrees_in_bands(
            graph(
                {"op": "mean", "in": ["a"], "out": ["m"]},
                {"op": "max_pool", "in": ["a"], "out": ["p"], "kernel": [1000, 1]},
                {"op": "abs", "in": ["b"], "out": ["y"]},
            )
        )

    def test_one_untimed_decode_reports_its_memory(self):
        model = self.write("g.json", graph(conv("b", "y", 1, 1)))
        bench = ("waiops", "bench", model, "--size", f"{HEIGHT}x{WIDTH}", "--device", "cpu")
        bench += ("--memory", "300K", "--time")
        once, timed = (json.loads(self.call(*bench, time, "--json").stdout) for time in (0, 1))
        self.assertGreater(once["bands"], 1)
        for key in "bands", "peak_bytes", "device_bytes":
            self.assertEqual(once[key], timed[key])
        self.assertRegex(self.call(*bench, 0).stdout, rf"bands +{once['bands']}\n")

    def test_an_operator_that_needs_the_whole_plane_is_named(self):
        run = self.run_with(graph({"op": "mean", "in": ["b"], "out": ["y"]}))
        named = r"cannot run in bands, because op:2 \(mean\) needs the whole plane; compute"
        named += ".*, or raise the cap to at least"
        self.fails(4, named, *run, "--device", "cpu", "--memory", "300K")


unittest.main()
