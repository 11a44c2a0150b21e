"""Callers' tensors as NumPy arrays, and the passage between real values and integers."""

import hashlib
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _runtime
from ._errors import ClampWarning, callers_level, error, printable

Array: TypeAlias = NDArray[Any]


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


TensorLike: TypeAlias = ArrayLike | SupportsDLPack

_EXACT_IN_DOUBLE = 2**52


def as_array(tensor: Any, what: str) -> Array:
    """Shares the tensor's memory wherever NumPy has its type."""
    if isinstance(tensor, np.ndarray):
        array = tensor
    elif hasattr(tensor, "__dlpack__"):
        array = _from_dlpack(tensor, what)
    else:
        try:
            array = np.asarray(tensor)
        except ValueError as cause:
            raise error("usage", f"{what} is not a tensor: {cause}") from cause
    # The ml_dtypes package adds bfloat16 and others, which NumPy does not count as reals.
    is_added_real = array.dtype.kind == "V" and "float" in array.dtype.name
    return array.astype(np.float32) if is_added_real else array


def _from_dlpack(tensor: Any, what: str) -> Array:
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        if (halves := _runtime.bfloat16_bits(tensor)) is not None:
            return (halves.astype(np.uint32) << 16).view(np.float32)
        message = f"{what} must be a tensor of integers or reals in the CPU's memory: {cause}"
        raise error("usage", message) from cause


def digest(outputs: TensorLike | Iterable[TensorLike]) -> str:
    """The digest (SPEC §6) of what one decode returned: a (C, H, W) tensor, or several."""
    several: Any = outputs if isinstance(outputs, tuple | list) else [outputs]
    sha = hashlib.sha256()
    for output in several:
        array = as_array(output, "an output")
        if array.ndim != 3 or array.dtype.kind not in "iu":
            found = f"{array.dtype} of shape {array.shape}"
            raise error("usage", f"a digest is of (C, H, W) integers, and not of {found}")
        sha.update(np.array(array.shape, "<i8").data)
        for plane in array:
            sha.update(np.ascontiguousarray(plane, "<i8").data)
    return sha.hexdigest()


@dataclass(frozen=True)
class TensorInfo:
    """An input, a state or an output. If it has a scale, `q` stands for `(q - zero) * scale`."""

    name: str
    channels: int
    lo: int
    hi: int
    dtype: np.dtype[Any]
    """The narrowest type that holds `lo` and `hi`."""
    max_size: tuple[int, int] | None = None
    scale: float | None = None
    zero: int = 0

    def quantise(self, reals: TensorLike) -> Array:
        """`reals / scale` in double precision, ties to even, plus `zero`. Values out of range are
        clamped, with a ClampWarning."""
        scale = self._require_scale()
        with np.errstate(over="ignore"):
            steps = np.rint(np.divide(as_array(reals, f"'{self.name}'"), scale, dtype=np.float64))
        if np.isnan(steps).any():
            raise error("usage", f"'{self.name}' holds a NaN, which has no quantised value")
        if not self._is_exact_in_double():
            steps = np.frompyfunc(int, 1, 1)(steps.clip(-(2.0**65), 2.0**65))
        exact = np.asarray(steps + self.zero, getattr(steps, "dtype", object))
        held = np.asarray(exact.clip(self.lo, self.hi), exact.dtype)
        if count := np.count_nonzero(held != exact):
            least, most = ((end - self.zero) * scale for end in (self.lo, self.hi))
            message = f"{count} of the values of '{self.name}' were clamped to {least:g}..{most:g}"
            warnings.warn(printable(message), ClampWarning, stacklevel=callers_level())
        return held.astype(self.dtype)

    def dequantise(self, integers: TensorLike) -> NDArray[np.float32]:
        """The real values, formed in double precision."""
        scale = self._require_scale()
        wide = np.float64 if self._is_exact_in_double() else object
        steps = as_array(integers, f"'{self.name}'").astype(wide) - self.zero
        return np.asarray(steps * scale).astype(np.float32)

    def _is_exact_in_double(self) -> bool:
        return max(abs(self.lo), abs(self.hi), abs(self.zero)) <= _EXACT_IN_DOUBLE

    def _require_scale(self) -> float:
        if self.scale is None or not 0 < self.scale < math.inf:
            message = f"'{self.name}' holds only integers: the graph's meta.io gives it no scale"
            raise error("usage", message)
        return self.scale


@dataclass(frozen=True)
class ScalarInfo:
    name: str
    lo: int
    hi: int
