"""Operators that work element by element."""

import math
from bisect import bisect_right
from functools import partial
from typing import Any

from ..arithmetic import ROUNDINGS, Interval, ceil_divide, clamp, corners, divide, hull
from ..fields import ROUND, SHIFT, Integer, List, Packable, Word
from ..refusal import require
from ..tensor import Shape, Tensor
from .base import Bounds, Operator, Proof, graph_rule


class Binary(Operator):
    operands = range(2, 3)

    def value(self, a: int, b: int) -> int:
        raise NotImplementedError

    def bound(self, a: Interval, b: Interval) -> Interval:
        return corners(self.value, a, b)

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return list(map(self.bound, *operands))

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        return [Tensor(shape, list(map(self.value, operands[0].data, operands[1].data)))]


class Add(Binary):
    def value(self, a: int, b: int) -> int:
        return a + b


class Sub(Binary):
    def value(self, a: int, b: int) -> int:
        return a - b


class Mul(Binary):
    def value(self, a: int, b: int) -> int:
        return a * b

    def bound(self, a: Interval, b: Interval) -> Interval:
        return a.square() if self.inputs[0] == self.inputs[1] else a * b


class Min(Binary):
    def value(self, a: int, b: int) -> int:
        return min(a, b)


class Max(Binary):
    def value(self, a: int, b: int) -> int:
        return max(a, b)


class Div(Binary):
    fields = {"round": ROUND}

    def value(self, a: int, b: int) -> int:
        return divide(a, b, self.f.round)

    def bound(self, a: Interval, b: Interval) -> Interval:
        require(b.lo >= 1, "unproven", "a divisor can be below 1")
        return super().bound(a, b)


class Unary(Operator):
    def value(self, c: int, x: int) -> int:
        raise NotImplementedError

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        return x.ends(partial(self.value, c))

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [self.bound(proof, c, x) for c, x in enumerate(operands[0])]

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        data = [self.value(c, x) for c in range(shape.channels) for x in operands[0].plane(c)]
        return [Tensor(shape, data)]


class Abs(Unary):
    def value(self, c: int, x: int) -> int:
        return abs(x)

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        return x.magnitude()


class Isqrt(Unary):
    def value(self, c: int, x: int) -> int:
        return math.isqrt(x)

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        require(x.lo >= 0, "unproven", "a radicand can be negative")
        return super().bound(proof, c, x)


class Clamp(Unary):
    fields = {"lo": Integer().optional(), "hi": Integer().optional()}

    @staticmethod
    def consistent(f: Any) -> bool:
        return f.lo is None or f.hi is None or f.lo <= f.hi

    def value(self, c: int, x: int) -> int:
        x = x if self.f.lo is None else max(x, self.f.lo)
        return x if self.f.hi is None else min(x, self.f.hi)


def per_channel(entries: list[int], channels: int) -> list[int]:
    graph_rule(len(entries) in (1, channels), "a list has neither one entry nor one per channel")
    return entries * (channels // len(entries))


class Rescale(Unary):
    fields = {
        "mul": List(Integer()).optional([1]),
        "add": List(Integer()).optional([0]),
        "shift": List(SHIFT).optional([0]),
        "round": Word(*ROUNDINGS, "double").optional("half_up"),
    }

    def channels(self, operands: list[int]) -> int:
        self.mul = per_channel(self.f.mul, operands[0])
        self.add = per_channel(self.f.add, operands[0])
        self.shift = per_channel(self.f.shift, operands[0])
        return operands[0]

    def value(self, c: int, x: int) -> int:
        return divide(x * self.mul[c] + self.add[c], 2 ** self.shift[c], self.f.round)

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        proof.products += [x * self.mul[c], x * self.mul[c] + self.add[c]]
        return super().bound(proof, c, x)


class Leaky(Unary):
    fields = {"mul": List(Integer()), "shift": List(SHIFT).optional([0]), "round": ROUND}

    def channels(self, operands: list[int]) -> int:
        self.mul = per_channel(self.f.mul, operands[0])
        self.shift = per_channel(self.f.shift, operands[0])
        return operands[0]

    def value(self, c: int, x: int) -> int:
        return x if x >= 0 else divide(x * self.mul[c], 2 ** self.shift[c], self.f.round)

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        parts = []
        if x.hi >= 0:
            parts.append(Interval(max(x.lo, 0), x.hi))
        if x.lo < 0:
            negative = Interval(x.lo, min(x.hi, -1))
            proof.products.append(negative * self.mul[c])
            parts.append(super().bound(proof, c, negative))
        return hull(*parts)


class Bucketize(Unary):
    fields = {"thresholds": Packable(Integer(), 1, 65536)}

    @staticmethod
    def consistent(f: Any) -> bool:
        return f.thresholds == sorted(f.thresholds)

    def value(self, c: int, x: int) -> int:
        return bisect_right(self.f.thresholds, x)


class Table(Unary):
    fields = {
        "origin": Integer(),
        "values": Packable(Integer(), 1, 65537),
        "frac": Integer(0, 14).optional(0),
    }

    def position(self, x: int) -> int:
        return clamp(x - self.f.origin, 0, (len(self.f.values) - 1) * 2**self.f.frac)

    def value(self, c: int, x: int) -> int:
        table, one = self.f.values, 2**self.f.frac
        i, r = divmod(self.position(x), one)
        return table[i] * one + ((table[i + 1] - table[i]) * r if r else 0)

    def bound(self, proof: Proof, c: int, x: Interval) -> Interval:
        table, one = self.f.values, 2**self.f.frac
        i0, i1 = self.position(x.lo) // one, ceil_divide(self.position(x.hi), one)
        proof.working.append(x - self.f.origin)
        if self.f.frac > 0 and i0 < i1:
            proof.working.append(hull(*(table[i + 1] - table[i] for i in range(i0, i1))) * one)
        return hull(*table[i0 : i1 + 1]) * one
