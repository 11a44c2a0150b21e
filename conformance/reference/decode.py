"""Decodes, and the state that a sequence of them carries (SPEC §6)."""

from .arithmetic import Interval, ceil_divide, hull
from .fields import MAX_SIDE
from .graph import Graph
from .refusal import require, site
from .tensor import Shape, Tensor


class Sequence:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.state: dict[str, Tensor] = {}

    def decode(self, inputs: list[Tensor], scalars: list[int]) -> list[Tensor]:
        graph = self.graph
        names = [x.name for x in graph.inputs if not x.state]
        with site(f"input:{len(inputs)}"):
            require(len(inputs) == len(names), "model_mismatch", "count of inputs")
        tensors = dict(zip(names, inputs, strict=True)) | self.state
        shapes = self.input_shapes(tensors)
        values = self.scalar_values(scalars)
        shapes = graph.walk(shapes, values)

        for k, x in enumerate(graph.inputs):
            if x.name not in tensors:
                tensors[x.name] = Tensor(shapes[x.name], [x.state.init] * shapes[x.name].elements)
            with site(f"input:{k}"):
                inside = hull(*tensors[x.name].data) in Interval(x.lo, x.hi)
                require(inside, "field_range", "an element out of range")

        for op in graph.ops:
            results = op.run(shapes[op.outputs[0]], [tensors[name] for name in op.inputs], values)
            tensors.update(zip(op.outputs, results, strict=True))
        self.state = {x.name: tensors[x.state.next] for x in graph.states}
        return [tensors[name] for name in graph.outputs]

    def input_shapes(self, tensors: dict[str, Tensor]) -> dict[str, Shape]:
        shapes = {}
        for k, x in enumerate(self.graph.inputs):
            if x.name in tensors:
                shape = tensors[x.name].shape
            else:
                (n, d), like = x.state.scale, tensors[x.state.like].shape
                shape = Shape(x.channels, *(ceil_divide(side * n, d) for side in like.sides))
            with site(f"input:{k}"):
                matches = shape.channels == x.channels and shape.positions > 0
                require(matches, "model_mismatch", "other channels, or a side of 0")
                fits = (
                    shape.height <= (x.max_h or MAX_SIDE)
                    and shape.width <= (x.max_w or MAX_SIDE)
                    and shape.elements <= self.graph.max_elems
                )
                require(fits, "too_large", "an input past its cap")
            shapes[x.name] = shape
        return shapes

    def scalar_values(self, scalars: list[int]) -> dict[str, int]:
        with site(f"scalar:{len(scalars)}"):
            require(len(scalars) == len(self.graph.scalars), "model_mismatch", "count of scalars")
        for k, allowed in enumerate(self.graph.scalars.values()):
            with site(f"scalar:{k}"):
                require(scalars[k] in allowed, "field_range", "a scalar out of range")
        return dict(zip(self.graph.scalars, scalars, strict=True))
