# RUN: %python %s %t
"""Quantised ONNX, to the bit, against what its nodes say in exact fractions."""

import unittest
from fractions import Fraction

import numpy as np
from importing import SEED, Import, Net, main

from reference import conv

random = np.random.default_rng(SEED)
SAME = {"pads": [1, 1, 1, 1]}
exact = np.frompyfunc(lambda x: Fraction(float(x)), 1, 1)


def quantise(reals, scale, zero):
    steps = np.frompyfunc(round, 1, 1)(reals / exact(scale)).astype(np.int64)
    limits = np.iinfo(zero.dtype)
    return np.clip(steps + int(zero), limits.min, limits.max)


def integers(dtype, *shape):
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape).astype(dtype)


def sums(x, zero, w):
    return conv(x.astype(np.int64) - int(zero), w.astype(np.int64), **SAME).astype(object)


class Exactness(unittest.TestCase):
    def same(self, actual, expected):
        self.assertGreater(len(np.unique(expected)), 2, "saturation would hide any fault")
        np.testing.assert_array_equal(actual, expected)

    def test_padding_is_the_zero_point(self):
        net, x = Net(), np.int8([[[[-127, -126], [-125, -124]]]])
        ones = np.ones((1, 1, 3, 3), np.int8)
        y = net.ConvInteger(net.input("x", x.shape, np.int8), ones, np.int8(-128), **SAME)
        self.assertEqual(Import(net.model(y))(x=x)[0].ravel().tolist(), [10] * 4)

    def test_requantising_is_not_in_floating_point(self):
        """Nor is it by an approximate multiplier: a sixth has ties, and a tenth only seems to."""
        x, zero = np.arange(-128, 128).astype(np.int8), np.int8(0)
        for before, after in np.float32([[0.1, 1], [1, 6]]):
            net = Net()
            y = net.DequantizeLinear(net.input("x", x.shape, np.int8), before, zero)
            (actual,) = Import(net.model(net.QuantizeLinear(y, after, zero)))(x=x)
            self.same(actual, quantise(exact(x) * exact(before), after, zero))

    def test_qlinear_conv_per_channel(self):
        x, w = integers(np.uint8, 1, 8, 12, 12), integers(np.int8, 4, 8, 3, 3)
        sx, sw, sy = np.float32(0.02), np.float32(random.uniform(0.001, 0.01, 4)), np.float32(0.1)
        zx, zw, zy = np.uint8(131), np.int8([0, 3, -2, 0]), np.uint8(100)
        bias = integers(np.int16, 4).astype(np.int32)
        net = Net()
        y = net.QLinearConv(
            net.input("x", x.shape, np.uint8), sx, zx, w, sw, zw, sy, zy, bias, **SAME
        )
        total = sums(x, zx, w.astype(np.int64) - zw[:, None, None, None]) + bias[:, None, None]
        expected = quantise(total * exact(sx) * exact(sw)[:, None, None], sy, zy)
        self.same(Import(net.model(y))(x=x)[0], expected)

    def test_qdq_residual_block(self):
        q, w = integers(np.int8, 1, 4, 16, 16), integers(np.int8, 4, 4, 3, 3)
        sx, sm, sy = np.float32([0.031, 0.047, 0.059])
        zx, zm, zy = np.int8([-7, -100, 11])
        sw = np.float32(random.uniform(0.001, 0.004, 4))
        bias = integers(np.int16, 4).astype(np.int32)
        net = Net()

        def through(value, scale, zero):
            return net.DequantizeLinear(net.QuantizeLinear(value, scale, zero), scale, zero)

        x = through(net.input("x", q.shape), sx, zx)
        real_w = net.DequantizeLinear(w, sw, np.zeros(4, np.int8), axis=0)
        real_bias = net.DequantizeLinear(bias, sx * sw, np.zeros(4, np.int32), axis=0)
        middle = through(net.Relu(net.Conv(x, real_w, real_bias, **SAME)), sm, zm)
        model = net.model(through(net.Add(x, middle), sy, zy))
        imported = Import(model)
        quiet = [{"x": np.float32(q) / 1000}]
        self.assertEqual(Import(model, samples=quiet, name="calibrated").graph, imported.graph)

        total = sums(q, zx, w) * exact(sx) * exact(sw)[:, None, None]
        total += (exact(bias) * exact(sx * sw))[:, None, None]
        real_x = (exact(q) - int(zx)) * exact(sx)
        real_middle = (exact(quantise(np.maximum(total, 0), sm, zm)) - int(zm)) * exact(sm)
        expected = (quantise(real_x + real_middle, sy, zy) - int(zy)) * float(sy)
        self.same(imported(x=real_x.astype(np.float32))[0], expected)
        self.assertEqual(imported.graph["meta"]["io"]["x"], {"scale": float(sx), "zero": zx})

    def test_no_calibration_though_the_input_is_first_moved_or_scaled(self):
        x, scale, zero = np.float32(integers(np.int8, 1, 4, 4, 4)) / 8, np.float32(0.25), np.int8(3)
        for scaled in False, True:
            net = Net()
            y = net.Concat(*[net.input("x", x.shape)] * 2, axis=1)
            y = net.QuantizeLinear(net.Mul(y, np.float32(3)) if scaled else y, scale, zero)
            imported = Import(net.model(y))
            expected = quantise(exact(np.tile(x, (1, 2, 1, 1))) * (3 if scaled else 1), scale, zero)
            self.same(imported(x=x)[0], expected)
            self.assertEqual(imported.graph["meta"]["io"]["x"]["scale"] == scale, not scaled)

    def test_a_dequantised_constant_stays_exact(self):
        x, c = integers(np.int8, 2, 1, 2, 8, 8)
        half, zero = np.float32(0.5), np.int8(0)
        net = Net()
        a = net.DequantizeLinear(net.input("x", x.shape, np.int8), half, zero)
        y = net.QuantizeLinear(net.Add(a, net.DequantizeLinear(c, half, zero)), half + half, zero)
        self.same(Import(net.model(y))(x=x)[0], np.rint((x.astype(int) + c) / 2))

    def test_runtime_operators_are_within_a_step(self):
        x, zero = integers(np.uint8, 1, 6, 4, 4), np.uint8(128)
        scale, fine = np.float32([0.04, 1 / 256])
        reals = (x.astype(float) - 128) * float(scale)
        cases = [
            ("Sigmoid", {}, fine, np.uint8(0), 1 / (1 + np.exp(-reals))),
            ("LeakyRelu", {"alpha": 0.1}, scale, zero, np.maximum(reals, reals / 10)),
            ("GlobalAveragePool", {}, scale, zero, reals.mean((2, 3), keepdims=True)),
            ("Softmax", {"axis": 1}, fine, np.uint8(0), np.exp(reals) / np.exp(reals).sum(1)),
        ]
        for op, attributes, sy, zy, expected in cases:
            net = Net()
            operands = net.input("x", x.shape, np.uint8), scale, zero, sy, zy
            y = getattr(net, "QLinear" + op)(*operands, domain="com.microsoft", **attributes)
            steps = np.clip(expected / float(sy) + int(zy), 0, 255)
            self.assertLess(abs(Import(net.model(y))(x=x)[0] - steps).max(), 0.51, op)


main()
