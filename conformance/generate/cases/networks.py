"""Whole graphs: what gets fused, what gets tiled by default, unusual wiring, and state."""

from collections.abc import Callable, Iterator
from typing import Any

from reference.arithmetic import INT64, Interval, signed
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, Value, row
from .reductions import POWERS

SAME: dict[str, Any] = {"kernel": (3, 3), "pad": [1] * 4}
RELU = Interval(0, 255)

Block = Callable[[Builder, Value], Value]


def residual(g: Builder, x: Value) -> Value:
    y = g.requantise(g.conv(x, x.channels, **SAME))
    return g.op("clamp", g.op("add", y, x), lo=-128, hi=127)


def gating(g: Builder, x: Value) -> Value:
    gate = g.requantise(g.conv(x, x.channels), RELU, round="half_even")
    return g.requantise(g.op("mul", x, gate), gain=0)


def table_and_fold(g: Builder, x: Value) -> Value:
    y = g.requantise(g.conv(x, 2 * x.channels))
    y = g.op("table", y, origin=-128, values=g.numbers(256, INT8))
    even, odd = (g.op("take", y, indices=list(range(k, y.channels, 2))) for k in (0, 1))
    return g.op("rescale", g.op("add", even, odd), shift=[1])


def halves_multiplied(g: Builder, x: Value) -> Value:
    y, count = g.requantise(g.conv(x, 2 * x.channels)), x.channels
    first, second = (g.op("take", y, indices=list(range(k, k + count))) for k in (0, count))
    return g.requantise(g.op("mul", first, second), gain=0)


def shuffled(g: Builder, x: Value) -> Value:
    return g.op("pixel_shuffle", g.requantise(g.conv(x, 36, **SAME), RELU), factor=2)


def upsampled(g: Builder, x: Value) -> Value:
    fields: dict[str, Any] = {"stride": [2, 2], "pad": [2] * 4, "output_pad": [1, 1]}
    return g.requantise(g.conv(x, 16, (5, 5), kind="conv_transpose", **fields), RELU)


def downsampled(g: Builder, x: Value) -> Value:
    y = g.op("leaky", g.conv(x, 33, stride=[2, 2], **SAME), mul=[13], shift=[7])
    return g.requantise(y, round="double")


def depthwise(g: Builder, x: Value) -> Value:
    return g.requantise(g.conv(x, x.channels, groups=x.channels, **SAME), gain=1)


def sixteen_bits(g: Builder, x: Value) -> Value:
    y = g.requantise(g.conv(x, 32), INT16)
    return g.requantise(g.conv(y, 17, span=signed(12), **SAME), Interval(0, 65535))


def igdn(g: Builder, x: Value) -> Value:
    energy = g.conv(g.op("mul", x, x), x.channels, span=Interval(0, 127), bias=[99] * x.channels)
    return g.requantise(g.op("mul", x, g.op("isqrt", energy)), gain=1)


def dense(g: Builder, x: Value) -> Value:
    grown = g.op("concat", x, g.requantise(g.conv(x, 17), RELU))
    return g.requantise(g.conv(g.op("pad", grown, pad=[1] * 4, mode="reflect"), 16, (3, 3)))


def wide_sum(g: Builder, x: Value) -> Value:
    """The second convolution's bounds need 64 bits, though its input is far smaller in fact."""
    y = g.conv(g.op("rescale", g.conv(x, 32), mul=[3]), 32)
    return g.requantise(y, gain=5)


def attention(g: Builder, x: Value) -> Value:
    q, k = (g.op("l2norm", g.requantise(g.conv(x, x.channels)), bits=7) for _ in range(2))
    scores = g.op("softmax", g.op("gram", q, k, groups=2), values=POWERS, shift=8, bits=7)
    return g.requantise(g.op("apply", scores, x, groups=2))


def squeeze_and_excite(g: Builder, x: Value) -> Value:
    gains = g.requantise(g.conv(g.op("mean", x), x.channels), RELU)
    return g.requantise(g.op("mul", x, g.op("expand", gains, x)), gain=0)


def layers() -> Iterator[Vector]:
    """A stem widens the input, and an unrounded sum mixes the result, to keep the vector small."""
    blocks: list[tuple[Block, int, int, int]] = [
        (residual, 64, 17, 19),
        (residual, 17, 33, 9),
        (gating, 64, 9, 33),
        (table_and_fold, 64, 16, 17),
        (table_and_fold, 17, 3, 5),
        (halves_multiplied, 32, 9, 17),
        (shuffled, 32, 9, 18),
        (upsampled, 64, 9, 17),
        (downsampled, 32, 19, 35),
        (depthwise, 130, 10, 18),
        (sixteen_bits, 32, 9, 17),
        (igdn, 32, 9, 17),
        (dense, 33, 9, 17),
        (wide_sum, 32, 9, 17),
        (attention, 32, 9, 15),
        (squeeze_and_excite, 33, 5, 7),
    ]
    for block, channels, height, width in blocks:
        name = f"graphs/{block.__name__.replace('_', '-')}-{channels}"
        g = Builder(name, declare_sides=block in (attention, squeeze_and_excite))
        stem = g.requantise(g.conv(g.input((2, height, width), INT8), channels, **SAME), gain=1)
        g.conv(block(g, stem), 1)
        g.feed((2, 3))
        yield g.finish()


def wiring() -> Iterator[Vector]:
    g = Builder("graphs/no-operators")
    a, b = g.input((2, 2, 3), INT64), g.input((1, 1, 5), UINT8)
    g.feed((1, 1))
    yield g.finish(b, a, b)

    g = Builder("graphs/outputs-repeat-and-name-an-input")
    x = g.input((3, 3, 4), UINT8)
    y = g.requantise(g.conv(x, 5, **SAME))
    g.feed()
    yield g.finish(y, x, y, y)

    g = Builder("graphs/every-step-of-a-chain-is-an-output")
    g.op("abs", g.requantise(g.conv(g.input((32, 3, 5), INT8), 16)))
    g.feed()
    yield g.finish(*reversed(g.values[1:]))

    g = Builder("graphs/a-sum-with-three-consumers")
    total = g.conv(g.input((32, 3, 5), UINT8), 17)
    low, high = g.requantise(total), g.requantise(total, INT16, round="trunc")
    pooled = g.op("max_pool", total, kernel=[2, 2])
    g.feed()
    yield g.finish(g.op("sub", high, low), pooled)

    g = Builder("graphs/two-sums-meet")
    x = g.input((17, 3, 5), INT8)
    g.requantise(g.op("add", g.conv(x, 17, **SAME), g.conv(x, 17)))
    g.feed((1, 1))
    yield g.finish()

    g = Builder("graphs/one-tensor-under-several-paddings")
    x = g.requantise(g.conv(g.input((3, 4, 5), INT8), 16), Interval(3, 200))
    uses = [g.conv(x, 2, (k, k), pad=[k // 2] * 4) for k in (1, 3, 5)]
    uses.append(g.conv(g.op("pad", x, pad=[1] * 4, value=77), 2, (3, 3)))
    g.feed((1, 1), (6, 2))
    yield g.finish(*uses)

    g = Builder("graphs/buffers-reused-with-other-offsets")
    x = g.input((4, 5, 6), UINT8)
    for span in RELU, INT8, Interval(-255, 0), Interval(-20, 235), INT16, RELU:
        x = g.requantise(g.conv(x, 4, **SAME), span, gain=2)
    g.feed((2, 9), (7, 1))
    yield g.finish()

    g = Builder("graphs/dead-operators-still-refuse")
    x, unused = g.input((2, 4, 4), INT8), g.input((1, 1, 1), INT8)
    g.op("rescale", g.op("pixel_unshuffle", x, factor=2), mul=[2**40])
    y = g.op("abs", x)
    g.feed()
    g.decode(*g.arguments((3, 4)), refused="geometry_mismatch op:0")
    g.decode(g.arguments()[0], row([unused.range.hi + 1]), refused="field_range input:1")
    yield g.finish(y, verdict="acc64")

    g = Builder("graphs/a-chain-of-moves")
    x = g.input((4, 5, 7), UINT8)
    parts = g.results("subpos_split", g.op("pad_rep", x, multiple=4))
    merged = g.op("subpos_merge", parts[3], parts[1], parts[1], parts[0])
    y = g.op("pixel_shuffle", g.op("take", merged, indices=[3, 0, 0, 1]), factor=2)
    g.op("crop_to", g.op("pad", y, pad=[1, 2, 0, 0], value=-3), x)
    g.feed((1, 1), (8, 3))
    yield g.finish()

    g = Builder("graphs/a-long-chain-on-8-bits")
    x = g.input((3, 4, 9), INT8)
    for _ in range(12):
        x = g.op("rescale", g.op("leaky", x, mul=[-3], shift=[2]), mul=[5], add=[-190], shift=[2])
    g.feed()
    yield g.finish()

    g = Builder("graphs/gains-by-rate-and-a-crop-by-scalars")
    x = g.input((16, 4, 6), INT8)
    gains = g.op("constant", shape=[16, 1, 1], data=g.numbers(48, UINT8), row=g.scalar(0, 2))
    y = g.requantise(g.conv(g.op("mul", x, g.op("expand", gains, x)), 3, **SAME), RELU)
    g.op("crop", y, y=0, x=1, h={"scalar": g.scalar(1, 4)}, w={"scalar": g.scalar(1, 5)})
    for scalars in [0, 4, 5], [2, 4, 5], [1, 1, 2]:
        g.decode(*g.arguments(), scalars=scalars)
    yield g.finish()

    g = Builder("graphs/classifier", declare_sides=True)
    x = g.op("mean", g.op("max_pool", g.input((33, 4, 4), UINT8), kernel=[2, 2], stride=[2, 2]))
    w = g.op("constant", shape=[10, 1, 33], data=g.numbers(330, INT8))
    logits = g.requantise(g.op("fully_connected", x, w, channels=10), gain=0)
    top = g.op("expand", g.op("reduce", logits, kind="max", over="channels"), logits)
    powers = g.op("table", g.op("sub", top, logits), origin=0, values=[p + 1 for p in POWERS])
    whole = g.op("expand", g.op("reduce", powers, kind="sum", over="channels"), powers)
    odds = g.op("div", g.op("rescale", powers, mul=[255]), whole)
    g.feed((2, 3))
    yield g.finish(odds, g.op("reduce", logits, kind="argmax", over="channels"))


def state() -> Iterator[Vector]:
    g = Builder("state/a-refusal-leaves-it-as-it-was")
    link: dict[str, Any] = {"like": "t0", "init": 100}
    x, total = g.input((1, 1, 2), INT8), g.input((1, 1, 2), INT16, link)
    link["next"] = g.op("clamp", g.op("add", x, total), lo=-1000, hi=1000).name
    g.decode(row([999, 0]), refused="field_range input:0")
    g.decode(row([1, 2]), gives=[[101, 102]])
    g.decode(row([1, 128]), refused="field_range input:0")
    g.decode(row([1, 2, 3]), refused="geometry_mismatch op:0")
    g.decode(row([10, 20]), gives=[[111, 122]])
    yield g.finish()

    g = Builder("state/next-is-an-input-and-another-state")
    x = g.input((1, 1, 2), INT64)
    last = g.input((1, 1, 2), INT64, {"next": x.name, "like": x.name, "init": INT64.lo})
    before = g.input((1, 1, 2), INT64, {"next": last.name, "like": x.name, "init": 7})
    g.decode(row([1, 2]), gives=[[INT64.lo] * 2, [7, 7]])
    g.decode(row([3]), gives=[[1, 2], [INT64.lo] * 2])
    g.decode(row([4, 5, 6]), gives=[[3], [1, 2]])
    g.feed()
    yield g.finish(last, before)

    g = Builder("state/two-that-swap")
    x = g.input((2, 1, 2), INT8)
    a = g.input((2, 1, 2), UINT8, {"next": "t2", "like": x.name, "init": 255})
    g.input((2, 1, 2), UINT8, {"next": a.name, "like": x.name})
    g.op("add", x, a)
    g.feed((1, 2), (1, 2))
    yield g.finish()

    g = Builder("state/recurrent-features-at-half-size")
    link = {"like": "t0", "scale": [1, 2], "init": 3}
    x, memory = g.input((3, 7, 9), UINT8), g.input((17, 4, 5), Interval(-128, 300), link)
    features = g.requantise(g.conv(x, 16, stride=[2, 2], **SAME))
    mixed = g.requantise(g.conv(g.op("concat", features, memory), 17, **SAME), RELU)
    link["next"] = mixed.name
    g.conv(mixed, 1, (2, 2), kind="conv_transpose", stride=[2, 2])
    g.feed((7, 9), (8, 10))
    yield g.finish()

    g = Builder("state/motion-compensation", declare_sides=True)
    link = {"like": "t0", "init": 128}
    change, flow = g.input((3, 5, 6), signed(6)), g.input((2, 5, 6), signed(5))
    moved = g.op("rescale", g.op("warp", g.input((3, 5, 6), UINT8, link), flow, frac=2), shift=[4])
    link["next"] = g.op("clamp", g.op("add", moved, change), lo=0, hi=255).name
    g.feed((5, 6), (5, 6))
    yield g.finish()

    g = Builder("state/grows-past-its-declared-sides", declare_sides=True)
    link = {"like": "t0", "scale": [3, 2]}
    g.input((1, 1, 3), INT8)
    link["next"] = g.op("pad", g.input((1, 2, 4), INT8, link), pad=[0, 1, 0, 0], value=9).name
    g.decode(row([0, 0, 0]), refused="too_large input:1")
    g.decode(row([0, 0]), gives=[[9, 0, 0, 0] * 2])
    g.decode(row([0, 0, 0]), gives=[[9, 9, 0, 0, 0] * 2])
    g.decode(row([0]), refused="too_large input:1")
    yield g.finish()


FAMILIES = [layers, wiring, state]
