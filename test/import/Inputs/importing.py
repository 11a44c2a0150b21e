"""Builds ONNX models, imports them, and runs the graphs on tensors in the model's own shapes."""

import json
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SEED = 6
SCRATCH = Path(sys.argv[1])
SCRATCH.mkdir(parents=True, exist_ok=True)


def main():
    print("seed", SEED)
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])


def waiops(*arguments):
    return subprocess.run(["waiops", *map(str, arguments)], capture_output=True, text=True)


class Net:
    """An ONNX graph. `net.Conv(x, weights, pads=...)` adds a node; arrays become initialisers."""

    def __init__(self, opset=13):
        self.opset, self.nodes, self.inputs, self.constants = opset, [], [], []

    def input(self, name, shape, dtype=np.float32):
        kind = numpy_helper.from_array(np.zeros(1, dtype)).data_type
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def operand(self, value):
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*operands, name=None, **attributes):
            out = f"t{len(self.nodes)}"
            names = [self.operand(value) for value in operands]
            self.nodes.append(helper.make_node(op, names, [out], name or out, **attributes))
            return out

        return add

    def model(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, results, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])


class Import:
    """One run of `waiops import`. `samples` is a list of {input's name: array}."""

    def __init__(self, model, *flags, samples=(), name="model"):
        self.path = SCRATCH / f"{name}.wai"
        self.path.unlink(missing_ok=True)
        if not isinstance(model, Path):
            onnx.save(model, str(SCRATCH / f"{name}.onnx"))
            model = SCRATCH / f"{name}.onnx"
        folder = SCRATCH / f"{name}-samples"
        folder.mkdir(exist_ok=True)
        for old in folder.iterdir():
            old.unlink()
        for index, sample in enumerate(samples):
            if len(sample) == 1:
                np.save(folder / f"{index}.npy", *sample.values())
            else:
                np.savez_compressed(folder / f"{index}.npz", **sample)
        calibration = ["--calibrate", folder] if samples else []
        result = waiops("import", model, "-o", self.path, *calibration, *flags)
        self.status, self.report, self.errors = result.returncode, result.stdout, result.stderr

    @property
    def graph(self):
        assert self.status == 0, self.report + self.errors
        data = self.path.read_bytes()
        header = json.loads(data[8 : 8 + struct.unpack("<Q", data[:8])[0]])
        return json.loads(header["__metadata__"]["waiops"])

    def decode(self, tensors, device="interp"):
        """Runs the graph on (C, H, W) arrays, and leaves its outputs in SCRATCH."""
        flags = []
        for index, tensor in enumerate(tensors):
            np.save(SCRATCH / f"in{index}.npy", np.ascontiguousarray(tensor))
            flags += ["-i", SCRATCH / f"in{index}.npy"]
        for index in range(len(self.graph["outputs"])):
            flags += ["-o", SCRATCH / f"out{index}.npy"]
        return waiops("run", self.path, "--device", device, "--digest", *flags)

    def __call__(self, device="interp", **feeds):
        """The real outputs. Those that the graph has flattened keep (N, C, H, W)."""
        graph = self.graph
        axes, io = graph["meta"]["axes"], graph["meta"]["io"]
        batches = [as_nchw(feeds[each["name"]], axes[each["name"]]) for each in graph["inputs"]]
        items = []
        for tensors in zip(*batches, strict=True):
            result = self.decode(tensors, device)
            assert result.returncode == 0, result.stderr
            items.append([np.load(SCRATCH / f"out{k}.npy") for k in range(len(graph["outputs"]))])
        outputs = []
        for name, parts in zip(graph["outputs"], zip(*items, strict=True), strict=True):
            y = np.stack(parts).astype(np.int64)
            if name in io:
                y = (y - io[name]["zero"]) * io[name]["scale"]
            outputs.append(from_nchw(y, axes[name]))
        return outputs


def as_nchw(x, axes):
    order = [axes.index(letter) for letter in "NCHW" if letter in axes]
    shape = [x.shape[axes.index(letter)] if letter in axes else 1 for letter in "NCHW"]
    return x.transpose(order).reshape(shape)


def from_nchw(y, axes):
    size = dict(zip("NCHW", y.shape, strict=True))
    used = "".join(axes)
    order = ["NCHW".index(letter) for letter in sorted("NCHW", key=used.find)]
    return y.transpose(order).reshape([int(np.prod([size[a] for a in dim])) for dim in axes])


def snr(expected, actual):
    assert expected.shape == actual.shape, (expected.shape, actual.shape)
    return 10 * np.log10(np.sum(expected**2.0) / np.sum((expected - actual) ** 2.0))
