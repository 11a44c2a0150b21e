"""The floating-point twin of each sample model as ONNX, with random weights, and its int8 form."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization


class Network:
    """Appends nodes. Each method takes and gives the names of tensors."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.random = np.random.default_rng(0)

    def constant(self, values: Any, kind: Any = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def weights(self, outputs: int, *shape: int) -> tuple[str, str]:
        scale = (2 * outputs / np.prod(shape)) ** 0.5
        bias = self.random.normal(0, 0.1, outputs)
        return self.constant(self.random.normal(0, scale, shape)), self.constant(bias)

    def conv(self, x: str, inputs: int, outputs: int, side: int, group: int = 1) -> str:
        weights = self.weights(outputs, outputs, inputs // group, side, side)
        return self.op("Conv", x, *weights, pads=[side // 2] * 4, group=group)

    def conv_relu(self, x: str, inputs: int, outputs: int, side: int) -> str:
        return self.op("Relu", self.conv(x, inputs, outputs, side))

    def up(self, x: str, inputs: int, outputs: int, side: int) -> str:
        weights = self.weights(outputs, inputs, outputs, side, side)
        edges = {"pads": [(side - 1) // 2] * 4, "output_padding": [side % 2] * 2}
        return self.op("ConvTranspose", x, *weights, strides=[2, 2], **edges)

    def shuffle(self, x: str, factor: int) -> str:
        return self.op("DepthToSpace", x, blocksize=factor, mode="CRD")

    def channels(self, x: str, first: int, end: int) -> str:
        return self.op("Slice", x, *(self.constant([n], np.int64) for n in (first, end, 1)))

    def gate(self, x: str, width: int) -> str:
        return self.op("Mul", x, self.conv(self.op("LeakyRelu", x), width, width, 1))

    def swish(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", self.op("Mul", x, self.constant(4))))

    def igdn(self, x: str) -> str:
        gamma = 0.1 * np.eye(128) + 1e-3 * self.random.random((128, 128))
        weights = self.constant(gamma[:, :, None, None]), self.constant(np.ones(128))
        return self.op("Mul", x, self.op("Sqrt", self.op("Conv", self.op("Mul", x, x), *weights)))


def espcn(n: Network, x: str) -> str:
    x = n.conv_relu(n.conv_relu(n.conv_relu(x, 1, 64, 5), 64, 64, 3), 64, 32, 3)
    return n.shuffle(n.conv(x, 32, 9, 3), 3)


def hyper_scale(n: Network, x: str) -> str:
    x = n.conv_relu(n.op("Relu", n.up(x, 128, 128, 4)), 128, 128, 3)
    return n.conv(n.op("Relu", n.up(x, 128, 128, 4)), 128, 128, 3)


def decoder(n: Network, x: str) -> str:
    x = n.op("Add", x, n.conv_relu(x, 128, 128, 3))
    x = n.gate(n.up(n.gate(n.up(x, 128, 96, 4), 96), 96, 64, 4), 64)
    return n.shuffle(n.conv(n.gate(n.conv(x, 64, 64, 3), 64), 64, 16, 1), 4)


def synthesis(n: Network, x: str, activation: Callable[[str], str]) -> str:
    for inputs in 192, 128, 128:
        x = activation(n.up(x, inputs, 128, 5))
    # The last transposed convolution, in the form that the peer can quantise.
    return n.shuffle(n.conv(x, 128, 12, 3), 2)


def depth_blocks(n: Network, x: str) -> str:
    for _ in range(4):
        mixed = n.conv(n.swish(n.conv(x, 256, 256, 1)), 256, 256, 3, group=256)
        x = n.op("Add", x, n.conv(mixed, 256, 256, 1))
        wide = n.swish(n.conv(x, 256, 1024, 1))
        halves = n.op("Add", n.channels(wide, 0, 512), n.channels(wide, 512, 1024))
        x = n.op("Add", x, n.conv(halves, 512, 256, 1))
    return x


# Each with its input's shape for one 1080p frame.
TWINS: dict[str, tuple[Callable[[Network, str], str], tuple[int, int, int]]] = {
    "espcn_x3": (espcn, (1, 360, 640)),
    "jpegai_hyper_scale": (hyper_scale, (128, 17, 30)),
    "jpegai_decoder": (decoder, (128, 68, 120)),
    "synthesis_relu": (lambda n, x: synthesis(n, x, lambda y: n.op("Relu", y)), (192, 68, 120)),
    "synthesis_igdn": (lambda n, x: synthesis(n, x, n.igdn), (192, 68, 120)),
    "depth_blocks": (depth_blocks, (256, 136, 240)),
    "conv_128": (lambda n, x: n.conv_relu(x, 128, 128, 3), (128, 272, 480)),
    "conv_256": (lambda n, x: n.conv_relu(x, 256, 256, 3), (256, 136, 240)),
}


def write_float(name: str, path: Path) -> None:
    layers, (channels, _, _) = TWINS[name]
    network = Network()
    result = layers(network, "x")
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, channels, "h", "w"])]
    outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, [1, None, None, None])]
    graph = helper.make_graph(network.nodes, name, inputs, outputs, network.constants)
    versions = [helper.make_opsetid("", 21)]
    onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=10), path)


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        sample = np.random.default_rng(1).normal(size=(1, channels, 8, 8))
        self.samples = iter([{"x": sample.astype(np.float32)}])

    def get_next(self) -> Any:
        return next(self.samples, None)


def write_int8(name: str, source: Path, path: Path) -> None:
    """Static quantisation. Like waiops, the result takes and gives bytes."""
    quantization.quantize_static(
        source,
        path,
        Calibration(TWINS[name][1][0]),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    model = onnx.load(path)
    (given,), (result,) = model.graph.input, model.graph.output
    for node in list(model.graph.node):
        if node.op_type == "QuantizeLinear" and node.input[0] == given.name:
            port, inner = given, node.output[0]
        elif node.op_type == "DequantizeLinear" and node.output[0] == result.name:
            port, inner = result, node.input[0]
        else:
            continue
        model.graph.node.remove(node)
        port.name, port.type.tensor_type.elem_type = inner, TensorProto.UINT8
    onnx.save(model, path)
