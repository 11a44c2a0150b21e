"""What every operator states (SPEC §4)."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..arithmetic import Interval
from ..fields import MAX_SIDE, Field
from ..refusal import require
from ..tensor import Shape, Sides, Tensor

Bounds = list[Interval]


@dataclass
class Walk:
    """The setting of a shape walk (SPEC §6). At load, `scalars` is None."""

    max_elems: int
    scalars: dict[str, int] | None

    def forms(self, *sides: int) -> None:
        require(max(sides) <= MAX_SIDE, "too_large", "a side passes 2^26")

    def forms_elements(self, count: int) -> None:
        require(count <= max(MAX_SIDE, self.max_elems), "too_large", "too many elements formed")

    def rule(self, holds: bool) -> None:
        code = "model_mismatch" if self.scalars is None else "geometry_mismatch"
        require(holds, code, "a shape rule fails")


@dataclass
class Proof:
    """What an operator forms on the way to its result. `positions` is SPEC §3's N."""

    positions: int
    working: Bounds = field(default_factory=list)
    products: Bounds = field(default_factory=list)


def graph_rule(holds: bool, what: str) -> None:
    require(holds, "model_mismatch", what)


class Operator:
    """The defaults describe an operator whose operands and result all have one shape."""

    fields: ClassVar[dict[str, Field]] = {}
    operands: ClassVar[range] = range(1, 2)
    results: ClassVar[int] = 1

    def __init__(self, values: Any, scalars: dict[str, Interval]) -> None:
        self.f = values
        self.inputs: list[str] = getattr(values, "in")
        self.outputs: list[str] = values.out
        self.scalar_ranges = scalars

    @staticmethod
    def consistent(f: Any) -> bool:
        """The rules among its own fields (load step 4)."""
        return True

    def needs_declared_sides(self) -> bool:
        return False

    def channels(self, operands: list[int]) -> int:
        """Its graph rules (load step 6), and the channels of each result."""
        graph_rule(len(set(operands)) == 1, "the operands' channels differ")
        return operands[0]

    def sides(self, walk: Walk, operands: list[Shape]) -> Sides:
        walk.rule(all(shape.sides == operands[0].sides for shape in operands))
        return operands[0].sides

    def bounds(self, proof: Proof, operands: list[Bounds]) -> Bounds:
        """For each channel of a result. All results of one operator have the same bounds."""
        return operands[0]

    def run(self, shape: Shape, operands: list[Tensor], scalars: dict[str, int]) -> list[Tensor]:
        return [Tensor.build(shape, lambda c, r, s: self.element(operands, c, r, s))]

    def element(self, operands: list[Tensor], c: int, r: int, s: int) -> int:
        raise NotImplementedError
