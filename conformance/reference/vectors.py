"""Conformance vectors (SPEC §7): what the reference expects of a graph and its decodes."""

import json
from collections.abc import Iterator
from typing import Any

from .decode import Sequence
from .graph import load
from .refusal import Refusal
from .tensor import Shape, Tensor

Vector = dict[str, Any]


def tensor_from_json(raw: dict[str, Any]) -> Tensor:
    return Tensor(Shape(*map(int, raw["shape"])), list(map(int, raw["data"])))


def tensor_to_json(tensor: Tensor) -> dict[str, Any]:
    return {"shape": list(tensor.shape), "data": tensor.data}


def graph_file(vector: Vector) -> bytes:
    graph = vector["graph"]
    return bytes.fromhex(graph) if isinstance(graph, str) else json.dumps(graph).encode()


def outcome(sequence: Sequence, decode: dict[str, Any]) -> dict[str, Any]:
    inputs = list(map(tensor_from_json, decode["inputs"]))
    try:
        outputs = sequence.decode(inputs, list(map(int, decode.get("scalars", []))))
    except Refusal as refusal:
        return {"refuse": refusal.code, "site": refusal.site}
    return {"outputs": list(map(tensor_to_json, outputs))}


def complete(vector: Vector) -> Vector:
    """The vector with every expectation computed from its graph and its decodes' arguments."""
    given = {"id": vector["id"], "graph": vector["graph"]}
    try:
        graph = load(graph_file(vector))
    except Refusal as refusal:
        return given | {"load": refusal.code, "decodes": []}
    sequence = Sequence(graph)
    return given | {
        "load": "ok",
        "profile": graph.profile,
        "bounds": [[[i.lo, i.hi] for i in graph.bounds[name]] for name in graph.outputs],
        "decodes": [d | {"expect": outcome(sequence, d)} for d in vector.get("decodes", [])],
    }


def differences(stated: Any, found: Any, path: str = "") -> Iterator[str]:
    """Where `found` is not as stated. Only keys that are stated count."""
    if stated == found:
        return
    if isinstance(stated, dict) and isinstance(found, dict):
        for key, value in stated.items():
            yield from differences(value, found.get(key), f"{path}.{key}")
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for index, value in enumerate(stated):
            yield from differences(value, found[index], f"{path}[{index}]")
    elif str(stated) != str(found):  # an integer may be spelt as a string
        yield f"{path}: stated {stated!s:.60}, found {found!s:.60}"
