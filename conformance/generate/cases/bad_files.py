"""Files that are refused: every step of SPEC §5, and which of two faults wins.

A vector records only the code, so each test of order pairs two faults whose codes differ.
"""

import codecs
from collections.abc import Iterator
from typing import Any

from reference.arithmetic import INT64
from reference.vectors import Vector

from ..builder import confirmed, row
from ..spelling import container, packed_parts, portable, text

Json = dict[str, Any]

X = {"name": "x", "channels": 2, "lo": -128, "hi": 127}
SIZED = X | {"max_h": 4, "max_w": 4}
CONV = {"channels": 1, "kernel": [1, 1], "weights": [3, -4]}


def op(kind: str, operands: str = "x", out: str = "y", /, **fields: Any) -> Json:
    """Tensors are named by single letters."""
    return {"op": kind, "in": list(operands), "out": list(out)} | fields


def conv(**fields: Any) -> Json:
    return op("conv", **CONV | fields)


def graph(*ops: Any, **keys: Any) -> Json:
    return {"format": "waiops/1", "inputs": [X], "ops": list(ops), "outputs": ["x"]} | keys


def with_input(**keys: Any) -> Json:
    return graph(inputs=[X | keys])


def with_state(*ops: Json, **keys: Any) -> Json:
    return graph(*ops, inputs=[X, X | {"name": "s", "state": {"next": "x", "like": "x"} | keys}])


def without(entry: Json, key: str) -> Json:
    return {name: value for name, value in entry.items() if name != key}


def nested(levels: int) -> Json:
    """A `meta` that brings the file to that many levels."""
    value: list[Any] = []
    for _ in range(levels - 3):
        value = [value]
    return {"a": value}


def edited(old: bytes, new: bytes, document: Json | None = None) -> bytes:
    file = text(document or graph(meta={"a": 1})).encode()
    assert old in file
    return file.replace(old, new, 1)


def vectors(step: str, verdict: str, files: dict[str, Json | bytes]) -> Iterator[Vector]:
    for name, file in files.items():
        spelt = file.hex() if isinstance(file, bytes) else portable(file)
        folder = "spellings" if verdict == "ok" else "load_refusals"
        decodes = [{"inputs": [row([-128, 127], channels=2)], "scalars": []}]
        yield confirmed(
            {"id": f"{folder}/{step}-{name}", "graph": spelt, "decodes": decodes}, verdict
        )


def syntax() -> Iterator[Vector]:
    yield from vectors(
        "1",
        "malformed",
        {
            "empty": b"",
            "cut-short": text(graph()).encode()[:-1],
            "text-after-the-end": text(graph()).encode() + b" 1",
            "trailing-comma": edited(b'"a":1', b'"a":1,'),
            "comment": edited(b'"a":1', b'"a":1/**/'),
            "nan": edited(b'"a":1', b'"a":NaN'),
            "leading-zero": edited(b"127", b"0127"),
            "invalid-utf8": edited(b'"a"', b'"\xff"'),
            "overlong-utf8": edited(b'"a"', b'"\xc0\xaf"'),
            "half-a-surrogate-pair": edited(b'"a"', b'"\\ud800"'),
            "control-character": edited(b'"a"', b'"\n"'),
            "two-byte-order-marks": codecs.BOM_UTF8 * 2 + text(graph()).encode(),
            "repeated-key": edited(b'"hi":127', b'"hi":127,"hi":127'),
            "repeated-key-in-meta": edited(b'"a":1', b'"a":1,"\\u0061":2'),
            "before-2": edited(b'"a":1', b'"a":1,"a":2', graph(format="waiops/2", meta={"a": 1})),
        },
    )
    yield from vectors(
        "1",
        "too_large",
        {
            "33-levels": text(graph(meta=nested(33))).encode(),
            "nesting-before-syntax": edited(b'"hi":127', b'"hi":127,,', graph(meta=nested(33))),
            "nesting-before-repeats": edited(b'"hi"', b'"lo":0,"hi"', graph(meta=nested(33))),
        },
    )
    yield from vectors(
        "text",
        "ok",
        {
            "32-levels": text(graph(meta=nested(32))).encode(),
            "brackets-in-a-string": graph(meta={"a": '\\"' + "[" * 40}),
            "byte-order-mark": codecs.BOM_UTF8 + text(graph()).encode(),
            "any-number-in-meta": edited(
                b'"a":1', b'"a":[1.5,-2e-3,123456789012345678901234567890]'
            ),
            "integers-as-strings": graph(conv(channels="1", weights=["-003", "-0"]), outputs=["y"]),
            "64-bit-numbers": edited(b"-128", str(INT64.lo).encode(), with_input(hi=INT64.hi)),
            "name-of-256-bytes": graph(inputs=[X | {"name": "é" * 128}], outputs=["é" * 128]),
            "awkward-names": graph(
                op("abs") | {"out": ['%0 "\\\n\0{}/']}, outputs=['%0 "\\\n\0{}/']
            ),
        },
    )


def packed_files() -> Iterator[Vector]:
    document = graph(conv(bias=[5]), outputs=["y"])
    header, body = packed_parts(document)

    def with_bias(**keys: Any) -> bytes:
        return container(header | {"0.bias": header["0.bias"] | keys}, body)

    def with_graph(changed: Json) -> bytes:
        return container(header | {"__metadata__": {"waiops": text(changed)}}, body)

    def with_bias_of(dtype: str, width: int) -> bytes:
        entry = {"dtype": dtype, "shape": [1, 1], "data_offsets": [2, 2 + width]}
        return container(header | {"0.bias": entry}, body[:2] + b"\xf1" * width)

    named = {"tensor": "0.weights"}
    yield from vectors(
        "1-packed",
        "malformed",
        {
            "only-a-length": bytes(8),
            "header-past-the-end": b"\xff\xff\xff\x7f" + container(header, body)[4:],
            "offsets-past-the-end": container(header, body[:-1]),
            "offsets-reversed": with_bias(data_offsets=[3, 2]),
            "size-unlike-its-shape": with_bias(shape=[2]),
            "shape-that-wraps": with_bias(shape=[274177, 67280421310721]),  # 2^64 + 1
            "overlap": with_bias(data_offsets=[1, 2]),
            "no-graph": container(without(header, "__metadata__"), body),
            "graph-is-no-string": container(header | {"__metadata__": {"waiops": document}}, body),
        },
    )
    yield from vectors("1-packed", "too_large", {"33-levels": with_graph(graph(meta=nested(33)))})
    yield from vectors(
        "3-packed",
        "malformed",
        {
            "absent-tensor": with_graph(graph(conv(weights={"tensor": "w"}))),
            "tensor-named-twice": with_graph(
                graph(conv(weights=named), op("bucketize", "x", "z", thresholds=named))
            ),
            "tensor-of-floats": with_bias_of("F32", 4),
            "tensor-of-u64": with_bias_of("U64", 8),
            "field-that-cannot-be-packed": with_graph(graph(op("rescale", mul=named))),
        },
    )
    yield from vectors(
        "4-packed",
        "field_range",
        {
            "falling-thresholds": with_graph(graph(op("bucketize", thresholds=named))),
        },
    )
    extra = {"dtype": "F32", "shape": [], "data_offsets": [3, 7]}
    yield from vectors(
        "packed",
        "ok",
        {
            "other-tensors-are-ignored": container(header | {"scale": extra}, body + bytes(4)),
            "32-levels": with_graph(graph(meta=nested(32))),
            **{
                t: with_bias_of(t, int(t[1:]) // 8)
                for t in ("U8", "I16", "U16", "I32", "U32", "I64")
            },
        },
    )


def keys_and_types() -> Iterator[Vector]:
    yield from vectors(
        "2",
        "malformed",
        {
            "no-object": b"[]",
            "no-format": without(graph(op("gelu")), "format"),
            "format-is-a-number": graph(format=1),
        },
    )
    yield from vectors(
        "2",
        "unsupported",
        {
            "later-format": graph(format="waiops/2"),
            "before-3": {"format": "waiops/2", "layers": []},
        },
    )
    yield from vectors(
        "3",
        "unsupported",
        {
            "unknown-operator": graph(op("gelu")),
            "operators-before-keys": graph(conv(colour=1), op("gelu"), extra=1),
            "operators-before-4": graph(op("gelu"), max_elems=0),
        },
    )
    yield from vectors(
        "3",
        "malformed",
        {
            "unknown-key": graph(extra=1),
            "unknown-key-in-an-input": with_input(scale=1),
            "unknown-key-in-a-state": with_state(lo=0),
            "field-of-another-operator": graph(conv(output_pad=[0, 0])),
            "no-ops": without(graph(), "ops"),
            "no-weights": graph(without(conv(), "weights")),
            "no-op": graph(without(conv(), "op")),
            "no-in": graph(without(op("constant", shape=[1, 1, 1], data=[1]), "in")),
            "operator-is-a-string": graph("abs"),
            "meta-is-a-list": graph(meta=[]),
            "null-for-an-optional-field": graph(conv(bias=None)),
            "fraction": edited(b"127", b"127.0"),
            "exponent": edited(b"127", b"1e2"),
            "boolean-for-an-integer": with_input(channels=True),
            "integer-for-a-boolean": graph(op("pad_same", kernel=[1, 1], lower=1)),
            "integer-for-a-list": graph(op("rescale", shift=4)),
            "integer-for-a-word": graph(op("rescale", round=0)),
            "string-with-a-plus": with_input(hi="+127"),
            "empty-string-for-an-integer": with_input(hi=""),
            "tensor-in-a-text-file": graph(conv(weights={"tensor": "w"})),
            "before-4": graph(conv(channels=0), op("abs", "x", "z", extra=1)),
        },
    )


def ranges() -> Iterator[Vector]:
    yield from vectors(
        "4",
        "field_range",
        {
            "number-past-64-bits": edited(b"127", str(2**63).encode()),
            "number-far-past-64-bits": edited(b"-128", b"-" + b"9" * 400),
            "string-past-64-bits": with_input(lo=-(2**63) - 1),
            "max-elems-0": graph(max_elems=0),
            "max-elems-past-2^32": graph(max_elems=2**32 + 1),
            "no-inputs": graph(inputs=[]),
            "no-outputs": graph(outputs=[]),
            "empty-name": with_input(name=""),
            "name-of-257-bytes": with_input(name="é" * 128 + "x"),
            "65537-channels": with_input(channels=65537),
            "lo-above-hi": with_input(lo=128),
            "scalar-lo-above-hi": graph(scalars=[{"name": "s", "lo": 1, "hi": 0}]),
            "side-past-2^26": with_input(max_h=2**26 + 1, max_w=1),
            "state-scale-past-2^16": with_state(scale=[1, 2**16 + 1]),
            "kernel-1025": graph(conv(kernel=[1, 1025])),
            "kernel-of-three": graph(conv(kernel=[1, 1, 1])),
            "stride-0": graph(conv(stride=[0, 1])),
            "negative-pad": graph(conv(pad=[0, 0, 0, -1])),
            "output-pad-at-stride": graph(
                op("conv_transpose", **CONV, stride=[2, 2], output_pad=[1, 2])
            ),
            "shift-63": graph(op("rescale", shift=[63])),
            "unknown-rounding": graph(op("rescale", round="up")),
            "double-outside-rescale": graph(op("leaky", mul=[1], round="double")),
            "clamp-lo-above-hi": graph(op("clamp", lo=1, hi=0)),
            "no-thresholds": graph(op("bucketize", thresholds=[])),
            "table-frac-15": graph(op("table", origin=0, values=[1], frac=15)),
            "bits-31": graph(op("l2norm", bits=31)),
            "softmax-starts-at-0": graph(op("softmax", bits=1, values=[0, 1])),
            "softmax-negative": graph(op("softmax", bits=1, values=[1, -1])),
            "argmax-over-positions": graph(op("reduce", kind="argmax", over="positions")),
            "index-65536": graph(op("take", indices=[65536])),
            "pool-pad-at-kernel": graph(op("max_pool", kernel=[3, 2], pad=[0, 2, 0, 0])),
            "crop-of-no-rows": graph(op("crop", y=0, x=0, h=0, w=1)),
            "factor-257": graph(op("pixel_unshuffle", factor=257)),
            "warp-frac-9": graph(op("warp", "xx", frac=9)),
            "constant-of-65537-channels": graph(op("constant", "", shape=[65537, 1, 1], data=[1])),
            "before-6": graph(op("abs", "u"), op("rescale", "x", "z", shift=[-1])),
        },
    )
    yield from vectors("5", "too_large", {"65537-outputs-before-6": graph(outputs=["u"] * 65537)})


def graph_rules() -> Iterator[Vector]:
    one = op("take", "x", "o", indices=[0])
    scalar = {"name": "s", "lo": 0, "hi": 1}
    full = X | {"channels": 65536}
    copies = [op("abs") | {"out": [str(k)]} for k in range(256)]
    yield from vectors(
        "6",
        "model_mismatch",
        {
            "undefined-operand": graph(op("abs", "u")),
            "operand-defined-later": graph(op("abs", "z"), op("abs", "x", "z")),
            "undefined-output": graph(outputs=["u"]),
            "input-defined-twice": graph(inputs=[X, X]),
            "result-named-as-an-input": graph(op("abs", "x", "x")),
            "scalar-defined-twice": graph(scalars=[scalar, scalar]),
            "tensor-for-a-scalar": graph(op("crop", y={"scalar": "x"}, x=0, h=1, w=1)),
            "too-few-operands": graph(op("add")),
            "concat-of-nothing": graph(op("concat", "")),
            "too-few-results": graph(op("subpos_split", "x", "abc")),
            "other-channels": graph(one, op("add", "xo")),
            "count-of-weights": graph(conv(weights=[1, 2, 3])),
            "count-of-biases": graph(conv(bias=[1, 2])),
            "groups-do-not-divide": graph(conv(channels=3, groups=3)),
            "list-of-three-for-two-channels": graph(op("rescale", mul=[1, 2, 3])),
            "index-past-the-channels": graph(op("take", indices=[2])),
            "shuffle-of-two-channels": graph(op("pixel_shuffle", factor=2)),
            "flow-of-one-channel": graph(one, op("warp", "xo")),
            "expand-of-two-channels-to-one": graph(one, op("expand", "xo")),
            "weights-of-other-channels": graph(op("fully_connected", "xx", channels=3)),
            "too-few-rows": graph(
                op("constant", "", shape=[1, 1, 1], data=[1], row="s"), scalars=[scalar]
            ),
            "rows-of-every-integer": graph(
                op("constant", "", shape=[1, 1, 1], data=[], row="s"),
                scalars=[scalar | {"lo": INT64.lo, "hi": INT64.hi}],
            ),
            "result-past-65536-channels": graph(op("concat", "xx"), inputs=[full]),
            "height-without-width": with_input(max_h=4),
            "sides-for-one-input-of-two": graph(inputs=[SIZED, X | {"name": "z"}]),
            "state-like-itself": with_state(like="s"),
            "state-before-its-like": graph(inputs=with_state()["inputs"][::-1]),
            "state-next-undefined": with_state(next="u"),
            "state-next-of-other-channels": with_state(one, next="o"),
            "rules-before-caps": graph(*copies, inputs=[full], outputs=["u"]),
            "before-7": graph(op("abs", "u"), inputs=[SIZED], max_elems=1),
            "before-8": graph(op("isqrt"), outputs=["u"]),
        },
    )
    yield from vectors(
        "6",
        "too_large",
        {
            "channels-past-2^24": graph(*copies, inputs=[full]),
            "fully-connected-past-2^30": graph(
                op("fully_connected", "xx", channels=65536), inputs=[full]
            ),
            "apply-past-2^30-before-7": graph(
                op("apply", "xx", groups=2), op("mean", "x", "z"), inputs=[full]
            ),
        },
    )


def plan_and_bounds() -> Iterator[Vector]:
    crop = op("crop", y=4, x=0, h={"scalar": "s"}, w=1)
    huge = op("rescale", "x", "h", mul=[2**57])
    yield from vectors(
        "7",
        "model_mismatch",
        {
            "gram-without-sides": graph(op("gram", "xx")),
            "l2norm-without-sides": graph(op("l2norm", bits=1)),
            "softmax-without-sides": graph(op("softmax", bits=1, values=[1])),
            "reduce-without-sides": graph(op("reduce", kind="max", over="positions")),
            "shape-rule": graph(op("pixel_unshuffle", factor=3), inputs=[SIZED]),
            "no-room-for-a-scalar-length": graph(
                crop, inputs=[SIZED], scalars=[{"name": "s", "lo": 1, "hi": 9}]
            ),
            "before-8": graph(op("isqrt"), op("mean", "x", "z")),
        },
    )
    yield from vectors(
        "7",
        "too_large",
        {
            "input-past-max-elems": graph(inputs=[SIZED], max_elems=31),
            "result-past-max-elems": graph(op("concat", "xx"), inputs=[SIZED], max_elems=63),
            "input-past-64-bits": with_input(channels=4096, max_h=2**26, max_w=2**26),
            "operators-in-order": graph(
                op("pad_rep", multiple=2**20),
                op("pixel_unshuffle", "x", "z", factor=3),
                inputs=[SIZED],
            ),
        },
    )
    yield from vectors("plan", "ok", {"at-max-elems": graph(inputs=[SIZED], max_elems=32)})
    yield from vectors(
        "8",
        "unproven",
        {
            "need-before-a-later-overflow": graph(op("isqrt"), huge),
            "state-init-out-of-range": with_state(init=128),
            "state-next-out-of-range": with_state(op("abs"), next="y"),
        },
    )
    yield from vectors(
        "8",
        "overflow",
        {
            "before-a-later-need": graph(huge, op("isqrt")),
            "before-state": with_state(huge, init=128),
            "bounds-past-128-bits": graph(
                conv(weights=[INT64.lo] * 8, kernel=[2, 2]), inputs=[X | {"lo": INT64.lo, "hi": 0}]
            ),
        },
    )


FAMILIES = [syntax, packed_files, keys_and_types, ranges, graph_rules, plan_and_bounds]
