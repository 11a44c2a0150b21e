"""Reductions."""

import math
from typing import Any

from ..arithmetic import Interval, divide, hull, total
from ..fields import BITS, ROUND, SHIFT, Integer, Packable, Word
from ..tensor import Shape, Sides, Tensor
from .base import Bounds, Operator, Proof, Walk


class OverPositions(Operator):
    def needs_declared_sides(self) -> bool:
        return True

    def plane(self, x: list[int]) -> list[int]:
        raise NotImplementedError

    def bound(self, proof: Proof, x: Interval) -> Interval:
        raise NotImplementedError

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [self.bound(proof, x) for x in operands[0]]

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        data = [y for c in range(shape.channels) for y in self.plane(operands[0].plane(c))]
        return [Tensor(shape, data)]


class L2Norm(OverPositions):
    fields = {"bits": BITS, "round": ROUND}

    def plane(self, x: list[int]) -> list[int]:
        norm = max(1, math.isqrt(sum(value * value for value in x)))
        return [divide(value * 2**self.f.bits, norm, self.f.round) for value in x]

    def bound(self, proof: Proof, x: Interval) -> Interval:
        one = 2**self.f.bits
        proof.working += [x.square() * proof.positions, x * one]
        return Interval(0 if x.lo >= 0 else -one, 0 if x.hi <= 0 else one)


class Softmax(OverPositions):
    fields = {
        "values": Packable(Integer(lo=0), 1, 65537),
        "bits": BITS,
        "shift": SHIFT.optional(0),
        "round": ROUND,
    }

    @staticmethod
    def consistent(f: Any) -> bool:
        return f.values[0] >= 1

    def plane(self, x: list[int]) -> list[int]:
        table, top = self.f.values, max(x)
        powers = [table[min((top - value) // 2**self.f.shift, len(table) - 1)] for value in x]
        whole = sum(powers)
        return [divide(e * 2**self.f.bits, whole, self.f.round) for e in powers]

    def bound(self, proof: Proof, x: Interval) -> Interval:
        one, top = 2**self.f.bits, max(self.f.values)
        proof.working.append(hull(x.hi - x.lo, proof.positions * top, one * top))
        return Interval(0, one)


class Mean(OverPositions):
    fields = {"round": ROUND}

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        return 1, 1

    def plane(self, x: list[int]) -> list[int]:
        return [divide(sum(x), len(x), self.f.round)]

    def bound(self, proof: Proof, x: Interval) -> Interval:
        proof.working.append(x.with_zero() * proof.positions)
        return x


class Reduce(Operator):
    fields = {"kind": Word("sum", "max", "argmax"), "over": Word("channels", "positions")}

    @staticmethod
    def consistent(f: Any) -> bool:
        return (f.kind, f.over) != ("argmax", "positions")

    def needs_declared_sides(self) -> bool:
        return self.f.over == "positions"

    def channels(self, operands: list[int]) -> int:
        return operands[0] if self.f.over == "positions" else 1

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        return (1, 1) if self.f.over == "positions" else operands[0].sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        x = operands[0]
        match self.f.over, self.f.kind:
            case "positions", "sum":
                return [i.with_zero() * proof.positions for i in x]
            case "positions", _:
                return x
            case _, "sum":
                proof.working.append(total(i.with_zero() for i in x))
                return [total(x)]
            case _, "max":
                return [Interval(max(i.lo for i in x), max(i.hi for i in x))]
        return [Interval(0, len(x) - 1)]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        values = operands[0].plane(c) if self.f.over == "positions" else operands[0].pixel(r, s)
        if self.f.kind == "argmax":
            return values.index(max(values))
        return sum(values) if self.f.kind == "sum" else max(values)
