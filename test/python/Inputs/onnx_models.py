"""Writes small ONNX models into a folder, with their weights beside them. It needs `onnx`."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
weights = np.random.default_rng(1).normal(0, 0.3, (4, 3, 1, 1)).astype(np.float32)
np.save(folder / "weights.npy", weights)


def save(name, inputs, *nodes):
    shape = [1, 3, 16, 16]
    declared = [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in inputs]
    result = helper.make_empty_tensor_value_info("y")
    constants = [numpy_helper.from_array(weights, "w")]
    graph = helper.make_graph(nodes, name, declared, [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, str(folder / f"{name}.onnx"))


node = helper.make_node
save("model", ["x"], node("Conv", ["x", "w"], ["sum"]), node("Relu", ["sum"], ["y"]))
save("two", ["x", "file"], node("Sub", ["x", "file"], ["d"]), node("Conv", ["d", "w"], ["y"]))
save("odd", ["x"], node("Det", ["x"], ["y"], "determinant"))
