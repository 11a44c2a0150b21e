"""A few ONNX operators in NumPy, written from ONNX's text and sharing nothing with the importer."""

import numpy as np
from onnx import helper, numpy_helper


def conv(x, w, b=None, pads=(0, 0, 0, 0), strides=(1, 1), **_):
    x = np.pad(x, [(0, 0), (0, 0), (pads[0], pads[2]), (pads[1], pads[3])])
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], (2, 3))
    y = np.tensordot(windows[:, :, :: strides[0], :: strides[1]], w, ([1, 4, 5], [1, 2, 3]))
    return (y if b is None else y + b).transpose(0, 3, 1, 2)


def conv_transpose(x, w, b=None, pads=(0, 0, 0, 0), strides=(1, 1), output_padding=(0, 0), **_):
    (n, _, h, width), (kh, kw), (sh, sw) = x.shape, w.shape[2:], strides
    rows, columns = (h - 1) * sh + kh + output_padding[0], (width - 1) * sw + kw + output_padding[1]
    y = np.zeros((n, rows, columns, w.shape[1]), x.dtype)
    for u, v in np.ndindex(kh, kw):
        y[:, u::sh, v::sw][:, :h, :width] += np.tensordot(x, w[:, :, u, v], (1, 0))
    y = y[:, pads[0] : rows - pads[2], pads[1] : columns - pads[3]]
    return (y if b is None else y + b).transpose(0, 3, 1, 2)


def pixel_shuffle(x, blocksize, **_):
    n, _, h, w = x.shape
    y = x.reshape(n, -1, blocksize, blocksize, h, w).transpose(0, 1, 4, 2, 5, 3)
    return y.reshape(n, -1, h * blocksize, w * blocksize)


def batch_norm(x, *lists):
    gain, bias, mean, variance = (each[:, None, None] for each in lists)
    return (x - mean) / np.sqrt(variance + 1e-5) * gain + bias


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


OPERATORS = {
    "Abs": np.abs,
    "Add": np.add,
    "BatchNormalization": batch_norm,
    "Clip": np.clip,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "DepthToSpace": pixel_shuffle,
    "Div": np.divide,
    "Flatten": lambda x: x.reshape(len(x), -1),
    "Gather": np.take,
    "Gemm": lambda x, w, b: x @ w + b,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "LeakyRelu": lambda x, alpha=0.01: np.where(x < 0, x * alpha, x),
    "Mul": np.multiply,
    "Pow": np.power,
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": np.reshape,
    "Shape": lambda x: np.array(x.shape),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softmax": softmax,
    "Sqrt": np.sqrt,
    "Transpose": lambda x, perm: x.transpose(perm),
}


def evaluate(model, **feeds):
    values = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer} | feeds
    for node in model.graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        operands = [values[name] for name in node.input]
        values[node.output[0]] = OPERATORS[node.op_type](*operands, **attributes)
    return [values[each.name] for each in model.graph.output]
