"""Graphs of very many kernels share their code, and give the interpreter's bits."""

# REQUIRES: native
# RUN: env PYTHONPATH=%root/test/tools/Inputs:%root/bench %python -B %s Sharing Native

import json
import unittest
from pathlib import Path

import scaling
from programs import ProgramTest, identity

SAMPLES = Path(__file__).resolve().parents[1] / "compatibility/Inputs"
MOST_SPECIALISED = 512
print("seed", scaling.SEED)


def with_kernels(graph, count):
    """With that many more, which are all alike, on the way to one more output."""
    for n in range(count):
        step = {"op": "max_pool", "in": [f"pool{n}" if n else "x"], "out": [f"pool{n + 1}"]}
        graph["ops"].append(step | {"kernel": [1, 1]})
    graph["outputs"].append(f"pool{count}")
    return graph


def shaped(shape, operators):
    g = scaling.Graph(channels=4)
    return json.loads(g.text(shape(g, operators)))


class Sharing(ProgramTest):
    def distinct_kernels(self, kernels):
        """Of a graph with 40 rescales that differ in their multiplier, and an import."""
        graph = identity(4, 0, 255, outputs=[f"y{n}" for n in range(40)])
        for n, name in enumerate(graph["outputs"]):
            step = {"op": "rescale", "in": ["x"], "out": [name], "mul": [2 * n + 131], "shift": [8]}
            graph["ops"].append(step)
        self.write("g.json", with_kernels(graph, kernels - 1 - 2 * 40 - 1))
        folder = Path(str(kernels))
        self.call("waiops-translate", "g.json", "--emit-spirv", "--target=vulkan-dot", "-o", folder)
        return len(list(folder.iterdir()))

    def test_begins_past_the_threshold(self):
        self.assertGreater(self.distinct_kernels(MOST_SPECIALISED), 40)
        self.assertLess(self.distinct_kernels(MOST_SPECIALISED + 1), 10)

    def test_a_known_answer_that_would_take_days_is_left_out(self):
        grow = {"op": "pad", "in": ["x"], "out": ["plane"], "pad": [0, 0, 2000, 2000]}
        pool = {"op": "max_pool", "in": ["plane"], "out": ["y"], "kernel": [1024, 1024]}
        self.write("g.json", identity(1, 0, 1, ops=[grow, pool], outputs=["y"]))
        self.call("waiops", "compile", "g.json", "--target=vulkan-base", "-o", "g.waib")


class Native(ProgramTest):
    devices = (("--device=cpu",),)

    def agree(self, graph, *more):
        run = ["waiops", "run", self.write("g.json", graph), "-i", SAMPLES / "x.json", "--digest"]
        digest = self.call(*run, *more, "--device=interp").stdout
        for device in self.devices:
            self.assertEqual(self.call(*run, *more, *device).stdout, digest, device)

    def test_every_operator(self):
        graph = json.loads((SAMPLES / "graph-1.json").read_text())
        del graph["meta"]
        self.agree(with_kernels(graph, MOST_SPECIALISED), "--scalar", "q=1")

    def test_layers_that_share_a_kernel(self):
        self.agree(with_kernels(shaped(scaling.residual, 40), MOST_SPECIALISED))

    def test_many_ports_share_buffers_and_tensors(self):
        """Each state is a sum, or the input itself; outputs name inputs, states and each other."""
        graph = json.loads((SAMPLES / "graph-1.json").read_text())
        x = graph["inputs"][0]
        graph = identity(x["channels"], x["lo"], x["hi"], outputs=["x"])
        for n in range(60):
            state = {"next": f"y{n}" if n % 3 else "x", "like": "x", "init": n}
            declared = {"name": f"s{n}", "channels": x["channels"], "lo": -999, "hi": 999}
            graph["inputs"].append(declared | {"state": state})
            graph["ops"] += [
                {"op": "add", "in": [f"y{n - 1}" if n else "x", f"s{n}"], "out": [f"t{n}"]},
                {"op": "clamp", "in": [f"t{n}"], "out": [f"y{n}"], "lo": -999, "hi": 999 - n},
            ]
            graph["outputs"] += [f"y{n}", f"s{n}", f"y{n // 2}"]
        for frame in "abc":
            self.write(f"frames/{frame}.json", (SAMPLES / "x.json").read_text())
        run = ["waiops", "run", self.write("g.json", graph), "--sequence", "frames", "--digest"]
        digests = self.call(*run, "--device=interp").stdout
        for device in self.devices:
            self.assertEqual(self.call(*run, *device).stdout, digests, device)

    def test_a_wide_concat(self):
        self.agree(shaped(scaling.fan, 3 * MOST_SPECIALISED))


class Vulkan(Native):
    devices = (("--device=vulkan", "--target=vulkan-base"), ("--device=vulkan",))


unittest.main()
