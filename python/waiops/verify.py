"""The TOSA compliance verifier, over NumPy arrays. docs/verify.md has the rules."""

import ctypes
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _json
from ._verify_rules import config_for

__all__ = ["Verdict", "VerifyError", "config_for", "verify_data"]

# From waiops_verify.h.
_BF16, _INT4 = 0, 7
_TYPES = {"b1": 1, "f2": 2, "f4": 3, "i2": 4, "i4": 5, "i8": 6, "i1": 8, "f8": 99, "V2": _BF16}
_COMPLIANT, _ERROR = 0, 2


class VerifyError(ValueError):
    """The arrays or the config cannot be used, so nothing was judged."""


@dataclass(frozen=True)
class Verdict:
    """True if the result complies. If not, `message` says where and by how much it errs."""

    compliant: bool
    message: str

    def __bool__(self) -> bool:
        return self.compliant


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_int32)),
        ("num_dims", ctypes.c_int32),
        ("data_type", ctypes.c_int),
        ("data", ctypes.POINTER(ctypes.c_uint8)),
        ("size", ctypes.c_size_t),
    ]


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libwaiops_verify.so"))
    text = ctypes.c_char_p
    function = library.waiops_verify_data
    function.argtypes = [ctypes.POINTER(_Tensor)] * 3 + [text, text, ctypes.c_size_t]
    function.restype = ctypes.c_int
    return library


def _type_of(dtype: np.dtype[Any], configured: object, role: str) -> int:
    """NumPy has no INT4 or BF16, so the config tells what an int8 or a uint16 array holds."""
    stored = dtype.str[1:]
    if (stored, configured) == ("i1", "INT4"):
        return _INT4
    if (stored, configured) == ("u2", "BF16"):
        return _BF16
    if stored not in _TYPES or dtype.names:
        raise VerifyError(
            f"the {role} tensor's type is {dtype}; it must be bool, a signed integer, float16, "
            "float32, float64 or bfloat16, or uint16 for the bits of BF16"
        )
    return _TYPES[stored]


def _tensor(values: ArrayLike | None, role: str, name: str, configured: object) -> _Tensor | None:
    if values is None:
        return None
    array = np.asarray(values)
    data_type = _type_of(array.dtype, configured, role)
    if max(array.shape, default=0) >= 2**31:
        raise VerifyError(f"the {role} tensor's shape is {array.shape}; sizes must be below 2**31")
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    array = np.asarray(array, dtype=native, order="C")
    shape = (ctypes.c_int32 * array.ndim)(*array.shape)
    data = array.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
    tensor = _Tensor(name.encode(), shape, array.ndim, data_type, data, array.nbytes)
    tensor.owner = array  # It may be a copy, which must last as long as the pointer.
    return tensor


def _text_of(config: Mapping[str, Any] | str) -> str:
    try:
        return config if isinstance(config, str) else json.dumps(config, default=_json.plain)
    except (TypeError, ValueError) as cause:
        raise VerifyError(f"bad config: {cause}") from cause


def _configured_types(text: str) -> dict[str, object] | None:
    """By tensor. The library explains what is wrong with a config for which this gives None."""
    try:
        tensors = json.loads(text.removeprefix("\ufeff"))["tensors"]
        return {name: entry["data_type"] for name, entry in tensors.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def verify_data(
    ref: ArrayLike,
    imp: ArrayLike,
    config: Mapping[str, Any] | str,
    *,
    bound: ArrayLike | None = None,
    name: str | None = None,
) -> Verdict:
    """Holds an implementation's result `imp` to the reference `ref`.

    `config` is a mapping or its JSON, and `name` picks its entry if it has several. `bound` is the
    operator's result on absolute values, which DOT_PRODUCT needs. Arrays may have any strides and
    byte order. BF16 is ml_dtypes' bfloat16, or its bits as uint16.

    Raises VerifyError if nothing could be judged. Other threads run during the check.
    """
    text = _text_of(config)
    types = _configured_types(text) or {}
    if name is None:
        if len(types) > 1:
            raise VerifyError(f"the config has the tensors {list(types)}; give name=")
        name = next(iter(types), "")
    if "\0" in name or "\0" in text:
        raise VerifyError("neither the name nor the config may hold a NUL character")

    roles = {"reference": ref, "bound": bound, "implementation": imp}
    # With no entry to go by, uint16 gets through, so that the config's fault is the one reported.
    configured = types.get(name, "BF16")
    tensors = [_tensor(values, role, name, configured) for role, values in roles.items()]
    buffer = ctypes.create_string_buffer(2048)
    status = _library().waiops_verify_data(*tensors, text.encode(), buffer, len(buffer))
    message = buffer.value.decode(errors="replace")
    if status == _ERROR:
        raise VerifyError(message)
    return Verdict(status == _COMPLIANT, message)
