"""Operators that move elements."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from ..arithmetic import INT64, ceil_divide, clamp, hull
from ..fields import (
    FLAG,
    KERNEL,
    MAX_CHANNELS,
    MAX_SIDE,
    PAD,
    SIDE,
    STEP,
    Integer,
    IntegerOrScalar,
    List,
    Name,
    Packable,
    Word,
)
from ..tensor import Shape, Sides, Tensor
from .base import Bounds, Operator, Proof, Walk, graph_rule
from .products import window_sides


def window(x: Tensor, shape: Shape, top: int, left: int, step: int = 1) -> Tensor:
    return Tensor.build(shape, lambda c, r, s: x[c, top + r * step, left + s * step])


class Concat(Operator):
    operands = range(1, INT64.hi)

    def channels(self, operands: list[int]) -> int:
        return sum(operands)

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [interval for operand in operands for interval in operand]

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        return [Tensor(shape, [value for operand in operands for value in operand.data])]


class Take(Operator):
    fields = {"indices": List(Integer(0, 65535), 1, 65536)}

    def channels(self, operands: list[int]) -> int:
        graph_rule(max(self.f.indices) < operands[0], "an index past the channels")
        return len(self.f.indices)

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [operands[0][index] for index in self.f.indices]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        return operands[0][self.f.indices[c], r, s]


class Expand(Operator):
    operands = range(2, 3)

    def channels(self, operands: list[int]) -> int:
        graph_rule(operands[0] in (1, operands[1]), "neither 1 channel nor the reference's")
        return operands[1]

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        x, ref = operands
        walk.rule(x.height in (1, ref.height) and x.width in (1, ref.width))
        return ref.sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        x, ref = operands
        return x * (len(ref) // len(x))

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        x = operands[0]
        return x[c % x.shape.channels, r % x.shape.height, s % x.shape.width]


class MaxPool(Operator):
    fields = {"kernel": KERNEL, "stride": STEP, "pad": PAD.optional([0, 0, 0, 0])}

    @staticmethod
    def consistent(f: Any) -> bool:
        return all(pad < f.kernel[edge % 2] for edge, pad in enumerate(f.pad))

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        return window_sides(walk, operands[0], self.f.kernel, self.f)

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        x, f = operands[0], self.f
        top, left = r * f.stride[0] - f.pad[0], s * f.stride[1] - f.pad[1]
        places = product(range(top, top + f.kernel[0]), range(left, left + f.kernel[1]))
        return max(x[c, row, column] for row, column in places if x.holds(row, column))


class Padding(Operator):
    def amounts(self, x: Shape) -> Sequence[int]:
        """Top, left, bottom and right."""
        raise NotImplementedError

    def mode(self) -> str:
        raise NotImplementedError

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        x = operands[0]
        top, left, bottom, right = self.amounts(x)
        sides = top + x.height + bottom, left + x.width + right
        walk.forms(*sides)
        if self.mode() == "reflect":
            walk.rule(max(top, bottom) < x.height and max(left, right) < x.width)
        return sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [hull(x, self.f.value) if self.mode() == "constant" else x for x in operands[0]]

    def source(self, index: int, side: int) -> int:
        if self.mode() == "reflect":
            return abs(index) if index < side else 2 * (side - 1) - index
        return clamp(index, 0, side - 1) if self.mode() == "edge" else index

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        x = operands[0]
        top, left, _, _ = self.amounts(x.shape)
        rows = [self.source(r - top, x.shape.height) for r in range(shape.height)]
        columns = [self.source(s - left, x.shape.width) for s in range(shape.width)]

        def element(c: int, r: int, s: int) -> int:
            return x[c, rows[r], columns[s]] if x.holds(rows[r], columns[s]) else self.f.value

        return [Tensor.build(shape, element)]


class Pad(Padding):
    fields = {
        "pad": PAD,
        "mode": Word("constant", "edge", "reflect").optional("constant"),
        "value": Integer().optional(0),
    }

    def amounts(self, x: Shape) -> Sequence[int]:
        return self.f.pad

    def mode(self) -> str:
        return self.f.mode


class PadSame(Padding):
    fields = {"kernel": KERNEL, "stride": STEP, "lower": FLAG, "value": Integer().optional(0)}

    def amounts(self, x: Shape) -> Sequence[int]:
        grown = [
            max(0, (ceil_divide(side, stride) - 1) * stride + kernel - side)
            for side, stride, kernel in zip(x.sides, self.f.stride, self.f.kernel, strict=True)
        ]
        half, rest = [t // 2 for t in grown], [t - t // 2 for t in grown]
        return rest + half if self.f.lower else half + rest

    def mode(self) -> str:
        return "constant"


class PadRep(Padding):
    fields = {"multiple": SIDE}

    def amounts(self, x: Shape) -> Sequence[int]:
        return 0, 0, -x.height % self.f.multiple, -x.width % self.f.multiple

    def mode(self) -> str:
        return "edge"


class Crop(Operator):
    fields = {
        **dict.fromkeys("yx", IntegerOrScalar(0, MAX_SIDE)),
        **dict.fromkeys("hw", IntegerOrScalar(1, MAX_SIDE)),
    }

    def channels(self, operands: list[int]) -> int:
        for extent in self.f.y, self.f.x, self.f.h, self.f.w:
            graph_rule(isinstance(extent, int) or extent in self.scalar_ranges, "no such scalar")
        return operands[0]

    def length(self, walk: Walk, start: Any, length: Any, side: int) -> int:
        if isinstance(start, str):
            start = 0 if walk.scalars is None else walk.scalars[start]
        if isinstance(length, str):
            planned = min(self.scalar_ranges[length].hi, side - start)
            length = planned if walk.scalars is None else walk.scalars[length]
        walk.rule(start >= 0 and length >= 1 and start + length <= side)
        return length

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        f, x = self.f, operands[0]
        return self.length(walk, f.y, f.h, x.height), self.length(walk, f.x, f.w, x.width)

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        top, left = (scalars.get(start, start) for start in (self.f.y, self.f.x))
        return [window(operands[0], shape, top, left)]


class CropTo(Operator):
    operands = range(2, 3)

    def channels(self, operands: list[int]) -> int:
        return operands[0]

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        x, ref = operands
        walk.rule(ref.height <= x.height and ref.width <= x.width)
        return ref.sides

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        return operands[0][c, r, s]


class PixelShuffle(Operator):
    fields = {"factor": Integer(1, 256)}

    def channels(self, operands: list[int]) -> int:
        graph_rule(operands[0] % self.f.factor**2 == 0, "the factor's square and the channels")
        return operands[0] // self.f.factor**2

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        sides = operands[0].height * self.f.factor, operands[0].width * self.f.factor
        walk.forms(*sides)
        return sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        x, block = operands[0], self.f.factor**2
        return [hull(*x[c : c + block]) for c in range(0, len(x), block)]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        f = self.f.factor
        return operands[0][c * f * f + r % f * f + s % f, r // f, s // f]


class PixelUnshuffle(Operator):
    fields = PixelShuffle.fields

    def channels(self, operands: list[int]) -> int:
        return operands[0] * self.f.factor**2

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        x, f = operands[0], self.f.factor
        walk.rule(x.height % f == 0 and x.width % f == 0)
        return x.height // f, x.width // f

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [x for x in operands[0] for _ in range(self.f.factor**2)]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        f = self.f.factor
        return operands[0][c // (f * f), r * f + c // f % f, s * f + c % f]


class SubposSplit(Operator):
    results = 4

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        x = operands[0]
        walk.rule(x.height % 2 == 0 and x.width % 2 == 0)
        return x.height // 2, x.width // 2

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        return [window(operands[0], shape, k // 2, k % 2, step=2) for k in range(4)]


class SubposMerge(Operator):
    operands = range(4, 5)

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        sides = 2 * operands[0].height, 2 * operands[0].width
        walk.forms(*sides)
        super().sides(walk, operands)
        return sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return list(map(hull, *operands))

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        return operands[r % 2 * 2 + s % 2][c, r // 2, s // 2]


class Warp(Operator):
    fields = {"frac": Integer(0, 8).optional(0)}
    operands = range(2, 3)

    def channels(self, operands: list[int]) -> int:
        graph_rule(operands[1] == 2, "a flow has 2 channels")
        return operands[0]

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        return [x * 4**self.f.frac for x in operands[0]]

    def neighbours(self, index: int, motion: int, side: int) -> list[tuple[int, int]]:
        """Along one axis: each neighbour that has a weight, and that weight."""
        one = 2**self.f.frac
        near, rest = divmod(clamp(index * one + motion, 0, (side - 1) * one), one)
        return [(near, one - rest), (near + 1, rest)] if rest else [(near, one)]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        x, flow = operands
        rows = self.neighbours(r, flow[1, r, s], x.shape.height)
        columns = self.neighbours(s, flow[0, r, s], x.shape.width)
        return sum(x[c, row, column] * a * b for row, a in rows for column, b in columns)


class Constant(Operator):
    fields = {"shape": List(SIDE, 3, 3), "data": Packable(Integer()), "row": Name().optional()}
    operands = range(0, 1)

    @staticmethod
    def consistent(f: Any) -> bool:
        return f.shape[0] <= MAX_CHANNELS

    def channels(self, operands: list[int]) -> int:
        graph_rule(self.f.row is None or self.f.row in self.scalar_ranges, "no such scalar")
        self.shape = Shape(*self.f.shape)
        self.rows = self.scalar_ranges.get(self.f.row, hull(0))
        count = self.rows.hi - self.rows.lo + 1
        graph_rule(len(self.f.data) == count * self.shape.elements, "count of data")
        return self.shape.channels

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        return self.shape.sides

    def tensor(self, row: int) -> Tensor:
        first = (row - self.rows.lo) * self.shape.elements
        return Tensor(self.shape, self.f.data[first : first + self.shape.elements])

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        tensors = [self.tensor(row) for row in range(self.rows.lo, self.rows.hi + 1)]
        return [hull(*(hull(*t.plane(c)) for t in tensors)) for c in range(self.shape.channels)]

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        return [self.tensor(scalars.get(self.f.row, 0))]
