"""Small ONNX models: the ONNX package's own tests, and networks of several layers."""

import re
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

DATA = Path("/usr/share/libonnx-testdata/data")
RULES = Path(__file__).resolve().parents[2] / "dialect/import/onnx"
NETWORKS = [
    """(float[1,2,H,W] x) => (float[1,1,H,W] y)
    <float[2,2,1,2] w = {1,-2,3,0.5,0.1,1,-1,2}, float[2] b = {0.5,1}, float two = {2},
     float[2,2,1,1] g = {1,0.1,0.2,1}, float[2,4,1,1] u = {1,2,3,4,-1,-2,0.5,0}> {
      c = Conv<pads=[0,1,0,0]>(x, w, b)  r = LeakyRelu(c)  a = Add(x, r)  p = Pow(a, two)
      n = Conv(p, g, b)  s = Sqrt(n)  d = Div(a, s)  t = ConvTranspose(d, u)
      y = DepthToSpace<blocksize=2>(t) }""",
    """(float[N,2,4,4] x) => (float[N,2] y)
    <float[2] b = {0.5,1}, float[2,2] w = {1,-2,3,0.5}> {
      n = BatchNormalization(x, b, b, b, b)  s = Sigmoid(n)  m = Mul(n, s)
      p = MaxPool<kernel_shape=[2,2]>(m)  a = GlobalAveragePool(p)  f = Flatten(a)
      g = Gemm(f, w, b)  y = Softmax(g) }""",
    """(float[1,2,3,3] x) => (float[1,2,3,3] y)
    <float s = {0.05}, int8 z = {3}, int8[2,2,1,1] k = {1,-20,127,5}, float[2] ks = {0.1,0.01}> {
      q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)
      w = DequantizeLinear<axis=0>(k, ks)  c = Conv(d, w)  r = Relu(c)  a = Add(r, d)
      e = QuantizeLinear(a, s, z)  y = DequantizeLinear(e, s, z) }""",
    """(float[1,2,H,W] x) => (float[1,2,H,W] y)
    <int64[2] i = {2,3}, int64[2] nc = {1,4}, float[4] f = {1,1,2,2}> {
      j = Concat<axis=1>(x, x)  s = Shape(x)  g = Gather(s, i)  t = Concat<axis=0>(nc, g)
      r = Reshape(j, t)  y = Resize<mode="linear">(r, f, f) }""",
]


def with_constant_operands(folder):
    """The tests feed weights and shapes as inputs, and the importer needs them to be constants."""
    model = onnx.load(str(folder / "model.onnx"))
    known = {tensor.name for tensor in model.graph.initializer}
    fed = [value for value in model.graph.input if value.name not in known]
    for number, value in list(enumerate(fed))[1:]:
        tensor = model.graph.initializer.add()
        tensor.ParseFromString((folder / f"test_data_set_0/input_{number}.pb").read_bytes())
        tensor.name = value.name
        model.graph.input.remove(value)
    return model


def models(_scratch):
    known = {w for path in RULES.glob("*.cpp") for w in re.findall(r'"(\w+)"', path.read_text())}
    for path in sorted(DATA.glob("*/*/model.onnx")):
        if path.stat().st_size > 4096:
            continue
        model = onnx.load(str(path))
        tensors = all(value.type.HasField("tensor_type") for value in model.graph.input)
        if tensors and all(node.op_type in known for node in model.graph.node):
            if re.search(r"test_(add|mul|sub|div|min|max|concat)", path.parent.name):
                yield model.SerializeToString()
            yield with_constant_operands(path.parent).SerializeToString()

    for text in NETWORKS:
        model = parser.parse_model('<ir_version: 7, opset_import: ["" : 13]> g ' + text)
        yield model.SerializeToString()

    # OnnxFuzzer.cpp writes this file beside the model.
    weights = model.graph.initializer[-1]
    weights.CopyFrom(numpy_helper.from_array(np.ones(4, np.float32), weights.name))
    onnx.external_data_helper.set_external_data(weights, "weights.bin", offset=8, length=16)
    weights.ClearField("raw_data")
    yield model.SerializeToString()
