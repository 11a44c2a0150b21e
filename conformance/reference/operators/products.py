"""Sums of products."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from operator import mul
from typing import Any

from ..arithmetic import Interval, hull, total
from ..fields import CHANNELS, FLAG, GROUPS, KERNEL, MAX_SIDE, PAD, STEP, Integer, Packable, pair
from ..tensor import Shape, Sides, Tensor
from .base import Bounds, Operator, Proof, Walk, graph_rule


def dot(a: Iterable[int], b: Iterable[int]) -> int:
    return sum(map(mul, a, b))


def window_sides(walk: Walk, x: Shape, extent: Sequence[int], f: Any) -> Sides:
    padded = [x.sides[axis] + f.pad[axis] + f.pad[axis + 2] for axis in (0, 1)]
    walk.forms(*padded)
    walk.rule(padded[0] >= extent[0] and padded[1] >= extent[1])
    return (padded[0] - extent[0]) // f.stride[0] + 1, (padded[1] - extent[1]) // f.stride[1] + 1


def biased(proof: Proof, bias: Interval, products: Interval) -> Interval:
    proof.working.append(bias.with_zero() + products)
    return bias + products


class Conv(Operator):
    fields = {
        "channels": CHANNELS,
        "kernel": KERNEL,
        "weights": Packable(Integer()),
        "bias": Packable(Integer()).optional(),
        "stride": STEP,
        "dilation": STEP,
        "pad": PAD.optional([0, 0, 0, 0]),
        "groups": GROUPS,
    }

    def channels(self, operands: list[int]) -> int:
        f = self.f
        graph_rule(operands[0] % f.groups == 0 and f.channels % f.groups == 0, "groups")
        self.group_in, self.group_out = operands[0] // f.groups, f.channels // f.groups
        self.taps = f.kernel[0] * f.kernel[1]
        graph_rule(len(f.weights) == f.channels * self.group_in * self.taps, "count of weights")
        self.bias = [0] * f.channels if f.bias is None else f.bias
        graph_rule(len(self.bias) == f.channels, "count of biases")
        return f.channels

    def extent(self) -> list[int]:
        return [(k - 1) * d + 1 for k, d in zip(self.f.kernel, self.f.dilation, strict=True)]

    def offsets(self) -> list[tuple[int, int]]:
        """(u·dh, v·dw) for each tap, in the order of the weights."""
        (kh, kw), (dh, dw) = self.f.kernel, self.f.dilation
        return [(u * dh, v * dw) for u in range(kh) for v in range(kw)]

    def group(self, o: int) -> slice:
        """The input channels that output channel `o` reads."""
        first = o // self.group_out * self.group_in
        return slice(first, first + self.group_in)

    def tap_weights(self, o: int, tap: int) -> list[int]:
        """One tap's weight for each input channel of the group."""
        size = self.group_in * self.taps
        return self.f.weights[o * size + tap : (o + 1) * size : self.taps]

    def residue(self, offset: tuple[int, int]) -> tuple[int, int]:
        """Taps with one residue can meet in one output."""
        return 0, 0

    def source(self, position: int, offset: int, axis: int) -> int:
        """The row or column of the input that a tap brings to `position`; negative for none."""
        return position * self.f.stride[axis] + offset - self.f.pad[axis]

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        return window_sides(walk, operands[0], self.extent(), self.f)

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        result = []
        for o, bias in enumerate(self.bias):
            x = operands[0][self.group(o)]
            classes = defaultdict(list)
            for tap, offset in enumerate(self.offsets()):
                for w, i in zip(self.tap_weights(o, tap), x, strict=True):
                    ends = w * i.lo, w * i.hi, 0  # Z(w·I), spelt out because weights are many
                    classes[self.residue(offset)].append(Interval(min(ends), max(ends)))
            result.append(biased(proof, hull(bias), hull(*map(total, classes.values()))))
        return result

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        x = operands[0]
        planes = [[bias] * shape.positions for bias in self.bias]
        for tap, (down, across) in enumerate(self.offsets()):
            filters = [(self.tap_weights(o, tap), self.group(o)) for o in range(shape.channels)]
            for r, s in product(range(shape.height), range(shape.width)):
                row, column = self.source(r, down, 0), self.source(s, across, 1)
                if x.holds(row, column):
                    pixel = x.pixel(row, column)
                    for plane, (weights, group) in zip(planes, filters, strict=True):
                        plane[r * shape.width + s] += dot(weights, pixel[group])
        return [Tensor(shape, [value for plane in planes for value in plane])]


class ConvTranspose(Conv):
    fields = Conv.fields | {"output_pad": pair(0, MAX_SIDE).optional([0, 0])}

    @staticmethod
    def consistent(f: Any) -> bool:
        return all(f.output_pad[axis] < max(f.stride[axis], f.dilation[axis]) for axis in (0, 1))

    def tap_weights(self, o: int, tap: int) -> list[int]:
        group, size = self.group(o), self.group_out * self.taps
        first = group.start * size + o % self.group_out * self.taps + tap
        return self.f.weights[first : group.stop * size : size]

    def residue(self, offset: tuple[int, int]) -> tuple[int, int]:
        return offset[0] % self.f.stride[0], offset[1] % self.f.stride[1]

    def source(self, position: int, offset: int, axis: int) -> int:
        index, rest = divmod(position + self.f.pad[axis] - offset, self.f.stride[axis])
        return -1 if rest else index

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        f, sides = self.f, operands[0].sides
        uh, uw = ((sides[a] - 1) * f.stride[a] + self.extent()[a] + f.output_pad[a] for a in (0, 1))
        walk.forms(uh, uw)
        walk.forms_elements(f.channels * uh * uw)
        top, left, bottom, right = f.pad
        walk.rule(uh > top + bottom and uw > left + right)
        return uh - top - bottom, uw - left - right


class FullyConnected(Operator):
    fields = {"channels": CHANNELS, "transpose_weights": FLAG}
    operands = range(2, 4)

    def operand_shapes(self, depth: int) -> list[Shape]:
        """Of the weights, and of the bias if there is one."""
        channels = self.f.channels
        w = Shape(depth, 1, channels) if self.f.transpose_weights else Shape(channels, 1, depth)
        return [w, Shape(channels, 1, 1)][: len(self.inputs) - 1]

    def channels(self, operands: list[int]) -> int:
        expected = [shape.channels for shape in self.operand_shapes(operands[0])]
        graph_rule(operands[1:] == expected, "channels of the weights or the bias")
        return self.f.channels

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        walk.rule(operands[1:] == self.operand_shapes(operands[0].channels))
        return operands[0].sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        x, w, *bias = operands
        result = []
        for o in range(self.f.channels):
            row = w if self.f.transpose_weights else [w[o]] * len(x)
            products = total((a * b).with_zero() for a, b in zip(row, x, strict=True))
            result.append(biased(proof, bias[0][o] if bias else hull(0), products))
        return result

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        x, w, *bias = operands
        row = w.pixel(0, c) if self.f.transpose_weights else w.plane(c)
        return (bias[0][c, 0, 0] if bias else 0) + dot(row, x.pixel(r, s))


class Grouped(Operator):
    fields = {"groups": GROUPS}
    operands = range(2, 3)

    def channels(self, operands: list[int]) -> int:
        graph_rule(operands[0] % self.f.groups == 0, "groups")
        self.depth = operands[0] // self.f.groups
        return super().channels(operands)

    def group(self, c: int) -> slice:
        first = c - c % self.depth
        return slice(first, first + self.depth)


class Gram(Grouped):
    def needs_declared_sides(self) -> bool:
        return True

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        super().sides(walk, operands)
        return 1, self.depth

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        a, b = operands
        terms = [(a[c] * hull(*b[self.group(c)])).with_zero() for c in range(len(a))]
        return [term * proof.positions for term in terms]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        a, b = operands
        return dot(a.plane(c), b.plane(self.group(c).start + s))


class Apply(Grouped):
    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        walk.rule(operands[0].sides == (1, self.depth))
        return operands[1].sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        m, v = operands
        return [total((m[c] * i).with_zero() for i in v[self.group(c)]) for c in range(len(m))]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        m, v = operands
        return dot(m.plane(c), v.pixel(r, s)[self.group(c)])
