"""Decodes on the interpreter, which lives in the `waiops` program."""

from collections.abc import Sequence

import numpy as np

from . import _arguments, _program
from ._bundle import Bundle
from ._errors import Refusal, error
from ._tensors import Array


def interpret(
    bundle: Bundle, inputs: Sequence[Array], scalars: Sequence[int], out: Sequence[Array] | None
) -> tuple[Array, ...]:
    """Every decode is a sequence's first."""
    if len(scalars) != len(bundle.scalars):
        raise _arguments.miscount("scalar", len(scalars), len(bundle.scalars))
    with _program.scratch_folder() as folder:
        flags = [f"--scalar={value}" for value in scalars]
        for number, array in enumerate(inputs):
            np.save(folder / f"in{number}.npy", array)
            flags.append(f"--input={folder}/in{number}.npy")
        files = [folder / f"out{number}.npy" for number in range(len(bundle.outputs))]
        flags += [f"--output={file}" for file in files]
        try:
            _program.run("run", bundle.graph._write_into(folder), "--device=interp", *flags)
        except Refusal as refusal:
            # The program's advice is about its own flags, and files that the caller never saw.
            message = refusal.message.partition(f"; '{folder}")[0]
            raise error(refusal.code, message, refusal.site) from None
        results = tuple(np.load(file) for file in files)
    if out is None:
        return results
    for to, result, info in zip(out, results, bundle.outputs, strict=True):
        held = np.iinfo(to.dtype)
        if to.shape != result.shape or info.lo < held.min or held.max < info.hi:
            wanted_out = f"the shape {result.shape} and a type that holds {info.lo}..{info.hi}"
            raise error("usage", f"out for '{info.name}' needs {wanted_out}")
    for to, result in zip(out, results, strict=True):
        to[...] = result
    return tuple(out)
