"""Kinds of fault that users of other runtimes have met. Each result can be checked by hand."""

from collections.abc import Iterator

from reference.arithmetic import Interval, signed
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, row, tensor


def arithmetic() -> Iterator[Vector]:
    g = Builder("field_faults/order-of-summation")  # float32 loses the 1
    x = g.input((3, 1, 1), signed(26))
    g.op("bucketize", g.conv(x, 1, weights=[1] * 3, bias=[0]), thresholds=[1])
    g.decode(tensor(x.shape, [2**24, 1, -(2**24)]), gives=[[1]])
    yield g.finish()

    g = Builder("field_faults/drift-between-runs")
    x = g.input((3, 1, 1), signed(26))
    plane = g.op("pad", x, pad=[0, 0, 63, 63], mode="edge")
    g.op("bucketize", g.conv(plane, 1, weights=[1] * 3, bias=[0]), thresholds=[1])
    for _ in range(4):
        g.decode(tensor(x.shape, [2**24, 1, -(2**24)]), gives=[[1] * 4096])
    yield g.finish()

    g = Builder("field_faults/pairs-saturate-at-16-bits")
    total = g.conv(g.input((2, 1, 1), UINT8), 1, weights=[127, 127], bias=[0])
    g.decode(row([255], channels=2), gives=[[64770], [253]])
    yield g.finish(total, g.op("rescale", total, shift=[8]))

    g = Builder("field_faults/rounding-twice")
    x = g.input((1, 1, 5), INT8)
    for rounding in "double", "half_up", "half_even":
        g.op("rescale", x, mul=[2**30], shift=[32], round=rounding)
    results = [1, 2, -1, -2, 3], [0, 1, 0, -1, 3], [0, 1, 0, -2, 2]
    g.decode(row([1, 5, -2, -6, 10]), gives=results)
    yield g.finish(*g.values[1:])

    g = Builder("field_faults/requantising-in-floating-point")
    g.op("rescale", g.input((1, 1, 3), INT8), mul=[13421773], shift=[27], round="half_even")
    g.decode(row([5, 25, 45]), gives=[[1, 3, 5]])
    yield g.finish()

    g = Builder("field_faults/padding-ignores-the-zero-point")
    x = g.op("rescale", g.input((1, 2, 2), INT8), add=[128])
    g.conv(x, 1, (3, 3), weights=[1] * 9, bias=[0], pad=[1] * 4)
    g.decode(tensor(x.shape, [-127, -126, -125, -124]), gives=[[10] * 4])
    yield g.finish()

    g = Builder("field_faults/16x8-bits-summed-in-32")
    g.conv(g.input((64, 3, 3), INT16), 1, (3, 3), weights=[127] * 576, bias=[0])
    g.decode(tensor((64, 3, 3), [32767] * 576), gives=[[2396971584]])
    yield g.finish(verdict="acc64")

    g = Builder("field_faults/three-way-max-drops-a-negation")
    x, y = (g.input((4, 1, 3), INT8) for _ in "xy")
    g.op("max", g.op("abs", x), y)
    g.decode(row([-28, 5, -2], channels=4), row([3, 3, 3], channels=4), gives=[[28, 5, 3] * 4])
    yield g.finish()


def geometry() -> Iterator[Vector]:
    g = Builder("field_faults/transposed-same-padding")
    x = g.input((1, 1, 2), INT8)
    for pad in [0, 0, 0, 1], [0, 1, 0, 0]:
        g.op(
            "conv_transpose",
            x,
            channels=1,
            kernel=[1, 3],
            weights=[1, 10, 100],
            stride=[1, 2],
            pad=pad,
        )
    g.decode(row([1, 2]), gives=[[1, 10, 102, 20], [10, 102, 20, 200]])
    yield g.finish(*g.values[1:])

    for cropped in False, True:
        g = Builder(f"field_faults/sides-no-multiple-of-64{'-cropped' * cropped}")
        y = g.conv(g.input((1, 1, 64), UINT8), 1, weights=[1], bias=[0], stride=[1, 16])
        z = g.conv(y, 1, weights=[1], bias=[0], stride=[1, 4])
        up = g.op("conv_transpose", z, channels=1, kernel=[1, 4], weights=[1] * 4, stride=[1, 4])
        g.op("sub", y, g.op("crop_to", up, y) if cropped else up)
        g.decode(row([1] * 64), gives=[[0] * 4])
        g.decode(
            row([1] * 80), gives=[[0] * 5], refused="" if cropped else "geometry_mismatch op:3"
        )
        yield g.finish()

    # A vector cannot hold an 8K picture, so this one is padded to that size from one pixel.
    g = Builder("field_faults/8k-passes-the-default-cap")
    x = g.op("pad", g.input((1, 1, 1), Interval(0, 1)), pad=[0, 0, 4319, 7679], mode="edge")
    y = g.unchecked("conv", x, channels=96, kernel=[3, 3], weights=[1] * 864, pad=[1] * 4)
    g.unchecked("conv", y, channels=1, kernel=[1, 1], weights=[1] * 96)
    g.decode(row([1]), refused="too_large op:1")
    yield g.finish()


FAMILIES = [arithmetic, geometry]
