"""Writes graphs, with a method for each operator of SPEC §4.

The rules are the loader's alone: nothing is judged here but what a graph file cannot say.
"""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from ._errors import error
from ._graph import Graph, to_json
from ._packing import integers, pack
from ._tensors import Array, TensorLike

Round = Literal["half_up", "half_even", "half_away", "floor", "trunc"]
Pair = int | Sequence[int]
"""(height, width), or one integer for both."""
Pads = int | Sequence[int]
"""(top, left, bottom, right), (vertical, horizontal), or one integer for all."""


class Scalar:
    """A scalar of a graph that is being built."""

    def __init__(self, builder: "Builder", name: str) -> None:
        self._builder = builder
        self.name = name


class Node:
    """A tensor of a graph that is being built. `+`, `-`, `*` and abs() add operators."""

    def __init__(self, builder: "Builder", stem: str, name: str | None = None) -> None:
        self._builder = builder
        self._stem = stem
        self._name = name
        builder._nodes.append(self)

    def named(self, name: str) -> "Node":
        """Gives it the name that certificates and messages will show."""
        if self._name not in (None, name):
            raise error("usage", f"the tensor is named '{self._name}' already")
        self._name = name
        return self

    def __add__(self, other: "Node") -> "Node":
        return self._builder.add(self, other)

    def __sub__(self, other: "Node") -> "Node":
        return self._builder.sub(self, other)

    def __mul__(self, other: "Node") -> "Node":
        return self._builder.mul(self, other)

    def __abs__(self) -> "Node":
        return self._builder.abs(self)


class Builder:
    """Declare inputs, apply operators, name the outputs, and build().

    Fields are named as in the specification. Channel counts and kernel sizes come from the shapes
    of the weights, which are copied.
    """

    def __init__(
        self, *, max_elems: int | None = None, meta: Mapping[str, Any] | None = None
    ) -> None:
        self._max_elems = max_elems
        self._meta = dict(meta or {})
        self._nodes: list[Node] = []
        self._inputs: dict[Node, dict[str, Any]] = {}
        self._scalars: list[dict[str, Any]] = []
        self._ops: list[dict[str, Any]] = []
        self._outputs: list[Node] = []
        self._reals: dict[Node, dict[str, Any]] = {}

    def input(
        self,
        name: str,
        channels: int,
        lo: int,
        hi: int,
        *,
        max_size: Pair | None = None,
        scale: float | None = None,
        zero: int = 0,
    ) -> Node:
        """With a scale it also takes real values. A reduction over positions needs `max_size`."""
        node = Node(self, "input", name)
        self._inputs[node] = {"name": node, "channels": channels, "lo": lo, "hi": hi}
        if max_size is not None:
            self._inputs[node]["max_h"], self._inputs[node]["max_w"] = _pair(max_size)
        self._record_scale(node, scale, zero)
        return node

    def state(
        self,
        name: str,
        channels: int,
        lo: int,
        hi: int,
        *,
        like: Node,
        ratio: tuple[int, int] = (1, 1),
        init: int = 0,
        max_size: Pair | None = None,
    ) -> Node:
        """An input that carry() feeds from the decode before. At first it is filled with `init`,
        and has `like`'s sides times `ratio`, a fraction, rounded up."""
        state = {"like": self._own(like), "scale": ratio, "init": init}
        node = self.input(name, channels, lo, hi, max_size=max_size)
        self._inputs[node]["state"] = state
        return node

    def carry(self, state: Node, next: Node) -> None:
        """Makes `next` the state's value in the following decode."""
        if "state" not in self._inputs.get(self._own(state), {}):
            raise error("usage", "the first argument of carry() must come from state()")
        self._inputs[state]["state"]["next"] = self._own(next)

    def scalar(self, name: str, lo: int, hi: int) -> Scalar:
        self._scalars.append({"name": name, "lo": lo, "hi": hi})
        return Scalar(self, name)

    def output(
        self, node: Node, name: str | None = None, *, scale: float | None = None, zero: int = 0
    ) -> None:
        """With a scale it can also be had as real values."""
        self._own(node)
        self._outputs.append(node if name is None else node.named(name))
        self._record_scale(node, scale, zero)

    def build(self) -> Graph:
        for node, declared in self._inputs.items():
            if "state" in declared and "next" not in declared["state"]:
                raise error("usage", f"state '{node._name}' has no next value; call carry()")
        names = self._names()
        meta = dict(self._meta)
        if self._reals:
            meta["io"] = {**meta.get("io", {}), **{names[n]: r for n, r in self._reals.items()}}
        tensors: list[Array] = []

        def spelt(value: Any, key: str = "") -> Any:
            if isinstance(value, Node):
                return names[value]
            if isinstance(value, dict):
                return {k: spelt(v, k) for k, v in value.items() if v is not None}
            if isinstance(value, np.ndarray):
                if key in _PACKED_FIELDS and value.dtype != object:
                    tensors.append(value)
                    return {"tensor": str(len(tensors) - 1)}
                value = value.ravel().tolist()
            if isinstance(value, list | tuple):
                return [spelt(item) for item in value]
            return str(value) if isinstance(value, int | np.integer) and _is_big(value) else value

        document = {"format": "waiops/1", "max_elems": self._max_elems}
        lists = {"inputs": [*self._inputs.values()], "scalars": self._scalars, "ops": self._ops}
        document = spelt(document | lists | {"outputs": self._outputs})
        return Graph(pack(to_json(document | ({"meta": meta} if meta else {})), tensors))

    # Sums of products

    def conv(
        self,
        x: Node,
        weights: TensorLike,
        bias: TensorLike | None = None,
        *,
        stride: Pair = 1,
        dilation: Pair = 1,
        pad: Pads = 0,
        groups: int = 1,
    ) -> Node:
        """`weights` is (channels, C / groups, kh, kw)."""
        taps = integers(weights, "weights", rank=4)
        fields = _window(taps, bias, stride, dilation, pad)
        return self._op("conv", x, channels=len(taps), groups=groups, **fields)

    def conv_transpose(
        self,
        x: Node,
        weights: TensorLike,
        bias: TensorLike | None = None,
        *,
        stride: Pair = 1,
        dilation: Pair = 1,
        pad: Pads = 0,
        output_pad: Pair = 0,
        groups: int = 1,
    ) -> Node:
        """`weights` is (C, channels / groups, kh, kw)."""
        taps = integers(weights, "weights", rank=4)
        fields = _window(taps, bias, stride, dilation, pad) | {"output_pad": _pair(output_pad)}
        channels = taps.shape[1] * groups
        return self._op("conv_transpose", x, channels=channels, groups=groups, **fields)

    def fully_connected(
        self,
        x: Node,
        w: Node,
        bias: Node | None = None,
        *,
        channels: int,
        transpose_weights: bool = False,
    ) -> Node:
        """`w` is a tensor of shape (channels, 1, C), or (C, 1, channels) when transposed."""
        operands = (x, w) if bias is None else (x, w, bias)
        return self._op(
            "fully_connected", *operands, channels=channels, transpose_weights=transpose_weights
        )

    def gram(self, a: Node, b: Node, *, groups: int = 1) -> Node:
        return self._op("gram", a, b, groups=groups)

    def apply(self, m: Node, v: Node, *, groups: int = 1) -> Node:
        return self._op("apply", m, v, groups=groups)

    # Element by element

    def add(self, a: Node, b: Node) -> Node:
        return self._op("add", a, b)

    def sub(self, a: Node, b: Node) -> Node:
        return self._op("sub", a, b)

    def mul(self, a: Node, b: Node) -> Node:
        return self._op("mul", a, b)

    def min(self, a: Node, b: Node) -> Node:
        return self._op("min", a, b)

    def max(self, a: Node, b: Node) -> Node:
        return self._op("max", a, b)

    def div(self, a: Node, b: Node, *, round: Round = "half_up") -> Node:
        return self._op("div", a, b, round=round)

    def abs(self, x: Node) -> Node:
        return self._op("abs", x)

    def isqrt(self, x: Node) -> Node:
        return self._op("isqrt", x)

    def clamp(self, x: Node, lo: int | None = None, hi: int | None = None) -> Node:
        return self._op("clamp", x, lo=lo, hi=hi)

    def rescale(
        self,
        x: Node,
        *,
        mul: TensorLike = 1,
        add: TensorLike = 0,
        shift: TensorLike = 0,
        round: Round | Literal["double"] = "half_up",
    ) -> Node:
        """(x * mul + add) / 2**shift. Each is one integer, or one for each channel."""
        return self._op("rescale", x, round=round, **_lists(mul=mul, add=add, shift=shift))

    def leaky(
        self, x: Node, *, mul: TensorLike, shift: TensorLike = 0, round: Round = "half_up"
    ) -> Node:
        return self._op("leaky", x, round=round, **_lists(mul=mul, shift=shift))

    def bucketize(self, x: Node, thresholds: TensorLike) -> Node:
        return self._op("bucketize", x, **_lists(thresholds=thresholds))

    def table(self, x: Node, values: TensorLike, *, origin: int, frac: int = 0) -> Node:
        return self._op("table", x, origin=origin, frac=frac, **_lists(values=values))

    # Reductions

    def l2norm(self, x: Node, *, bits: int, round: Round = "half_up") -> Node:
        return self._op("l2norm", x, bits=bits, round=round)

    def softmax(
        self, x: Node, values: TensorLike, *, bits: int, shift: int = 0, round: Round = "half_up"
    ) -> Node:
        return self._op("softmax", x, bits=bits, shift=shift, round=round, **_lists(values=values))

    def mean(self, x: Node, *, round: Round = "half_up") -> Node:
        return self._op("mean", x, round=round)

    def reduce(
        self, x: Node, kind: Literal["sum", "max", "argmax"], over: Literal["channels", "positions"]
    ) -> Node:
        return self._op("reduce", x, kind=kind, over=over)

    # Moving elements

    def concat(self, *parts: Node) -> Node:
        return self._op("concat", *parts)

    def take(self, x: Node, indices: TensorLike) -> Node:
        return self._op("take", x, **_lists(indices=indices))

    def expand(self, x: Node, ref: Node) -> Node:
        return self._op("expand", x, ref)

    def max_pool(self, x: Node, kernel: Pair, *, stride: Pair = 1, pad: Pads = 0) -> Node:
        return self._op("max_pool", x, kernel=_pair(kernel), stride=_pair(stride), pad=_pads(pad))

    def pad(
        self,
        x: Node,
        pad: Pads,
        *,
        mode: Literal["constant", "edge", "reflect"] = "constant",
        value: int = 0,
    ) -> Node:
        return self._op("pad", x, pad=_pads(pad), mode=mode, value=value)

    def pad_same(
        self, x: Node, kernel: Pair, *, stride: Pair = 1, lower: bool = False, value: int = 0
    ) -> Node:
        window = {"kernel": _pair(kernel), "stride": _pair(stride)}
        return self._op("pad_same", x, lower=lower, value=value, **window)

    def pad_rep(self, x: Node, multiple: int) -> Node:
        return self._op("pad_rep", x, multiple=multiple)

    def crop(
        self, tensor: Node, *, y: int | Scalar, x: int | Scalar, h: int | Scalar, w: int | Scalar
    ) -> Node:
        window = {
            key: {"scalar": self._scalar_name(value)} if isinstance(value, Scalar) else value
            for key, value in {"y": y, "x": x, "h": h, "w": w}.items()
        }
        return self._op("crop", tensor, **window)

    def crop_to(self, x: Node, ref: Node) -> Node:
        return self._op("crop_to", x, ref)

    def pixel_shuffle(self, x: Node, factor: int) -> Node:
        return self._op("pixel_shuffle", x, factor=factor)

    def pixel_unshuffle(self, x: Node, factor: int) -> Node:
        return self._op("pixel_unshuffle", x, factor=factor)

    def subpos_split(self, x: Node) -> tuple[Node, Node, Node, Node]:
        a, b, c, d = self._results("subpos_split", [x], {}, 4)
        return a, b, c, d

    def subpos_merge(self, a: Node, b: Node, c: Node, d: Node) -> Node:
        return self._op("subpos_merge", a, b, c, d)

    def warp(self, x: Node, flow: Node, *, frac: int = 0) -> Node:
        return self._op("warp", x, flow, frac=frac)

    def constant(self, data: TensorLike, *, row: Scalar | None = None) -> Node:
        """`data` is (C, H, W), or with `row`, one such tensor for each value of that scalar."""
        values = integers(data, "data", rank=3 if row is None else 4)
        name = None if row is None else self._scalar_name(row)
        return self._op("constant", shape=values.shape[-3:], data=values, row=name)

    def _op(self, op: str, /, *operands: Node, **fields: Any) -> Node:
        return self._results(op, operands, fields, 1)[0]

    def _results(
        self, op: str, operands: Sequence[Node], fields: Mapping[str, Any], count: int
    ) -> list[Node]:
        owned = [self._own(operand) for operand in operands]
        results = [Node(self, f"{op}{len(self._ops)}") for _ in range(count)]
        self._ops.append({"op": op, "in": owned, "out": results, **fields})
        return results

    def _own(self, node: Node) -> Node:
        if not isinstance(node, Node):
            found = type(node).__name__
            raise error("usage", f"an operand is a tensor of this builder, and not a {found}")
        if node._builder is not self:
            raise error("usage", "the tensor belongs to another builder")
        return node

    def _scalar_name(self, scalar: Scalar) -> str:
        if not isinstance(scalar, Scalar) or scalar._builder is not self:
            raise error("usage", "the scalar must come from this builder's scalar()")
        return scalar.name

    def _record_scale(self, node: Node, scale: float | None, zero: int) -> None:
        if scale is None and zero == 0:
            return
        if scale is None or not 0 < scale < np.inf:
            raise error("usage", f"the scale is {scale}, and must be a positive number")
        self._reals[node] = {"scale": float(scale), "zero": operator.index(zero)}

    def _names(self) -> dict[Node, str]:
        names = {node: node._name for node in self._nodes if node._name is not None}
        taken = set(names.values())
        for node in self._nodes:
            if node not in names:
                name = node._stem
                while name in taken:
                    name += "'"
                names[node] = name
                taken.add(name)
        return names


_PACKED_FIELDS = "weights", "bias", "data", "values", "thresholds"


def _is_big(value: SupportsIndex) -> bool:
    return abs(operator.index(value)) > 2**53


def _lists(**fields: TensorLike) -> dict[str, Array]:
    return {key: integers(value, key) for key, value in fields.items()}


def _pair(value: Pair) -> list[Any]:
    pair = integers(value, "a (height, width) pair").ravel().tolist()
    if len(pair) not in (1, 2):
        raise error("usage", f"give one integer or (height, width), and not {value}")
    return pair * (2 // len(pair))


def _pads(value: Pads) -> list[Any]:
    pads = integers(value, "pad").ravel().tolist()
    if len(pads) not in (1, 2, 4):
        raise error("usage", f"pad has one, two or four integers, and is not {value}")
    return pads * (4 // len(pads))


def _window(
    weights: Array, bias: TensorLike | None, stride: Pair, dilation: Pair, pad: Pads
) -> dict[str, Any]:
    return {
        "kernel": weights.shape[2:],
        "weights": weights,
        "bias": None if bias is None else integers(bias, "bias"),
        "stride": _pair(stride),
        "dilation": _pair(dilation),
        "pad": _pads(pad),
    }
