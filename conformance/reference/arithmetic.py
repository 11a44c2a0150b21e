"""Rounding and intervals (SPEC §3)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

ROUNDINGS = ("half_up", "half_even", "half_away", "floor", "trunc")


def divide(n: int, d: int, rounding: str) -> int:
    """R(n, d)."""
    if rounding == "double":
        if d > 2**31:
            n += 2**30 if n >= 0 else -(2**30)
        rounding = "half_up"
    below, rest = divmod(n, d)
    if rest == 0 or rounding == "floor":
        return below
    if rounding == "trunc":
        return below + (n < 0)
    if 2 * rest != d:
        return below + (2 * rest > d)
    return below + {"half_up": 1, "half_even": below % 2, "half_away": n > 0}[rounding]


def ceil_divide(n: int, d: int) -> int:
    return -(-n // d)


def clamp(x: int, lo: int, hi: int) -> int:
    return min(max(x, lo), hi)


@dataclass(frozen=True, slots=True)
class Interval:
    lo: int
    hi: int

    def __add__(self, other: "Interval | int") -> "Interval":
        other = hull(other)
        return Interval(self.lo + other.lo, self.hi + other.hi)

    def __sub__(self, other: "Interval | int") -> "Interval":
        other = hull(other)
        return Interval(self.lo - other.hi, self.hi - other.lo)

    def __mul__(self, other: "Interval | int") -> "Interval":
        return corners(lambda a, b: a * b, self, hull(other))

    def __contains__(self, other: "Interval | int") -> bool:
        other = hull(other)
        return self.lo <= other.lo and other.hi <= self.hi

    def ends(self, function: Callable[[int], int]) -> "Interval":
        return hull(function(self.lo), function(self.hi))

    def with_zero(self) -> "Interval":
        """Z(I)."""
        return Interval(min(self.lo, 0), max(self.hi, 0))

    def magnitude(self) -> "Interval":
        return self.ends(abs).with_zero() if 0 in self else self.ends(abs)

    def square(self) -> "Interval":
        """sq(I)."""
        return self.magnitude().ends(lambda x: x * x)


def hull(*parts: Interval | int) -> Interval:
    return Interval(
        min([part if isinstance(part, int) else part.lo for part in parts]),
        max([part if isinstance(part, int) else part.hi for part in parts]),
    )


def corners(function: Callable[[int, int], int], a: Interval, b: Interval) -> Interval:
    results = [function(x, y) for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
    return Interval(min(results), max(results))


def total(parts: Iterable[Interval]) -> Interval:
    lo = hi = 0
    for part in parts:
        lo, hi = lo + part.lo, hi + part.hi
    return Interval(lo, hi)


def signed(bits: int) -> Interval:
    return Interval(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


INT32 = signed(32)
INT64 = signed(64)
