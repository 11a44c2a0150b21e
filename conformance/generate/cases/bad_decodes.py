"""Decodes that are refused: every step of SPEC §6, its site, and which of two faults wins."""

from collections.abc import Iterator
from typing import Any

from reference.arithmetic import Interval
from reference.vectors import Vector

from ..builder import INT8, Builder, row, tensor


def zeros(channels: int, height: int, width: int) -> dict[str, Any]:
    return tensor((channels, height, width), [0] * (channels * height * width))


def arguments() -> Iterator[Vector]:
    g = Builder("decode_refusals/steps-in-order", declare_sides=True)
    a = g.input((1, 2, 2), INT8)
    g.input((1, 2, 2), INT8, {"next": a.name, "like": a.name})
    b = g.input((1, 2, 2), Interval(0, 9))
    g.scalar(0, 1), g.scalar(-5, 5)
    g.op("add", g.op("abs", a), b)
    good, high, low = row([0, 9]), row([0, 128]), row([-1, 0])
    for inputs, scalars, refused in [
        ([], [0, 0], "model_mismatch input:0"),
        ([zeros(2, 1, 1)], [], "model_mismatch input:1"),
        ([good] * 3, [0, 0], "model_mismatch input:3"),
        ([zeros(2, 3, 3), good], [0, 0], "model_mismatch input:0"),
        ([zeros(1, 0, 3), good], [0, 0], "model_mismatch input:0"),
        ([good, zeros(1, 1, 0)], [], "model_mismatch input:2"),
        ([zeros(1, 3, 1), zeros(2, 1, 1)], [0, 0], "too_large input:0"),
        ([high, zeros(1, 1, 3)], [9], "too_large input:2"),
        ([good, good], [], "model_mismatch scalar:0"),
        ([good, good], [9], "model_mismatch scalar:1"),
        ([good, good], [0, 0, 0], "model_mismatch scalar:3"),
        ([good, good], [2, 6], "field_range scalar:0"),
        ([high, row([0])], [1, -6], "field_range scalar:1"),
        ([good, good], [0, 2**32], "field_range scalar:1"),
        ([high, row([0])], [0, 0], "geometry_mismatch op:1"),
        ([high, low], [0, 0], "field_range input:0"),
        ([good, low], [0, 0], "field_range input:2"),
        ([good, row([0, 10])], [0, 0], "field_range input:2"),
        ([good, row([256, 0])], [0, 0], "field_range input:2"),
        ([good, row([2**32, -(2**63)])], [0, 0], "field_range input:2"),
        ([row([-128, 127]), good], [1, -5], ""),
    ]:
        g.decode(*inputs, scalars=scalars, refused=refused)
    yield g.finish()

    g = Builder("decode_refusals/one-bad-element-among-many")
    g.op("abs", g.input((3, 11, 13), Interval(-5, 2**40)))
    for index, value in (0, -6), (200, 2**40 + 1), (428, -6):
        data = [0] * 429
        data[index] = value
        g.decode(tensor((3, 11, 13), data), refused="field_range input:0")
    g.decode(zeros(3, 1, 2))
    yield g.finish()


def caps() -> Iterator[Vector]:
    g = Builder("decode_refusals/max-elems", max_elems=12)
    x = g.input((2, 1, 2), INT8)
    g.op("concat", g.op("pad", x, pad=[0, 0, 0, 0]), x)
    g.decode(zeros(2, 1, 3))
    g.decode(zeros(2, 2, 2), refused="too_large op:1")
    g.decode(zeros(2, 2, 3), refused="too_large op:1")
    g.decode(zeros(2, 1, 7), refused="too_large input:0")
    yield g.finish()

    g = Builder("decode_refusals/padded-side-at-its-cap")
    g.conv(g.input((1, 1, 1), INT8), 1, (1, 2), pad=[2**26 - 2, 0, 0, 1], stride=[2**26 - 1, 1])
    g.decode(tensor((1, 2, 1), [3, 4]))
    g.decode(zeros(1, 3, 1), refused="too_large op:0")
    yield g.finish()

    weight: dict[str, Any] = {"channels": 1, "kernel": [1, 1], "weights": [1]}
    cases: list[tuple[str, str, str, dict[str, Any]]] = [
        (
            "formed-side-before-shape-rule",
            "too_large",
            "pad",
            {"pad": [2**26, 0, 0, 0], "mode": "reflect"},
        ),
        (
            "shape-rule-before-elements",
            "geometry_mismatch",
            "pad",
            {"pad": [2**20] * 4, "mode": "reflect"},
        ),
        ("result-elements", "too_large", "pad_rep", {"multiple": 2**26}),
        (
            "uncropped-side",
            "too_large",
            "conv_transpose",
            weight | {"stride": [2**26, 1], "pad": [2**26, 0, 0, 0]},
        ),
        (
            "uncropped-elements",
            "too_large",
            "conv_transpose",
            weight | {"stride": [2**13] * 2, "pad": [2**13, 2**13, 0, 0]},
        ),
    ]
    for name, code, kind, fields in cases:
        g = Builder(f"decode_refusals/{name}")
        g.unchecked(kind, g.input((1, 2, 2), INT8), **fields)
        g.decode(zeros(1, 2, 2), refused=f"{code} op:0")
        yield g.finish()

    g = Builder("decode_refusals/size-past-64-bits", max_elems=2**32)
    wide = g.op("take", g.input((1, 1, 1), INT8), indices=[0] * 4096)
    g.unchecked("pad_rep", wide, multiple=2**26)  # 2^64 elements, which would wrap to none
    g.decode(row([0]), refused="too_large op:1")
    yield g.finish()

    g = Builder("decode_refusals/initial-state-past-the-cap")
    x = g.input((1, 1, 1), INT8)
    g.input((1, 1, 1), INT8, {"next": x.name, "like": x.name, "scale": [2**16, 1]})
    g.decode(row([0]), refused="too_large input:1")
    yield g.finish(x)


def shape_rules() -> Iterator[Vector]:
    """The sides that each operand gets, in a graph that is sound for others."""
    weights = {"channels": 1, "kernel": [2, 2], "weights": [1] * 8}
    cases: list[tuple[str, list[tuple[int, int]], dict[str, Any]]] = [
        ("conv", [(3, 3)], weights | {"dilation": [1, 3]}),
        ("conv_transpose", [(2, 2)], weights | {"pad": [1, 0, 2, 0]}),
        ("fully_connected", [(1, 1), (2, 1)], {"channels": 2}),
        ("fully_connected", [(1, 1), (1, 2), (1, 2)], {"channels": 2}),
        ("apply", [(1, 1), (2, 2)], {}),
        ("mul", [(2, 3), (3, 2)], {}),
        ("concat", [(1, 2), (1, 2), (1, 1)], {}),
        ("max_pool", [(2, 3)], {"kernel": [3, 3]}),
        ("pad", [(3, 2)], {"pad": [0, 0, 0, 2], "mode": "reflect"}),
        ("crop", [(3, 3)], {"y": 0, "x": 2, "h": 3, "w": 2}),
        ("crop_to", [(2, 2), (1, 3)], {}),
        ("pixel_unshuffle", [(3, 4)], {"factor": 3}),
        ("subpos_merge", [(1, 1)] * 3 + [(1, 2)], {}),
        ("warp", [(2, 2), (2, 1)], {}),
    ]
    for kind, sides, fields in cases:
        g = Builder(f"decode_refusals/shape-rule-of-{kind}-with-{len(sides)}")
        g.unchecked(kind, *(g.input((2, *each), INT8) for each in sides), **fields)
        g.decode(*g.arguments(), refused="geometry_mismatch op:0")
        yield g.finish()

    g = Builder("decode_refusals/shape-rules-of-subpos_split-and-gram", declare_sides=True)
    a, b = g.input((1, 2, 4), INT8), g.input((1, 1, 2), INT8)
    g.op("gram", g.results("subpos_split", a)[0], b)
    g.decode(*g.arguments((2, 3)), refused="geometry_mismatch op:0")
    g.decode(*g.arguments((2, 2)), refused="geometry_mismatch op:1")
    g.feed()
    yield g.finish()


FAMILIES = [arguments, caps, shape_rules]
