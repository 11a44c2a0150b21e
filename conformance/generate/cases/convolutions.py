"""conv and conv_transpose: limbs, the edges of the profiles, geometry and guards."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from reference.arithmetic import Interval, signed
from reference.tensor import Shape
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, row, tensor, verdict_for


def limb_case(name: str, x_span: Interval, w_span: Interval, pad: int, depth: int = 9) -> Vector:
    """Filters 0 and 1 are all `hi` and all `lo`, so constant inputs reach their bounds."""
    kind = name.split("/")[0]
    g = Builder(name)
    x = g.input((depth, 3, 4), x_span)

    def weight(o: int) -> int:
        return (w_span.hi, w_span.lo)[o] if o < 2 else g.number(w_span)

    if kind == "conv":
        weights = [weight(o) for o in range(4) for _ in range(depth * 4)]
        g.conv(x, 4, (2, 2), weights=weights, pad=[pad, 0, 0, pad])
    else:
        weights = [weight(o) for _ in range(depth) for o in range(4) for _ in range(6)]
        g.conv(x, 4, (3, 2), kind=kind, weights=weights, stride=[2, 1], pad=[pad, 0, 0, pad])
    g.feed()
    g.feed_ends()
    return g.finish()


def activation_limbs() -> Iterator[Vector]:
    for limbs in range(1, 5):
        size = 256**limbs
        for name, span, pad in [
            ("signed-fits", signed(8 * limbs), 1),
            ("signed-misses", Interval(-size // 2, size // 2), 0),
            ("offset-fits", Interval(1000, 999 + size), 0),
            ("offset-misses-by-padding", Interval(1, size), 1),
            ("unsigned-fits-with-padding", Interval(1, size - 1), 1),
            ("negative-fits-with-padding", Interval(1 - size, -1), 1),
        ]:
            yield limb_case(f"conv/activation-limbs-{limbs}-{name}", span, INT8, pad)
    for name, span in [
        ("unsigned", UINT8),
        ("misses-by-its-border", Interval(1, 256)),
        ("16-bits", Interval(0, 65535)),
    ]:
        yield limb_case(f"conv_transpose/activation-limbs-{name}", span, INT8, 1)
    yield limb_case("conv/activation-far-from-zero", Interval(2**40, 2**40 + 255), INT8, 0)
    yield limb_case("conv/activation-of-one-value", Interval(-7, -7), INT8, 1)
    yield limb_case("conv/activation-of-50-bits", signed(50), INT8, 1)


def weight_limbs() -> Iterator[Vector]:
    for limbs in range(1, 5):
        ones = (256**limbs - 1) // 255  # signed limbs reach from -128 to 127 times 0x0101...
        spans = {
            "fits": Interval(-128 * ones, 127 * ones),
            "misses-above": Interval(-128 * ones, 127 * ones + 1),
            "misses-below": Interval(-128 * ones - 1, 127 * ones),
            "whole-bytes": signed(8 * limbs) if limbs > 1 else UINT8,
        }
        for name, span in spans.items():
            yield limb_case(f"conv/weight-limbs-{limbs}-{name}", UINT8, span, 1)
    for x_bits, w_bits in (14, 14), (15, 15), (16, 16), (24, 16), (16, 24), (32, 27), (2, 56):
        yield limb_case(f"conv/limbs-{x_bits}x{w_bits}", signed(x_bits), signed(w_bits), 1)
    yield limb_case("conv_transpose/limbs-16x16", INT16, INT16, 1)
    yield limb_case("conv_transpose/limbs-8x40", UINT8, signed(40), 0)


def profile_edges() -> Iterator[Vector]:
    for kind, bits, past in product(("conv", "conv_transpose"), (32, 64), (0, 1)):
        limit, edge = signed(bits), f"{'misses' if past else 'fits'}-{bits}"
        verdict = verdict_for(bits, not past)
        g = Builder(f"{kind}/sum-{edge}")
        x = g.input((1, 1, 3), INT8)
        bias = [limit.hi - 254 * 127 + past, limit.lo + 254 * 127]
        g.unchecked(kind, x, channels=2, kernel=[1, 2], weights=[127, 127, -127, -127], bias=bias)
        g.feed_ends()
        yield g.finish(verdict=verdict)

        # The bias brings the result back in range, but the products may be summed first.
        g = Builder(f"{kind}/partial-sum-{edge}")
        x = g.input((2, 1, 2), Interval(0, 1))
        weights = [limit.hi // 2 + 1, limit.hi // 2 + past]
        g.unchecked(kind, x, channels=1, kernel=[1, 1], weights=weights, bias=[-limit.hi // 2])
        g.decode(tensor((2, 1, 4), [0, 0, 1, 1, 0, 1, 0, 1]))
        yield g.finish(verdict=verdict)

    for bits in 32, 64:
        g = Builder(f"conv_transpose/classes-fit-{bits}-only-apart")
        weights = [signed(bits).hi] * 2 + [signed(bits).lo] * 2
        x = g.input((1, 2, 2), Interval(0, 1))
        g.conv(x, 1, (2, 2), kind="conv_transpose", weights=weights, bias=[0], stride=[2, 2])
        g.decode(tensor((1, 2, 2), [1, 0, 1, 1]))
        yield g.finish(verdict=verdict_for(bits, True))

    g = Builder("conv/weight-misses-32-though-unused")
    g.conv(g.input((1, 1, 2), Interval(0, 0)), 1, weights=[2**31])
    g.feed()
    yield g.finish(verdict="acc64")

    g = Builder("conv/weights-all-zero")
    g.conv(g.input((3, 2, 2), signed(64)), 2, weights=[0] * 6)
    g.feed()
    yield g.finish()


def geometry_case(kind: str, name: str, shape: tuple[int, int, int], **fields: Any) -> Vector:
    g = Builder(f"{kind}/{name}")
    x = g.input(shape, fields.pop("x_span", g.random.choice([INT8, UINT8])))
    smaller = fields.pop("smaller", [])
    g.conv(x, kind=kind, **fields)
    g.feed(*smaller)
    return g.finish()


def geometry() -> Iterator[Vector]:
    same: dict[str, Any] = {"kernel": (3, 3), "pad": [1] * 4, "smaller": [(1, 1)]}

    def case(name: str, shape: tuple[int, int, int], channels: int, **fields: Any) -> Vector:
        return geometry_case("conv", name, shape, channels=channels, **fields)

    yield case("1-to-1", (1, 17, 33), 1, **same)
    yield case("3-to-16", (3, 9, 17), 16, **same)
    yield case("16-to-17", (16, 8, 16), 17, **same)
    yield case("17-to-3", (17, 17, 15), 3, **same)
    yield case("32-to-32", (32, 5, 17), 32, **same)
    yield case("33-to-33", (33, 9, 3), 33, **same)
    yield case("130-to-3", (130, 3, 7), 3, **same)
    yield case("3-to-130", (3, 2, 9), 130, **same)
    yield case("pointwise-64-to-64", (64, 3, 11), 64, smaller=[(1, 1)])
    yield case("pointwise-130-to-33", (130, 1, 17), 33)
    yield case("pointwise-padded", (33, 2, 3), 17, pad=[1, 2, 0, 3])
    yield case("one-row", (3, 1, 130), 3, kernel=(1, 5), pad=[0, 2, 0, 2])
    yield case("one-column", (3, 130, 1), 3, kernel=(5, 1), pad=[2, 0, 2, 0])
    yield case("stride-2", (32, 9, 11), 16, stride=[2, 2], **same)
    yield case("stride-past-kernel", (17, 7, 20), 5, kernel=(2, 1), stride=[3, 4])
    yield case("stride-at-its-limit", (2, 3, 3), 2, kernel=(2, 2), stride=[2**26, 2**26])
    yield case("dilated", (16, 9, 12), 16, kernel=(3, 3), dilation=[2, 3], pad=[2, 3, 2, 3])
    yield case(
        "dilated-past-a-tile", (4, 3, 70), 3, kernel=(2, 2), dilation=[40, 65], pad=[20, 0] * 2
    )
    yield case("strided-and-dilated", (5, 13, 14), 7, stride=[2, 3], dilation=[3, 2], kernel=(3, 2))
    yield case("padding-past-kernel", (3, 2, 2), 4, kernel=(2, 2), pad=[4, 0, 3, 19])
    yield case("padding-far", (2, 3, 2), 2, pad=[2**25, 0, 0, 2**25], stride=[2**24, 2**25])
    yield case("kernel-7x7", (3, 12, 20), 17, kernel=(7, 7), stride=[2, 2], pad=[3] * 4)
    yield case("kernel-past-a-tile", (2, 18, 40), 2, kernel=(17, 33))
    yield case("2-groups-of-32", (64, 3, 5), 32, groups=2, **same)
    yield case("3-groups-of-17", (51, 3, 5), 15, groups=3, **same)
    yield case("16-groups-of-2", (32, 4, 5), 48, groups=16, **same)
    yield case("depthwise-3", (3, 17, 18), 3, groups=3, **same)
    yield case("depthwise-64", (64, 5, 9), 64, groups=64, **same)
    yield case("depthwise-130", (130, 3, 5), 130, groups=130, x_span=UINT8, **same)
    yield case("depthwise-doubling", (17, 5, 6), 34, groups=17, **same)
    yield case("depthwise-5x5-stride-2", (33, 7, 9), 33, groups=33, kernel=(5, 5), stride=[2, 2])
    yield case("depthwise-dilated", (16, 7, 9), 16, groups=16, kernel=(3, 3), dilation=[2, 2])
    yield case("depthwise-16x16-bits", (20, 4, 5), 20, groups=20, x_span=INT16, span=INT16, **same)
    yield case("32-to-32-16x8-bits", (32, 3, 9), 32, x_span=INT16, **same)
    yield case("33-to-17-16x16-bits", (33, 3, 9), 17, x_span=INT16, span=INT16, **same)


def transposed_geometry() -> Iterator[Vector]:
    double: dict[str, Any] = {"stride": [2, 2], "smaller": [(1, 1)]}
    five = double | {"kernel": (5, 5), "pad": [2] * 4, "output_pad": [1, 1]}
    four = double | {"kernel": (4, 4), "pad": [1] * 4}

    def case(name: str, shape: tuple[int, int, int], channels: int, **fields: Any) -> Vector:
        return geometry_case("conv_transpose", name, shape, channels=channels, **fields)

    yield case("1-to-1", (1, 9, 17), 1, **five)
    yield case("32-to-17", (32, 3, 5), 17, **five)
    yield case("64-to-3", (64, 3, 17), 3, **five)
    yield case("33-to-32", (33, 2, 4), 32, **four)
    yield case("130-to-1", (130, 3, 4), 1, kernel=(2, 2), **double)
    yield case("stride-1", (17, 4, 5), 16, kernel=(3, 3), pad=[1, 0, 2, 1])
    yield case(
        "phases-without-taps", (16, 3, 4), 3, kernel=(2, 1), stride=[3, 4], output_pad=[2, 3]
    )
    yield case("dilated", (5, 4, 5), 3, kernel=(3, 3), stride=[3, 2], dilation=[2, 3])
    yield case(
        "dilation-shares-a-factor", (5, 4, 3), 3, kernel=(3, 4), stride=[2, 4], dilation=[2, 6]
    )
    yield case(
        "output-pad-past-stride", (3, 3, 3), 2, kernel=(2, 2), dilation=[4, 3], output_pad=[3, 2]
    )
    yield case("pad-past-kernel", (4, 7, 8), 3, kernel=(2, 3), stride=[2, 2], pad=[5, 4, 3, 7])
    yield case("stride-33", (2, 1, 3), 2, kernel=(1, 35), stride=[2**26, 33])
    yield case("3-groups", (51, 2, 3), 6, groups=3, **four)
    yield case("depthwise", (33, 3, 3), 33, groups=33, **four)


def guarded() -> Iterator[Vector]:
    """The bounds need 64 bits. The data is small, then huge, then at each width in between."""
    cases: list[tuple[str, int, Interval, dict[str, Any]]] = [
        ("conv/guarded", 32, signed(40), {"kernel": (3, 3), "pad": [1] * 4}),
        ("conv/guarded-unsigned", 17, Interval(0, 2**32 - 1), {}),
        ("conv/guarded-wide-weights", 8, signed(32), {"span": INT16}),
        ("conv/guarded-depthwise", 16, signed(48), {"kernel": (2, 2), "groups": 16}),
        ("conv_transpose/guarded", 8, signed(40), {"kernel": (3, 3), "stride": [2, 1]}),
    ]
    for name, depth, span, fields in cases:
        g = Builder(name)
        shape = Shape(depth, 2, 3)
        g.conv(g.input(shape, span), 16, kind=name.split("/")[0], **fields)
        small = g.numbers(shape.elements, Interval(max(span.lo, -128), 127))
        for data in small, g.numbers(shape.elements, span), small:
            g.decode(tensor(shape, data))
        for outlier in 128, -129, 256, 32767, 32768, -32769, 2**23, 2**31 - 1, span.lo, span.hi:
            if outlier in span:
                g.decode(tensor(shape, [*small[:-1], outlier]))
        yield g.finish(verdict="acc64")

    g = Builder("conv/guarded-at-the-last-narrow-value")
    g.conv(g.input((4, 1, 1), signed(40)), 2, weights=[64] * 4 + [-64] * 4, bias=[255, -255])
    for value in 2**23 - 2, 2**23 - 1, 2**23, 1 - 2**23, -(2**23), -(2**23) - 1, 0:
        g.decode(row([value], channels=4))
    yield g.finish(verdict="acc64")


def long_reduction() -> Iterator[Vector]:
    """2^17 products of -128 by -128 make 2^31, so even one limb's sum passes 32 bits."""
    g = Builder("long_reductions/conv")
    x = g.input((1, 1, 2), INT8)
    wide = g.op("take", x, indices=[0] * 2048)
    square = g.op("pad", wide, pad=[0, 7, 7, 0], mode="edge")
    g.conv(square, 1, (8, 8), weights=[-128] * 2**17, bias=[0])
    g.decode(row([-128, 127]), gives=[[2**31, 2**14 * 128 * (7 * 128 - 127)]])
    g.decode(row([127, 3]))
    yield g.finish(verdict="acc64")


FAMILIES = [
    activation_limbs,
    weight_limbs,
    profile_edges,
    geometry,
    transposed_geometry,
    guarded,
    long_reduction,
]
