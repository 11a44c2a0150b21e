"""Reductions: few positions and thousands, ties, and the edges of their working values."""

import math
from collections.abc import Iterator
from typing import Any

from reference.arithmetic import ROUNDINGS, Interval, signed
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, row, tensor
from .elementwise import edges

#: A falling table, as a model would use for exp(-x).
POWERS = [4096 * 7**i // 8**i for i in range(64)]


def case(
    name: str, shape: tuple[int, int, int], span: Interval, verdict: str = "ok", **fields: Any
) -> Vector:
    g = Builder(name, declare_sides=True)
    g.unchecked(name.split("/")[0], g.input(shape, span), **fields)
    g.feed((1, 1), (1, shape[2]))
    if math.prod(shape) < 300:
        g.feed_ends()
    return g.finish(verdict=verdict)


def over_thousands() -> Iterator[Vector]:
    yield case("l2norm/thousands", (1, 33, 65), INT8, bits=12)
    yield case("softmax/thousands", (1, 47, 45), INT8, values=POWERS, shift=1, bits=18)
    yield case("mean/thousands", (2, 65, 33), UINT8)
    yield case("mean/thousands-wide", (1, 9, 257), signed(34))
    yield case("reduce/sum-of-thousands", (1, 17, 241), INT8, kind="sum", over="positions")
    yield case("reduce/max-of-thousands", (2, 32, 64), INT16, kind="max", over="positions")

    g = Builder("long_reductions/positions", declare_sides=True)
    x = g.op("pad", g.input((2, 3, 3), INT16), pad=[150, 140, 147, 157], mode="edge")
    folds = [g.op("reduce", x, kind=kind, over="positions") for kind in ("sum", "max")]
    g.feed((1, 2))
    g.feed_ends()
    yield g.finish(*folds, g.op("mean", x))


def roundings() -> Iterator[Vector]:
    cases: list[tuple[str, list[list[int]], dict[str, Any]]] = [
        ("l2norm", [[1, -1, 3, -3, 6, -3], [0] * 6, [1, -1, 1, -1], [-128]], {"bits": 2}),
        ("softmax", [[0, 0, -1, -1], [5, 4], [-128, 127]], {"bits": 2, "values": [3, 1, 0]}),
        ("mean", [[0, 1], [0, -1], [1, 2], [-1, -2], [1, 0, 0], [-1, -1, 0]], {}),
    ]
    for rounding in ROUNDINGS:
        for name, rows, fields in cases:
            g = Builder(f"{name}/{rounding}-ties", declare_sides=True)
            g.op(name, g.input((1, 1, 6), INT8), round=rounding, **fields)
            for data in rows:
                g.decode(row(data))
            yield g.finish()


def profile_edges() -> Iterator[Vector]:
    shape = 2, 2, 2
    for edge, limit, past, verdict in edges():
        quarter = Interval(limit.lo // 4, limit.hi // 4 + past)
        span = Interval(-math.isqrt(limit.hi // 4) - past, 5)
        yield case(f"l2norm/squares-{edge}", shape, span, verdict, bits=10)
        yield case(f"softmax/sum-{edge}", shape, INT8, verdict, bits=1, values=[quarter.hi, 1])
        span = Interval(-1 - past, limit.hi - 1)
        yield case(f"softmax/spread-{edge}", shape, span, verdict, bits=8, shift=30, values=POWERS)
        yield case(f"mean/sum-{edge}", shape, quarter, verdict)
        yield case(
            f"reduce/positions-{edge}", shape, quarter, verdict, kind="sum", over="positions"
        )
        yield case(
            f"reduce/channels-{edge}", (4, 1, 3), quarter, verdict, kind="sum", over="channels"
        )
    yield case("l2norm/scaled-fits-32", shape, Interval(-2, 1), "acc32", bits=30)
    yield case("l2norm/scaled-misses-32", shape, Interval(-2, 2), "acc64", bits=30)
    yield case("softmax/scaled-fits-32", shape, INT8, "acc32", bits=30, values=[1, 1, 0])
    yield case("softmax/scaled-misses-32", shape, INT8, "acc64", bits=30, values=[1, 2, 0])

    g = Builder("reduce/partial-sum-misses-32")
    x = g.op("rescale", g.input((3, 1, 2), Interval(2**30 - 1, 2**30)), mul=[1, 1, -1])
    g.op("reduce", x, kind="sum", over="channels")
    g.feed_ends()
    yield g.finish(verdict="acc64")


def shapes_and_signs() -> Iterator[Vector]:
    yield case("l2norm/never-negative", (17, 2, 3), UINT8, bits=0)
    yield case("l2norm/never-positive", (3, 4, 5), Interval(-900, 0), bits=7)
    yield case("softmax/one-entry", (3, 3, 3), INT16, bits=9, values=[5])
    yield case("mean/130-channels", (130, 2, 3), Interval(100, 355))
    for kind in "max", "argmax":
        yield case(f"reduce/{kind}-of-300-channels", (300, 1, 5), INT8, kind=kind, over="channels")
        yield case(f"reduce/{kind}-of-64-bits", (3, 2, 5), signed(64), kind=kind, over="channels")
    yield case("reduce/sum-of-33-channels", (33, 3, 5), UINT8, kind="sum", over="channels")
    span = Interval(-(2**63), -(2**40))
    yield case("reduce/max-of-negatives", (3, 5, 7), span, kind="max", over="positions")

    g = Builder("reduce/argmax-takes-the-lowest")
    g.op("reduce", g.input((3, 1, 4), INT8), kind="argmax", over="channels")
    g.decode(tensor((3, 1, 4), [5, 1, 1, 9, 5, 7, 2, 0, 5, 7, 3, 9]), gives=[[0, 1, 2, 0]])
    yield g.finish()


FAMILIES = [over_thousands, roundings, profile_edges, shapes_and_signs]
