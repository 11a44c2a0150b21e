# RUN: %python %s %t
"""QDQ groups, to the bit, against exact fractions: at scales that give ties, and near misses."""

import unittest
from fractions import Fraction

import numpy as np
from importing import SEED, Import, Net, main

from reference import conv, pixel_shuffle

random = np.random.default_rng(SEED)
f32 = np.float32
exact = np.frompyfunc(lambda x: Fraction(float(x)), 1, 1)
SHAPE = 1, 4, 12, 12
TENTH = f32(0.1)
# The operands' scales, and the result's. Multiples of one scale tie whatever that scale is.
SCALES = [
    f32([0.25, 0.5, 1]),
    f32([3 / 64, 5 / 64, 3 / 32]),
    f32([TENTH, 2 * TENTH, 2 * TENTH]),
    f32([TENTH, 0.3, 0.2]),
    f32([1 / 8, 3 / 8, TENTH]),
    f32(random.uniform(0.02, 0.1, 3)),
]


class Exact:
    """The operators of the groups below, on arrays of fractions."""

    def __getattr__(self, op):
        def apply(*operands, **attributes):
            reals = [exact(x) if getattr(x, "dtype", None) == f32 else x for x in operands]
            return np.asarray(MEANINGS[op](*reals, **attributes), object)

        return apply


def pad(x, pads, value=0):
    return np.pad(x, list(zip(pads[:4], pads[4:], strict=True)), constant_values=value)


def windows(x, kernel, pads):
    padded = pad(x, [0, 0, *pads[:2], 0, 0, *pads[2:]])
    return np.lib.stride_tricks.sliding_window_view(padded, kernel, (2, 3))


def average_pool(x, kernel_shape, pads=(0, 0, 0, 0)):
    sums, counts = (windows(each, kernel_shape, pads).sum((4, 5)) for each in (x, x * 0 + 1))
    return sums / counts


def tripled(x, roi, scales, mode):
    """Linear, by 3, from half-pixel centres."""
    for axis in 2, 3:
        points = [Fraction(k - 1, 3) for k in range(3 * x.shape[axis])]
        left = np.array([point // 1 for point in points])
        part = (np.array(points) - left).reshape([-1] + [1] * (3 - axis))
        a, b = (x.take((left + k).clip(0, x.shape[axis] - 1), axis) for k in (0, 1))
        x = a * (1 - part) + b * part
    return x


MEANINGS = {
    "Abs": abs,
    "Add": np.add,
    "AveragePool": average_pool,
    "Clip": lambda x, lo, hi: np.minimum(np.maximum(x, lo), hi),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Conv": conv,
    "DepthToSpace": pixel_shuffle,
    "DequantizeLinear": lambda q, scale, axis=1: q.astype(object) * scale.reshape(-1, 1, 1, 1),
    "Div": np.divide,
    "GlobalAveragePool": lambda x: x.sum((2, 3), keepdims=True) / x[0, 0].size,
    "HardSigmoid": lambda x, alpha: np.clip(x * exact(f32(alpha)) + Fraction(1, 2), 0, 1),
    "HardSwish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "LeakyRelu": lambda x, alpha: np.where(x < 0, x * exact(f32(alpha)), x),
    "Max": np.maximum,
    "MaxPool": lambda x, kernel_shape: windows(x, kernel_shape, [0] * 4).max((4, 5)),
    "Min": np.minimum,
    "Mul": np.multiply,
    "PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
    "Pad": pad,
    "ReduceMean": lambda x, axes: x.sum(tuple(axes), keepdims=True) / x.shape[axes[0]],
    "Relu": lambda x: np.maximum(x, 0),
    "Resize": tripled,
    "Softsign": lambda x: x / (1 + abs(x)),
    "Sub": np.subtract,
}
AROUND = [0, 0, 1, 2, 0, 0, 2, 1]
PER_CHANNEL = f32([0.1, -0.5, 1.5, 1 / 3]).reshape(4, 1, 1)
WEIGHTS = random.integers(-2, 3, (4, 4, 1, 2)).astype(np.int8)


def convolved(net, x, *bias):
    weights = net.DequantizeLinear(WEIGHTS, f32([0.5, 0.25, 0.125, 0.375]), axis=0)
    return net.Conv(x, weights, *bias)


def groups(net, a, b, step):
    """`b` is above 0. `step` is the result's scale, so half of it is a tie."""
    half = step / 2
    clipped = net.Clip(a, -9 * half, f32(2.3))
    filled = net.Pad(a, AROUND, half)
    bias = f32([0.3, 0, -half, 1])
    return {
        "pad at a tie": filled,
        "pad off the grid": net.Pad(a, AROUND, f32(0.3)),
        "pad of channels": net.Pad(a, [0, 1, 0, 0, 0, 2, 0, 0], -half),
        "pad, then a convolution": convolved(net, filled),
        "pad far below, then a pool": net.MaxPool(
            net.Pad(a, [0, 0, 0, 1, 0, 0, 0, 1], f32(-3e38)), kernel_shape=[1, 2]
        ),
        "clip": clipped,
        "clip, then a sum": net.Add(clipped, b),
        "clip, then a product": net.Mul(clipped, b),
        "clip, then a convolution": convolved(net, clipped),
        "clip, then a pool": net.MaxPool(clipped, kernel_shape=[2, 1]),
        "clip, then a join": net.Concat(clipped, b, axis=1),
        "clip, then a join of rows": net.Concat(clipped, b, axis=2),
        "clip, then a shuffle": net.DepthToSpace(clipped, blocksize=2, mode="CRD"),
        "clip, then gains": net.Mul(clipped, PER_CHANNEL),
        "difference, then its size": net.Abs(net.Sub(a, b)),
        "greater": net.Max(a, b),
        "lesser than a constant": net.Min(a, PER_CHANNEL),
        "offsets, then a shuffle": net.DepthToSpace(
            net.Add(a, PER_CHANNEL), blocksize=2, mode="CRD"
        ),
        "leaky": net.LeakyRelu(a, alpha=0.1),
        "leaky, then a sum": net.Add(net.LeakyRelu(a, alpha=0.1), b),
        "slopes": net.PRelu(a, PER_CHANNEL),
        "convolution, then leaky": net.LeakyRelu(convolved(net, a, bias), alpha=0.2),
        "convolution, then a pool": net.MaxPool(
            net.Relu(convolved(net, a, bias)), kernel_shape=[2, 2]
        ),
        "convolution of a join": net.Conv(
            net.Concat(a, b, axis=1),
            net.DequantizeLinear(np.ones((1, 8, 1, 1), np.int8), f32([0.25]), axis=0),
        ),
        "by a constant": net.Div(a, f32(3)),
        "quotient": net.Div(a, b),
        "average": net.AveragePool(a, kernel_shape=[2, 3]),
        "average at the edges": net.AveragePool(a, kernel_shape=[3, 4], pads=[1, 2, 1, 1]),
        "mean of the channels": net.ReduceMean(net.Concat(a, a, b, axis=1), axes=[1]),
        "mean of the positions": net.GlobalAveragePool(
            net.MaxPool(net.Concat(a, b, axis=1), kernel_shape=[11, 10])
        ),
        "linear resize": net.Resize(a, "", f32([1, 1, 3, 3]), mode="linear"),
        "hard sigmoid": net.HardSigmoid(a, alpha=0.2),
        "hard swish": net.HardSwish(a),
        "softsign": net.Softsign(a),
    }


class Ties(unittest.TestCase):
    def check(self, scales, dtype, device="interp"):
        """Gives how many ties each group met."""
        limits = np.iinfo(dtype)
        middle = (limits.min + limits.max) // 2
        zeros = np.array([middle - 3, limits.min, middle + 5], dtype)
        feeds = {
            "a": (middle + random.integers(-40, 40, SHAPE)).astype(dtype),
            "b": (limits.min + random.integers(1, 25, SHAPE)).astype(dtype),
        }
        feeds["a"][0, 0, 0, :2] = limits.min, limits.max
        net = Net(14)
        reals, operands = [], []
        for (name, q), scale, zero in zip(feeds.items(), scales, zeros, strict=False):
            reals.append((q.astype(object) - int(zero)) * exact(scale))
            operands.append(net.DequantizeLinear(net.input(name, SHAPE, dtype), scale, zero))
        results = groups(net, *operands, scales[2]).values()
        imported = Import(net.model(*(net.QuantizeLinear(y, scales[2], zeros[2]) for y in results)))
        ties = {}
        expected = groups(Exact(), *reals, scales[2]).items()
        for (name, y), actual in zip(expected, imported(device, **feeds), strict=True):
            steps = y / exact(scales[2])
            levels = np.clip(
                np.frompyfunc(round, 1, 1)(steps) + int(zeros[2]), limits.min, limits.max
            )
            with self.subTest(name, scales=scales):
                np.testing.assert_array_equal(actual, levels.astype(np.int64))
            ties[name] = sum(Fraction(each).denominator == 2 for each in steps[abs(steps) < 100])
        return ties

    def test_8_bits(self):
        met = [self.check(each, [np.int8, np.uint8][k % 2]) for k, each in enumerate(SCALES)]
        untied = [name for name in met[0] if not any(ties[name] for ties in met)]
        self.assertEqual(untied, [], "these groups could hide any fault at a tie")

    def test_16_bits(self):
        self.check(SCALES[1], np.int16)

    def test_products_past_64_bits(self):
        """Each channel's scales have 48 bits, and its sums 30: no multiplier follows them."""
        x = random.integers(-(2**15), 2**15, (1, 64, 8, 8)).astype(np.int16)
        w = random.integers(-127, 128, (3, 64, 1, 1)).astype(np.int8)
        (sx, sy), sw = f32([0.0123, 0.11]), f32(random.uniform(0.01, 0.02, 3))
        net = Net(21)
        real = net.DequantizeLinear(net.input("x", x.shape, np.int16), sx)
        y = net.QuantizeLinear(net.Conv(real, net.DequantizeLinear(w, sw, axis=0)), sy, np.int16(0))
        imported = Import(net.model(y))
        steps = conv(x.astype(object), w.astype(object)) * exact(sw)[:, None, None]
        steps *= exact(sx) / exact(sy)
        expected = np.frompyfunc(round, 1, 1)(steps).clip(-(2**15), 2**15 - 1)
        np.testing.assert_array_equal(imported(x=x)[0], expected)
        self.assertIn("bucketize", [each["op"] for each in imported.graph["ops"]])


main()
