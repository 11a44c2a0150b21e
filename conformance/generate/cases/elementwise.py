"""Element-wise operators: ties, extremes, and both sides of 32 and 64 bits."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from reference.arithmetic import INT32, ROUNDINGS, Interval, hull, signed
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, row, verdict_for


def around(span: Interval, points: Iterable[int] = ()) -> list[int]:
    """Each point, its negative and their neighbours, with 0 and the ends, as far as in range."""
    centres = {sign * point for point in (*points, 0, span.lo, span.hi) for sign in (1, -1)}
    return sorted({c + step for c in centres for step in (-1, 0, 1) if c + step in span})


def ties(shifts: Iterable[int]) -> list[int]:
    return [odd * 2**shift // 2 for shift in shifts for odd in (1, 3, 5)]


def unary(
    name: str, span: Interval, points: Iterable[int] = (), verdict: str = "ok", **fields: Any
) -> Vector:
    g = Builder(name)
    channels = max(len(fields.get(key, [0])) for key in ("mul", "add", "shift"))
    data = around(span, points) + g.numbers(5, span)
    g.unchecked(name.split("/")[0], g.input((channels, 1, len(data)), span), **fields)
    g.decode(row(data, channels))
    return g.finish(verdict=verdict)


def binary(name: str, a: Interval, b: Interval, verdict: str = "ok") -> Vector:
    """Every pair of the two ranges' ends, and of the values next to a carry between words."""
    g = Builder(name)
    pairs = list(product(around(a, [2**31, 2**32]), around(b, [2**32])))
    operands = [g.input((1, 1, len(pairs)), span) for span in (a, b)]
    g.unchecked(name.split("/")[0], *operands)
    g.decode(*map(row, zip(*pairs, strict=True)))
    return g.finish(verdict=verdict)


def edges() -> Iterator[tuple[str, Interval, int, str]]:
    """A name, a profile's range, 0 to fit it or 1 to miss it, and the verdict."""
    for bits, past in product((32, 64), (0, 1)):
        name = f"{'misses' if past else 'fits'}-{bits}"
        yield name, signed(bits), past, verdict_for(bits, not past)


def arithmetic() -> Iterator[Vector]:
    for edge, limit, past, verdict in edges():
        half = Interval(limit.lo // 2, limit.hi // 2)
        yield binary(f"add/{edge}", half, Interval(half.lo, half.hi + 1 + past), verdict)
        yield binary(f"sub/{edge}", half, Interval(half.lo, half.hi + 1 + past), verdict)
        root = math.isqrt(-limit.lo // 2)
        factors = Interval(-2 * root, 2 * root - 1), Interval(-past * root, root)
        yield binary(f"mul/{edge}", *factors, verdict)
        yield unary(f"abs/{edge}", Interval(limit.lo + 1 - past, limit.hi), [2**32], verdict)

        g = Builder(f"mul/square-{edge}")
        span = Interval(-math.isqrt(limit.hi) - past, 3)
        x = g.input((1, 1, 9), span)
        g.unchecked("mul", x, x)
        g.decode(row(around(span)))
        yield g.finish(verdict=verdict)

    for kind in "min", "max":
        yield binary(f"{kind}/32-bits", INT32, INT32, "acc32")
        yield binary(f"{kind}/64-bits", signed(64), signed(64))
        yield binary(f"{kind}/wide-and-narrow", Interval(-(2**40), 2**40), UINT8)
    yield binary("sub/wide-operands-narrow-result", UINT8 + 2**50, INT8 + 2**50)
    yield binary("mul/wide-by-narrow", signed(48), INT16)
    yield unary("abs/negative-only", Interval(-300, -45))


def rescale() -> Iterator[Vector]:
    for rounding in *ROUNDINGS, "double":
        for bits, shifts in (32, [0, 1, 2, 30, 31, 32, 62]), (64, [0, 1, 31, 32, 33, 62]):
            points = ties(shifts)
            if rounding == "double":
                points += [tie - 2**30 for tie in ties(shifts[3:])]
            name = f"rescale/{rounding}-ties-{bits}"
            yield unary(name, signed(bits), points, f"acc{bits}", shift=shifts, round=rounding)
        # The products pass 32 bits, and the last one's sum with `add` ends at 2^63 - 1.
        yield unary(
            f"rescale/{rounding}-wide-product",
            INT32,
            [2, 6, 2**10, 3 * 2**10, 2**30],
            "acc32",
            mul=[2**30, 2**30, INT32.hi, -INT32.hi, 1, INT32.lo],
            add=[0, 0, 2**40, -12345, 2**52 + 2**31, 2**62 - 1],
            shift=[32, 41, 33, 31, 32, 62],
            round=rounding,
        )
    yield unary("rescale/defaults", INT16)
    yield unary("rescale/narrow-product", INT16, mul=[3, -77, 0], add=[5, -6, 7], shift=[4])
    yield unary("rescale/wide-mul", INT16, mul=[2**47 - 1, -(2**40) - 3], shift=[33, 7])
    for edge, limit, past, verdict in edges():
        yield unary(f"rescale/result-{edge}", INT8, (), verdict, add=[limit.hi - 127 + past])
    yield unary("rescale/mul-misses-32", Interval(0, 1), (), "acc64", mul=[2**31], shift=[4])
    wide = Interval(0, 2**32)
    yield unary("rescale/product-fits-64", wide, mul=[INT32.lo], shift=[62])
    yield unary(
        "rescale/product-misses-64", wide, (), "overflow", mul=[2**31], add=[-9], shift=[62]
    )


def leaky() -> Iterator[Vector]:
    for rounding in ROUNDINGS:
        fields: dict[str, Any] = {"mul": [1, 1, -3, 2**30, INT32.hi], "shift": [0, 3, 2, 33, 31]}
        yield unary(f"leaky/{rounding}-32", INT32, ties([2, 3]), "acc32", round=rounding, **fields)
        shifts = [1, 32, 62]
        name = f"leaky/{rounding}-64"
        yield unary(name, signed(64), ties(shifts), mul=[1], shift=shifts, round=rounding)
    yield unary("leaky/product-of-the-negative-part-only", Interval(-2, 2**62), mul=[2**62])
    yield unary("leaky/product-misses-64", Interval(-3, 0), (), "overflow", mul=[2**62], shift=[9])
    yield unary("leaky/never-negative", UINT8, mul=[-5])
    yield unary("leaky/always-negative", Interval(-300, -45), mul=[-5, 13], shift=[3])


def div() -> Iterator[Vector]:
    for rounding, bits in product(ROUNDINGS, (32, 64)):
        g = Builder(f"div/{rounding}-{bits}")
        span = signed(bits)
        divisors = [1, 2, 3, 6, 2**16, 2**30, 2**31 - 1, 2**32, 2**32 + 2, 2**62, span.hi]
        divisors = sorted({d for d in divisors if d in span})
        pairs = [(n, d) for d in divisors for n in around(span, [d // 2, 3 * d // 2])]
        pairs += [(g.number(span), g.number(Interval(1, span.hi))) for _ in range(16)]
        a, b = (g.input((1, 1, len(pairs)), each) for each in (span, Interval(1, span.hi)))
        g.op("div", a, b, round=rounding)
        g.decode(*map(row, zip(*pairs, strict=True)))
        yield g.finish(verdict=f"acc{bits}")
    yield binary("div/narrow-by-wide", INT8, Interval(1, 2**40))
    yield binary("div/by-zero", INT8, UINT8, "unproven")


def isqrt() -> Iterator[Vector]:
    for name, hi in ("8", 255), ("31", INT32.hi), ("32", 2**32 - 1), ("63", signed(64).hi):
        roots = [2, 3, 15, 4097, 46340, 65535, 65536, 94906267, 2**31, math.isqrt(hi)]
        yield unary(f"isqrt/{name}-bits", Interval(0, hi), [root * root for root in roots])
    yield unary("isqrt/of-a-negative", Interval(-1, 9), (), "unproven")


def clamp() -> Iterator[Vector]:
    yield unary("clamp/64-bits-to-8", signed(64), [127, 2**32], lo=-128, hi=127)
    yield unary("clamp/wide-ends", signed(64), [2**32, 2**40], lo=-(2**32), hi=2**40)
    yield unary("clamp/lo-only", INT32, lo=0)
    yield unary("clamp/hi-only", INT32, [5], hi=-5)
    yield unary("clamp/no-ends", INT8)
    yield unary("clamp/range-outside", INT8, lo=300, hi=400)
    yield unary("clamp/unused-end-fits-32", INT8, (), "acc32", hi=INT32.hi)
    yield unary("clamp/unused-end-misses-32", INT8, (), "acc64", hi=2**31)


def bucketize() -> Iterator[Vector]:
    for name, span, thresholds in [
        ("one-threshold", INT8, [0]),
        ("repeated-thresholds", INT16, [-9, -9, 0, 4, 4, 4, 300]),
        ("ends-of-32", INT32, [INT32.lo, 0, INT32.hi]),
        ("ends-of-64", signed(64), [-(2**63), -(2**32), 2**31, 2**32, 2**63 - 1]),
        ("thresholds-wider-than-input", INT8, [-(2**32) + 5, 5, 2**32 + 1]),
        ("255-thresholds", INT16, list(range(-254, 256, 2))),
        ("256-thresholds", INT16, list(range(-256, 256, 2))),
    ]:
        yield unary(f"bucketize/{name}", span, thresholds, thresholds=thresholds)


def table() -> Iterator[Vector]:
    numbers = Builder("table").numbers
    yield unary("table/8-bits", INT8, range(128), origin=-128, values=numbers(256, INT8))
    points = range(0, 2**15, 997)
    yield unary("table/16-bits", INT16, points, origin=-32768, frac=7, values=numbers(513, INT16))
    yield unary("table/one-entry", INT8, origin=3, frac=2, values=[-7])
    yield unary("table/input-past-both-ends", signed(63), [9], origin=1, frac=2, values=[5, -9, 2])
    yield unary("table/part-in-reach", Interval(5, 8), origin=0, frac=2, values=[900, 1, -2, 900])
    yield unary(
        "table/wide-values", INT16, [2**14], origin=-9, frac=14, values=numbers(3, signed(49))
    )
    yield unary(
        "table/far-origin", UINT8 + 2**40, origin=2**40 + 3, values=numbers(250, signed(64))
    )
    for edge, limit, past, verdict in edges():
        span, origin = hull(0, limit.hi - 1), -1 - past
        yield unary(f"table/offset-{edge}", span, (), verdict, origin=origin, values=[3, 4, 5, 6])
        values = [limit.lo // 4, limit.hi // 4 + past]
        yield unary(f"table/step-{edge}", INT8, [2], verdict, origin=0, frac=1, values=values)
    yield unary(
        "table/whole-steps-form-no-difference",
        INT8,
        (),
        "acc32",
        origin=0,
        values=[INT32.lo, INT32.hi],
    )


FAMILIES = [arithmetic, rescale, leaky, div, isqrt, clamp, bucketize, table]
