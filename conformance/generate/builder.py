"""Builds one vector: a graph whose shapes and bounds are known as it grows, and its decodes."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from reference.arithmetic import INT64, Interval, clamp, hull, signed
from reference.graph import certify, result_shape
from reference.operators import OPERATORS
from reference.operators.base import Bounds, Walk
from reference.refusal import require
from reference.schema import RECORDS
from reference.tensor import Shape, Sides
from reference.vectors import Vector, complete, differences

from .spelling import PACKABLE, packed, portable

INT8 = signed(8)
INT16 = signed(16)
UINT8 = Interval(0, 255)


@dataclass
class Value:
    """A tensor of the graph, with its shape at the inputs' nominal sides."""

    name: str
    shape: Shape
    bounds: Bounds

    @property
    def channels(self) -> int:
        return self.shape.channels

    @property
    def range(self) -> Interval:
        return hull(*self.bounds)


def tensor(shape: Sequence[int], data: Sequence[int]) -> dict[str, Any]:
    return {"shape": list(shape), "data": list(data)}


def row(data: Sequence[int], channels: int = 1) -> dict[str, Any]:
    """The same row in each channel."""
    return tensor((channels, 1, len(data)), list(data) * channels)


class Builder:
    def __init__(self, name: str, declare_sides: bool = False, **graph_keys: Any) -> None:
        self.name = name
        self.random = random.Random(name)
        self.declare_sides = declare_sides
        self.graph: dict[str, Any] = {"format": "waiops/1", "inputs": [], "ops": [], "outputs": []}
        self.graph |= graph_keys
        self.values: list[Value] = []
        self.passed: list[Value] = []
        self.scalars: dict[str, Interval] = {}
        self.decodes: list[dict[str, Any]] = []

    def define(self, shape: Shape, bounds: Bounds) -> Value:
        self.values.append(Value(f"t{len(self.values)}", shape, bounds))
        return self.values[-1]

    def input(self, shape: Sequence[int], span: Interval, state: Any = None) -> Value:
        value = self.define(Shape(*shape), [span] * shape[0])
        entry = {"name": value.name, "channels": shape[0], "lo": span.lo, "hi": span.hi}
        if self.declare_sides:
            entry |= {"max_h": shape[1], "max_w": shape[2]}
        if state is None:
            self.passed.append(value)
        else:
            entry["state"] = state
        self.graph["inputs"].append(entry)
        return value

    def scalar(self, lo: int, hi: int) -> str:
        name = f"s{len(self.scalars)}"
        self.scalars[name] = Interval(lo, hi)
        self.graph.setdefault("scalars", []).append({"name": name, "lo": lo, "hi": hi})
        return name

    def results(self, kind: str, /, *operands: Value, **fields: Any) -> list[Value]:
        """Adds an operator, or raises the refusal that it would cause and adds nothing."""
        outputs = [f"t{len(self.values) + k}" for k in range(OPERATORS[kind].results)]
        entry = {"op": kind, "in": [x.name for x in operands], "out": outputs} | fields
        values = RECORDS[kind].read(entry, {})
        RECORDS[kind].check(values)
        op = OPERATORS[kind](values, self.scalars)
        channels = op.channels([x.channels for x in operands])
        walk = Walk(self.graph.get("max_elems", 2**26), None)
        shape = result_shape(op, walk, [x.shape for x in operands], channels)
        positions = operands[0].shape.positions if operands else 0
        bounds, formed = certify(op, [x.bounds for x in operands], positions)
        require(formed in INT64, "overflow", f"{kind} in {self.name}")
        self.graph["ops"].append(entry)
        return [self.define(shape, bounds) for _ in outputs]

    def op(self, kind: str, /, *operands: Value, **fields: Any) -> Value:
        return self.results(kind, *operands, **fields)[0]

    def unchecked(self, kind: str, /, *operands: Value, **fields: Any) -> Value:
        """Adds an operator that may be refused. Its result's shape and bounds are placeholders."""
        value = self.define(operands[0].shape, operands[0].bounds)
        entry = {"op": kind, "in": [x.name for x in operands], "out": [value.name]}
        self.graph["ops"].append(entry | fields)
        return value

    def conv(
        self,
        x: Value,
        channels: int,
        kernel: Sequence[int] = (1, 1),
        span: Interval = INT8,
        kind: str = "conv",
        **fields: Any,
    ) -> Value:
        """With random weights in `span`, and a random bias."""
        count = channels * x.channels // fields.get("groups", 1) * kernel[0] * kernel[1]
        fields.setdefault("weights", self.numbers(count, span))
        fields.setdefault("bias", self.numbers(channels, signed(12)))
        return self.op(kind, x, channels=channels, kernel=list(kernel), **fields)

    def requantise(self, x: Value, span: Interval = INT8, gain: int = 3, **fields: Any) -> Value:
        """Scales each channel to 2^gain times the width of `span`, then clamps it to `span`."""
        magnitude = x.range.magnitude().hi.bit_length()
        bits = min(self.random.choice([7, 15, 31]), 62 - magnitude)
        shift = clamp(magnitude + bits - gain - span.magnitude().hi.bit_length(), 0, 61)
        if bits > 0:
            fields["mul"] = [self.random.randrange(2 ** (bits - 1), 2**bits) for _ in x.bounds]
        shifts = [shift + self.random.randrange(2) for _ in x.bounds]
        return self.op(
            "clamp", self.op("rescale", x, shift=shifts, **fields), lo=span.lo, hi=span.hi
        )

    def number(self, span: Interval) -> int:
        """Mostly uniform, with a fair share of ends and of small magnitudes."""
        roll = self.random.random()
        if roll < 0.15:
            return self.random.choice([span.lo, span.hi])
        value = self.random.randint(span.lo, span.hi)
        if roll < 0.3:
            value >>= self.random.randint(0, value.bit_length())
        return clamp(value, span.lo, span.hi)

    def numbers(self, count: int, span: Interval) -> list[int]:
        return [self.number(span) for _ in range(count)]

    def arguments(
        self, sides: Sides | None = None, fill: Callable[[Shape, Interval], list[int]] | None = None
    ) -> list[dict[str, Any]]:
        """A tensor for each input. Those with the first one's nominal sides get `sides`."""
        tensors = []
        for x in self.passed:
            follows = x.shape.sides == self.passed[0].shape.sides
            shape = Shape(x.channels, *sides) if sides and follows else x.shape
            data = fill(shape, x.range) if fill else self.numbers(shape.elements, x.range)
            tensors.append(tensor(shape, data))
        return tensors

    def decode(
        self,
        *inputs: dict[str, Any],
        scalars: Sequence[int] = (),
        gives: Sequence[Sequence[int]] = (),
        refused: str = "",
    ) -> None:
        """`gives` is the outputs' elements, where they are known; `refused` is "CODE SITE"."""
        expect: dict[str, Any] = {"refuse": None}
        if refused:
            expect = dict(zip(("refuse", "site"), refused.split(), strict=True))
        elif gives:
            expect = {"outputs": [{"data": list(data)} for data in gives]}
        self.decodes.append({"inputs": list(inputs), "scalars": list(scalars), "expect": expect})

    def feed(self, *sides: Sides) -> None:
        """Random decodes: at the nominal sides, then at each of `sides`."""
        for each in (None, *sides):
            self.decode(*self.arguments(each))

    def feed_ends(self) -> None:
        """Every element at its `lo`, then every element at its `hi`."""
        self.decode(*self.arguments(fill=lambda shape, span: [span.lo] * shape.elements))
        self.decode(*self.arguments(fill=lambda shape, span: [span.hi] * shape.elements))

    def draft(self, outputs: Sequence[Value], pack: bool = False) -> Vector:
        """Packs a graph with many constants. The outputs default to the last tensor."""
        self.graph["outputs"] = [x.name for x in outputs or self.values[-1:]]
        constants = sum(len(op.get(key, ())) for op in self.graph["ops"] for key in PACKABLE)
        graph = packed(self.graph).hex() if pack or constants > 400 else portable(self.graph)
        return {"id": self.name, "graph": graph, "decodes": self.decodes}

    def finish(self, *outputs: Value, verdict: str = "ok") -> Vector:
        return confirmed(self.draft(outputs), verdict)


def confirmed(draft: Vector, verdict: str) -> Vector:
    """Completes a vector, and fails unless the reference agrees with what its author meant.

    `verdict` is "ok", a profile, or the code of a refusal at load.
    """
    vector = complete(draft)
    meant = {"profile": verdict} if verdict.startswith("acc") else {"load": verdict}
    if vector["load"] == "ok":
        meant = meant | {"decodes": draft.get("decodes", [])}
    for difference in differences(meant, vector):
        raise AssertionError(f"{draft['id']}{difference}")
    return vector


def verdict_for(bits: int, fits: bool) -> str:
    """For a graph at the edge of a profile."""
    return {(32, True): "acc32", (64, False): "overflow"}.get((bits, fits), "acc64")
