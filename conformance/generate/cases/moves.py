"""Operators that move elements, at each width of storage."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from reference.arithmetic import INT32, INT64, Interval, signed
from reference.tensor import Sides
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, Value, tensor
from .elementwise import around, edges

OFFSET = Interval(1000, 1255)


def varied(g: Builder, shape: tuple[int, int, int], span: Interval) -> Value:
    """An input; a 16-bit one gets other bounds in each channel, so that they must move too."""
    x = g.input(shape, span)
    return g.op("rescale", x, add=[100 * c for c in range(shape[0])]) if span == INT16 else x


def case(
    name: str, shape: tuple[int, int, int], span: Interval, *smaller: Sides, **fields: Any
) -> Vector:
    g = Builder(name)
    results = g.results(name.split("/")[0], varied(g, shape, span), **fields)
    g.feed(*smaller)
    return g.finish(*results)


def joined(name: str, *operands: tuple[tuple[int, int, int], Interval]) -> Vector:
    g = Builder(name)
    g.op(name.split("/")[0], *(varied(g, shape, span) for shape, span in operands))
    g.feed()
    return g.finish()


def channels() -> Iterator[Vector]:
    spans = [INT8, UINT8, OFFSET, INT16, INT32, INT64]
    yield joined("concat/one", ((3, 2, 3), INT8))
    yield joined("concat/whole-words", ((16, 2, 3), INT8), ((32, 2, 3), INT8))
    yield joined("concat/other-offsets", *(((c + 1, 2, 3), spans[c]) for c in range(3)))
    yield joined("concat/11-inputs", *(((c % 3 + 1, 2, 3), spans[c % 6]) for c in range(11)))
    g = Builder("concat/40-operands-that-repeat")
    parts = [g.input((c, 3, 2), UINT8) for c in (1, 2, 3)]
    g.op("concat", *(g.random.choice(parts) for _ in range(40)))
    g.feed((1, 1))
    yield g.finish()

    yield case("take/reversed", (17, 2, 3), INT8, (1, 1), indices=list(range(16, -1, -1)))
    yield case("take/repeated", (3, 2, 3), INT16, indices=[2, 2, 0, 2, 1, 0, 0])
    yield case("take/a-run", (33, 2, 2), UINT8, indices=list(range(3, 21)))
    yield case("take/one-of-64-bits", (5, 2, 3), INT64, indices=[4])

    ref = (5, 3, 4), INT8
    yield joined("expand/one-element", ((1, 1, 1), INT64), ref)
    yield joined("expand/per-channel", ((5, 1, 1), INT16), ref)
    yield joined("expand/a-plane", ((1, 3, 4), OFFSET), ref)
    g = Builder("expand/sides-chosen-by-the-decode")
    g.op("expand", g.input((2, 1, 4), UINT8), g.input((2, 3, 4), INT8))
    for sides in (1, 4), (3, 1), (3, 4), (1, 1):
        g.decode(*g.arguments(sides))
    g.decode(*g.arguments((2, 4)), refused="geometry_mismatch op:0")
    yield g.finish()


def pads() -> Iterator[Vector]:
    negative = Interval(-300, -45)
    yield case("max_pool/2x2", (17, 7, 9), INT8, (2, 2), kernel=[2, 2], stride=[2, 2])
    yield case(
        "max_pool/padding-is-not-zero", (3, 4, 5), negative, (1, 1), kernel=[3, 3], pad=[2] * 4
    )
    yield case("max_pool/64-bits", (2, 5, 6), INT64, kernel=[3, 2], stride=[1, 3], pad=[0, 1, 2, 0])
    yield case("max_pool/window-past-input", (2, 3, 3), INT16, kernel=[1, 33], pad=[0, 20, 0, 15])
    yield case("pad/zeros", (3, 2, 3), OFFSET, (1, 1), pad=[1, 2, 3, 0])
    yield case("pad/wide-value", (2, 2, 3), INT8, pad=[0, 1, 1, 0], value=-(2**63))
    yield case("pad/edge", (5, 2, 3), INT16, (1, 1), pad=[4, 0, 1, 5], mode="edge", value=70000)
    yield case("pad/unused-value-misses-32", (1, 2, 2), INT8, pad=[1] * 4, mode="edge", value=2**31)
    yield case("pad/reflect", (3, 3, 4), UINT8, (4, 5), pad=[2, 3, 2, 3], mode="reflect")
    yield case("pad/reflect-64-bits", (1, 1, 3), INT64, pad=[0, 2, 0, 1], mode="reflect")
    sides = (1, 1), (4, 6), (6, 5)
    yield case("pad_same/upper", (2, 5, 7), INT8, *sides, kernel=[4, 3], stride=[2, 3], value=-128)
    yield case("pad_same/lower", (2, 5, 7), INT16, *sides, kernel=[4, 2], lower=True)
    yield case("pad_same/nothing-added", (2, 4, 4), OFFSET, kernel=[1, 2], stride=[2**26, 4])
    yield case("pad_rep/by-4", (3, 5, 7), UINT8, (1, 1), (4, 8), multiple=4)
    yield case("pad_rep/by-7-of-64-bits", (1, 8, 2), INT64, multiple=7)
    yield case("pad_rep/by-1", (2, 2, 3), INT16, multiple=1)


def crops() -> Iterator[Vector]:
    yield case("crop/inside", (3, 5, 7), INT8, (4, 6), y=1, x=2, h=3, w=4)
    yield case("crop/last-element", (2, 3, 3), INT64, y=2, x=2, h=1, w=1)
    for declared in False, True:
        g = Builder(f"crop/by-scalars{'-with-declared-sides' * declared}", declared)
        window = {key: {"scalar": g.scalar(INT64.lo, INT64.hi)} for key in "yxhw"}
        g.op("crop", g.input((2, 4, 5), UINT8), **window)
        for scalars in [0, 0, 4, 5], [3, 4, 1, 1], [1, 2, 2, 3]:
            g.decode(*g.arguments(), scalars=scalars)
        for y, h in (-1, 2), (0, 0), (1, 4), (INT64.hi, INT64.hi), (2**32, 1), (0, 2**32 + 1):
            g.decode(*g.arguments(), scalars=[y, 0, h, 1], refused="geometry_mismatch op:0")
        yield g.finish()
    yield joined("crop_to/smaller", ((3, 5, 7), INT16), ((1, 4, 3), INT64))
    yield joined("crop_to/the-same-sides", ((2, 2, 3), INT64), ((5, 2, 3), INT8))


def shuffles() -> Iterator[Vector]:
    for factor, depth, span in (1, 2, INT8), (2, 17, UINT8), (3, 2, INT16), (4, 1, INT64):
        shape = depth * factor**2, 2, 3
        yield case(f"pixel_shuffle/by-{factor}", shape, span, (1, 1), factor=factor)
        shape, least = (depth, 2 * factor, 3 * factor), (factor, factor)
        yield case(f"pixel_unshuffle/by-{factor}", shape, span, least, factor=factor)
    yield case("subpos_split/8-bits", (5, 4, 6), OFFSET, (2, 2))
    yield case("subpos_split/64-bits", (1, 2, 4), INT64)
    yield joined("subpos_merge/8-bits", *[((5, 2, 3), INT8)] * 4)
    yield joined(
        "subpos_merge/other-widths", *(((2, 1, 3), s) for s in (INT8, INT16, OFFSET, INT64))
    )


def warps() -> Iterator[Vector]:
    for frac, span in (0, INT8), (2, OFFSET), (4, INT16), (8, signed(40)):
        g = Builder(f"warp/frac-{frac}")
        reach = Interval(-3 << frac, 3 << frac)
        g.op("warp", varied(g, (3, 5, 6), span), g.input((2, 5, 6), reach), frac=frac)
        g.feed((1, 1), (1, 4))
        yield g.finish()
    for bits in 32, 64:
        g = Builder(f"warp/flow-of-{bits}-bits")
        flows = list(product(around(signed(bits), [2**32]), repeat=2))
        side = len(around(signed(bits), [2**32]))
        x, flow = g.input((1, side, side), UINT8), g.input((2, side, side), signed(bits))
        g.op("warp", x, flow, frac=3)
        motion = [pair[axis] for axis in (0, 1) for pair in flows]
        g.decode(g.arguments()[0], tensor(flow.shape, motion))
        yield g.finish(verdict=f"acc{bits}")
    for edge, limit, past, verdict in edges():
        g = Builder(f"warp/{edge}")
        x = g.input((1, 3, 3), Interval(limit.lo >> 16, (limit.hi >> 16) + past))
        g.unchecked("warp", x, g.input((2, 3, 3), signed(9)), frac=8)
        g.feed()
        g.feed_ends()
        yield g.finish(verdict=verdict)


def constants() -> Iterator[Vector]:
    for name, span in ("8-bits", OFFSET), ("64-bits", INT64):
        g = Builder(f"constant/{name}")
        g.input((1, 1, 1), INT8)
        g.op("constant", shape=[3, 2, 5], data=g.numbers(30, span))
        g.feed()
        yield g.finish()
    for name, lo in ("rows", -1), ("rows-of-a-wide-scalar", INT64.hi - 2):
        g = Builder(f"constant/{name}")
        g.input((1, 1, 1), INT8)
        g.op("constant", shape=[2, 1, 3], data=g.numbers(18, INT16), row=g.scalar(lo, lo + 2))
        for value in lo + 2, lo, lo + 1:
            g.decode(*g.arguments(), scalars=[value])
        yield g.finish(verdict="acc32")


FAMILIES = [channels, pads, crops, shuffles, warps, constants]
