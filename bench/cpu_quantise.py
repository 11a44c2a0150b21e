"""cpu_quantise.py FLOAT INT8: ONNX Runtime's static quantisation of a twin, for cpu_peers.py.

Like waiops's graphs, the result takes and gives bytes.
"""

import logging
import sys
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    """One random input: the twins' weights are random too, and only their speed is of use."""

    def __init__(self, given: Any) -> None:
        shape = [side.dim_value for side in given.type.tensor_type.shape.dim]
        sample = np.random.default_rng(1).standard_normal(shape, np.float32)
        self.samples = iter([{given.name: sample}])

    def get_next(self) -> Any:
        return next(self.samples, None)


def drop_float_edges(model: Any) -> None:
    (given,), (result,) = model.graph.input, model.graph.output
    for node in list(model.graph.node):
        if node.op_type == "QuantizeLinear" and node.input[0] == given.name:
            port, inner = given, node.output[0]
        elif node.op_type == "DequantizeLinear" and node.output[0] == result.name:
            port, inner = result, node.input[0]
        else:
            continue
        model.graph.node.remove(node)
        port.name, port.type.tensor_type.elem_type = inner, onnx.TensorProto.UINT8
    del model.graph.value_info[:]


def main(source: str, path: str) -> None:
    logging.disable(logging.WARNING)
    quantization.quant_pre_process(source, path, skip_symbolic_shape=True)
    model = onnx.load(path)
    quantization.quantize_static(
        model,
        path,
        Calibration(model.graph.input[0]),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    model = onnx.load(path)
    drop_float_edges(model)
    onnx.save(model, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
