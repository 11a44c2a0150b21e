"""The packed spelling of a graph (SPEC §2), and the integer tensors that go in it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import error
from ._tensors import Array, as_array

_TYPES = [np.dtype(code) for code in ("<u1", "<i1", "<u2", "<i2", "<u4", "<i4", "<i8")]


def integers(tensor: Any, what: str, rank: int | None = None) -> Array:
    """A copy in the narrowest type. Past 64 bits it holds objects, for the loader to refuse."""
    array = as_array(tensor, what)
    if array.dtype.kind == "f" and isinstance(tensor, list | tuple):
        array = np.array(tensor, object)  # NumPy makes floats of [-1, 2**63], and of [].
    if array.dtype.kind not in "iu" and not (
        array.dtype == object and all(isinstance(v, int | np.integer) for v in array.flat)
    ):
        raise error("usage", f"{what} must hold integers; round real values first")
    if rank is not None and array.ndim != rank:
        raise error("usage", f"{what} has the shape {array.shape}, and needs {rank} dimensions")
    lo, hi = (int(array.min()), int(array.max())) if array.size else (0, 0)
    fitting = (kind for kind in _TYPES if np.iinfo(kind).min <= lo and hi <= np.iinfo(kind).max)
    return array.astype(next(fitting, np.dtype(object)))


def pack(document: bytes, tensors: Sequence[Array]) -> bytes:
    """A safetensors file in which each tensor is named by its number."""
    header: dict[str, Any] = {"__metadata__": {"waiops": document.decode()}}
    # The widest go first, so that all are aligned with no gaps between them.
    order = sorted(range(len(tensors)), key=lambda number: -tensors[number].itemsize)
    offset = 0
    for number in order:
        tensor = tensors[number]
        header[str(number)] = {
            "dtype": f"{tensor.dtype.kind.upper()}{tensor.itemsize * 8}",
            "shape": tensor.shape,
            "data_offsets": [offset, offset + tensor.nbytes],
        }
        offset += tensor.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    body = (tensors[number].tobytes() for number in order)
    return b"".join([len(text).to_bytes(8, "little"), text, *body])
