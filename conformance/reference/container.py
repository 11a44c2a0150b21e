"""Step 1 of loading: the text and packed spellings of a graph file (SPEC §2, §5)."""

import codecs
import json
import math
import re
import struct
from itertools import pairwise
from typing import Any

from .refusal import Refusal, require

#: The integer types of a packed file, as `struct` spells them, narrowest first.
INTEGER_TYPES = {"I8": "b", "U8": "B", "I16": "h", "U16": "H", "I32": "i", "U32": "I", "I64": "q"}
OTHER_TYPE_BYTES = {
    **dict.fromkeys(["BOOL", "F8_E4M3", "F8_E5M2"], 1),
    **dict.fromkeys(["F16", "BF16"], 2),
    "F32": 4,
    **dict.fromkeys(["F64", "U64"], 8),
}

Stored = dict[str, list[int]]


def read_file(file: bytes) -> tuple[Any, Stored]:
    """The graph's JSON, and the integer tensors stored beside it."""
    require(len(file) <= 2**31, "too_large", "the file passes 2 GiB")
    if len(file) >= 8 and file[4:8] == bytes(4):
        return read_packed(file)
    return parse(file.removeprefix(codecs.BOM_UTF8)), {}


def read_packed(file: bytes) -> tuple[Any, Stored]:
    start = 8 + int.from_bytes(file[:8], "little")
    require(start <= len(file), "malformed", "the header runs past the end")
    header, body = parse(file[8:start]), file[start:]
    metadata = header.pop("__metadata__", None) if isinstance(header, dict) else None
    if not isinstance(metadata, dict) or not isinstance(metadata.get("waiops"), str):
        raise Refusal("malformed", "no waiops entry")
    graph = parse(metadata["waiops"].encode())

    stored: Stored = {}
    spans = []
    for name, entry in header.items():
        match entry:
            case {"dtype": str(dtype), "shape": list(shape), "data_offsets": [begin, end]}:
                counts = all(type(n) is int and n >= 0 for n in (*shape, begin, end))
                require(counts and begin <= end <= len(body), "malformed", f"{name} is misplaced")
            case _:
                raise Refusal("malformed", f"{name} does not describe a tensor")
        code, count = INTEGER_TYPES.get(dtype), math.prod(shape)
        width = struct.calcsize(f"<{code}") if code else OTHER_TYPE_BYTES.get(dtype)
        sized = width is None or end - begin == count * width
        require(sized, "malformed", f"{name} has a size unlike its shape")
        if code:
            stored[name] = list(struct.unpack(f"<{count}{code}", body[begin:end]))
        if begin < end:
            spans.append((begin, end))
    require(all(a[1] <= b[0] for a, b in pairwise(sorted(spans))), "malformed", "tensors overlap")
    return graph, stored


def parse(text: bytes) -> Any:
    require(nesting(text) <= 32, "too_large", "more than 32 levels of nesting")
    try:
        value = json.loads(
            text.decode(), object_pairs_hook=unique_keys, parse_int=integer, parse_constant=reject
        )
        json.dumps(value, ensure_ascii=False).encode()  # an escape can spell half a surrogate pair
    except ValueError as error:
        raise Refusal("malformed", str(error)) from error
    return value


def nesting(text: bytes) -> int:
    """Counted apart from parsing, because it is refused before any fault of syntax."""
    level = deepest = 0
    for token in re.findall(rb'"(?:[^"\\]|\\.)*"?|[][{}]', text, re.DOTALL):
        level += (token in (b"[", b"{")) - (token in (b"]", b"}"))
        deepest = max(deepest, level)
    return deepest


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "malformed", "a repeated key")
    return dict(pairs)


def integer(digits: str) -> int:
    """Python will not convert thousands of digits, and any number that long is out of range."""
    magnitude = int(digits.lstrip("-0")[:30] or "0")
    return -magnitude if digits.startswith("-") else magnitude


def reject(word: str) -> None:
    raise ValueError(f"{word} is not JSON")
