"""Writes graph files, text and packed (SPEC §2), and lines of vector files (SPEC §7)."""

import json
import struct
from typing import Any

from reference.container import INTEGER_TYPES

PACKABLE = ("weights", "bias", "data", "values", "thresholds")


def portable(value: Any) -> Any:
    """Integers beyond ±2^53 become strings."""
    if isinstance(value, int):
        return value if abs(value) <= 2**53 else str(value)
    if isinstance(value, dict):
        return {key: portable(item) for key, item in value.items()}
    return list(map(portable, value)) if isinstance(value, list | tuple) else value


def text(value: Any) -> str:
    return json.dumps(portable(value), separators=(",", ":"))


def container(header: dict[str, Any], body: bytes) -> bytes:
    encoded = text(header).encode()
    return struct.pack("<Q", len(encoded)) + encoded + body


def narrowest(values: list[int]) -> tuple[str, bytes]:
    for dtype, code in INTEGER_TYPES.items():
        try:
            return dtype, struct.pack(f"<{len(values)}{code}", *values)
        except struct.error:
            continue
    raise ValueError("a constant passes 64 bits")


def packed_parts(graph: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    """The header and the body of the packed spelling."""
    header, body, ops = {}, b"", []
    for k, op in enumerate(graph["ops"]):
        references = {key: {"tensor": f"{k}.{key}"} for key in PACKABLE if key in op}
        for key, reference in references.items():
            dtype, data = narrowest(op[key])
            offsets = [len(body), len(body) + len(data)]
            entry = {"dtype": dtype, "shape": [len(op[key])], "data_offsets": offsets}
            header[reference["tensor"]] = entry
            body += data
        ops.append(op | references)
    return {"__metadata__": {"waiops": text(graph | {"ops": ops})}} | header, body


def packed(graph: dict[str, Any]) -> bytes:
    return container(*packed_parts(graph))
