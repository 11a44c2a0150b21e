"""Steps 6 to 8 of loading: graph rules, the load-time plan and the certificate (SPEC §5)."""

from typing import Any

from .arithmetic import INT32, INT64, Interval, hull
from .container import read_file
from .fields import MAX_CHANNELS
from .operators import OPERATORS
from .operators.base import Bounds, Operator, Proof, Walk, graph_rule
from .refusal import require, site
from .schema import read_document
from .tensor import Shape

PROFILES = {"acc32": INT32, "acc64": INT64}

#: Constants that are working values. `add` is absent: like a product, it need only fit 64 bits.
CONSTANTS = "weights bias mul lo hi origin values thresholds value data".split()


def load(file: bytes, profile: str = "acc64") -> "Graph":
    with site("load:1"):
        raw, stored = read_file(file)
    return Graph(read_document(raw, stored), profile)


def certify(op: Operator, operands: list[Bounds], positions: int) -> tuple[Bounds, Interval]:
    """An operator's bounds, and the hull of all that must fit the profile."""
    proof = Proof(positions)
    bounds = op.bounds(proof, operands)
    require(hull(0, *proof.products) in INT64, "overflow", "a product passes 64 bits")
    for key in CONSTANTS:
        constant = getattr(op.f, key, None) or 0
        proof.working.append(hull(*constant) if isinstance(constant, list) else hull(constant))
    return bounds, hull(*bounds, *proof.working)


def result_shape(op: Operator, walk: Walk, operands: list[Shape], channels: int) -> Shape:
    shape = Shape(channels, *op.sides(walk, operands))
    require(shape.elements <= walk.max_elems, "too_large", "a result passes max_elems")
    return shape


class Graph:
    def __init__(self, document: Any, profile: str) -> None:
        self.max_elems: int = document.max_elems
        self.inputs: list[Any] = document.inputs
        self.scalars = {s.name: Interval(s.lo, s.hi) for s in document.scalars}
        self.ops = [OPERATORS[op.op](op, self.scalars) for op in document.ops]
        self.outputs: list[str] = document.outputs
        self.states = [x for x in self.inputs if x.state]
        self.channels: dict[str, int] = {}
        self.bounds: dict[str, Bounds] = {}
        #: The narrowest profile that the graph meets.
        self.profile = "acc32"

        with site("load:6"):
            graph_rule(len(self.scalars) == len(document.scalars), "a scalar is defined twice")
            self.check_rules()
            self.check_caps()
        with site("load:7"):
            plan = self.plan()
        with site("load:8"):
            self.prove(plan, PROFILES[profile])

    def define(self, name: str, channels: int) -> None:
        graph_rule(name not in self.channels, f"{name} is defined twice")
        graph_rule(channels <= MAX_CHANNELS, f"{name} has too many channels")
        self.channels[name] = channels

    def check_rules(self) -> None:
        declared = {side is not None for x in self.inputs for side in (x.max_h, x.max_w)}
        graph_rule(len(declared) == 1, "only some sides are declared")
        passed = set()
        for x in self.inputs:
            self.define(x.name, x.channels)
            if x.state:
                graph_rule(x.state.like in passed, "`like` is no earlier, passed input")
            else:
                passed.add(x.name)
        for op in self.ops:
            graph_rule(len(op.inputs) in op.operands, "count of operands")
            graph_rule(len(op.outputs) == op.results, "count of results")
            graph_rule(all(name in self.channels for name in op.inputs), "an undefined operand")
            channels = op.channels([self.channels[name] for name in op.inputs])
            for name in op.outputs:
                self.define(name, channels)
        graph_rule(all(name in self.channels for name in self.outputs), "an undefined output")
        for x in self.states:
            graph_rule(self.channels.get(x.state.next) == x.channels, "`next` is unlike its state")

    def check_caps(self) -> None:
        require(sum(self.channels.values()) <= 2**24, "too_large", "too many channels in all")
        pairs = 0
        for op in self.ops:
            if op.f.op == "fully_connected":
                pairs += op.f.channels * self.channels[op.inputs[0]]
            elif op.f.op == "apply":
                pairs += self.channels[op.inputs[0]] ** 2 // op.f.groups
        require(pairs <= 2**30, "too_large", "too many pairs of channels")

    def plan(self) -> dict[str, Shape]:
        if self.inputs[0].max_h is None:
            graph_rule(not any(op.needs_declared_sides() for op in self.ops), "no declared sides")
            return {}
        shapes = {x.name: Shape(x.channels, x.max_h, x.max_w) for x in self.inputs}
        for shape in shapes.values():
            require(shape.elements <= self.max_elems, "too_large", "an input passes max_elems")
        return self.walk(shapes, None)

    def walk(self, inputs: dict[str, Shape], scalars: dict[str, int] | None) -> dict[str, Shape]:
        """The shape of every tensor (SPEC §6, step 3)."""
        shapes, walk = dict(inputs), Walk(self.max_elems, scalars)
        for k, op in enumerate(self.ops):
            with site(f"op:{k}"):
                operands = [shapes[name] for name in op.inputs]
                shape = result_shape(op, walk, operands, self.channels[op.outputs[0]])
            shapes.update(dict.fromkeys(op.outputs, shape))
        return shapes

    def hold(self, values: Interval, limit: Interval) -> None:
        require(values in limit, "overflow", f"{values} does not fit the profile")
        if values not in INT32:
            self.profile = "acc64"

    def prove(self, plan: dict[str, Shape], limit: Interval) -> None:
        for x in self.inputs:
            self.hold(Interval(x.lo, x.hi), limit)
            self.bounds[x.name] = [Interval(x.lo, x.hi)] * x.channels
        for op in self.ops:
            positions = plan[op.inputs[0]].positions if op.needs_declared_sides() else 0
            bounds, formed = certify(op, [self.bounds[name] for name in op.inputs], positions)
            self.hold(formed, limit)
            self.bounds.update(dict.fromkeys(op.outputs, bounds))
        for x in self.states:
            carried = hull(x.state.init, *self.bounds[x.state.next])
            require(carried in Interval(x.lo, x.hi), "unproven", f"{x.name} can leave its range")
