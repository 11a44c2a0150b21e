"""A call's arguments, in the order and the form that the runtime takes them."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._bundle import Bundle
from ._errors import Error, error
from ._tensors import Array, ScalarInfo, TensorInfo, as_array


def arrange(
    bundle: Bundle, inputs: Sequence[Any], scalars: Any, named: Mapping[str, Any]
) -> tuple[Sequence[Any], list[int]]:
    """The inputs and the scalars, each in the graph's order. Their counts are not yet checked."""
    scalars_by_name = dict(scalars) if isinstance(scalars, Mapping) else {}
    if scalars is None or isinstance(scalars, Mapping):
        scalars = []
    scalars = list(scalars) if isinstance(scalars, Iterable) else [scalars]
    if named:
        open_inputs = {info.name for info in bundle.inputs[len(inputs) :]}
        by_name = {name: value for name, value in named.items() if name in open_inputs}
        for name in named.keys() - by_name.keys():
            if name in scalars_by_name:
                raise error("usage", f"'{name}' is given twice")
            scalars_by_name[name] = named[name]
        inputs = _fill("input", bundle.inputs, inputs, by_name)
    if scalars_by_name:
        open_scalars = [info.name for info in bundle.scalars[len(scalars) :]]
        for name in sorted(scalars_by_name.keys() - open_scalars):
            known = ", ".join(info.name for info in bundle.inputs + bundle.scalars)
            raise error("usage", f"'{name}' is unknown or given twice; the graph takes {known}")
        scalars = _fill("scalar", bundle.scalars, scalars, scalars_by_name)
    return inputs, [_scalar(number, value) for number, value in enumerate(scalars)]


def miscount(kind: str, given: int, wanted: int) -> Error:
    """The refusal of SPEC §6."""
    message = f"the count of {kind}s is {given}, and the graph takes {wanted}"
    return error("model_mismatch", message, f"{kind}:{given}")


def explained(refusal: Error, inputs: Sequence[Any], declared: Sequence[TensorInfo]) -> Error:
    """With the likely cause, if it is about an input's channels."""
    for array, info in zip(inputs, declared, strict=True):
        found = f"has {array.shape[0]} channels, and the graph takes {info.channels}"
        if refusal.message.endswith(found):
            cause = _cause_of_channels(array.shape, info.channels)
            if cause:
                return error(refusal.code, f"{refusal.message}; the array {cause}", refusal.site)
            break
    return refusal


def _cause_of_channels(shape: Sequence[int], wanted: int) -> str:
    """As `waiops run` judges a file, with Python in place of its flags."""
    found, _, last = shape
    if found == wanted:
        return ""
    causes = []
    takes_colours = wanted in (1, 3)
    if last == wanted or (takes_colours and 1 <= last <= 4 < found):
        causes.append("looks like (H, W, C); give np.moveaxis(x, -1, -3)")
        found = last
    if takes_colours and found in (2, 4):
        causes.append("may end in alpha; leave out its last channel")
        found -= 1
    if (found, wanted) == (3, 1):
        causes.append("is in colour; give its luma, such as Pillow's convert('L')")
    if (found, wanted) == (1, 3):
        causes.append("is grey; repeat it in three channels")
    return "; it ".join(causes)


def _fill(
    kind: str,
    declared: Sequence[TensorInfo | ScalarInfo],
    in_order: Sequence[Any],
    by_name: Mapping[str, Any],
) -> list[Any]:
    rest = declared[len(in_order) :]
    for info in rest:
        if info.name not in by_name:
            site = f"{kind}:{len(in_order) + len(by_name)}"
            raise error("model_mismatch", f"{kind} '{info.name}' is missing", site)
    return [*in_order, *(by_name[info.name] for info in rest)]


def _scalar(number: int, value: Any) -> int:
    try:
        integer = operator.index(value)
    except TypeError:
        raise error("usage", f"a scalar is an integer, and not {value!r}") from None
    if not -(2**63) <= integer < 2**63:
        raise error("field_range", f"{integer} does not fit 64 bits", f"scalar:{number}")
    return integer


def readable(tensor: Any, info: TensorInfo | None) -> Array:
    """Integers that the runtime can read where they lie, as (C, H, W) or (N, C, H, W)."""
    what = f"'{info.name}'" if info else "the tensor"
    array = as_array(tensor, what)
    if array.ndim == 2:
        array = array[np.newaxis]
    elif array.ndim not in (3, 4):
        allowed = "(C, H, W), (N, C, H, W) or (H, W)"
        raise error("usage", f"{what} has the shape {array.shape}, and must be {allowed}")
    dtype = array.dtype
    if dtype.kind == "f" and info:
        return info.quantise(array)
    if dtype.kind == "b":
        return array.astype(np.uint8, order="C")
    if dtype.kind not in "iu":
        raise error("usage", f"{what} holds {dtype}, and not integers of up to 64 bits")
    if dtype.isnative and array.flags.aligned and not _repeats(array):
        return array
    return np.array(array, dtype.newbyteorder("="), order="C")


def single(tensor: Any, info: TensorInfo | None) -> Array:
    """As readable(), for one (C, H, W) tensor."""
    array = readable(tensor, info)
    if array.ndim == 4 and len(array) != 1:
        raise error("usage", f"give one tensor, and not a batch of {len(array)}")
    return array[0] if array.ndim == 4 else array


def writable(out: Any, outputs: Sequence[TensorInfo]) -> list[Array]:
    """The arrays that a caller gave to receive the outputs."""
    given = out if isinstance(out, tuple | list) else [out]
    if len(given) != len(outputs):
        raise error("usage", f"out has {len(given)} tensors, for {len(outputs)} outputs")
    arrays = []
    for tensor, info in zip(given, outputs, strict=True):
        array = as_array(tensor, "out") if hasattr(tensor, "__dlpack__") else None
        if array is None or array.ndim not in (3, 4) or array.dtype.kind not in "iu":
            raise error("usage", f"out for '{info.name}' must be a (C, H, W) tensor of integers")
        flags = array.flags
        if not (flags.writeable and flags.aligned and array.dtype.isnative) or _repeats(array):
            message = f"out for '{info.name}' must be writable, aligned and in native byte order"
            raise error("usage", message)
        arrays.append(array)
    return arrays


def _repeats(array: Array) -> bool:
    """Whether it is broadcast. To the runtime, a stride of 0 means a dense axis."""
    strides = array.strides
    return 0 in strides and any(s == 0 and n > 1 for s, n in zip(strides, array.shape, strict=True))
