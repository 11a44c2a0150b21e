"""Importing and quantising ONNX and TOSA, by `waiops import`."""

import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _files, _program
from ._errors import error
from ._files import PathLike
from ._graph import Graph
from ._tensors import Array, TensorLike, as_array

Bits = int | tuple[int, int] | Literal["auto"]
Sample: TypeAlias = TensorLike | Mapping[str, TensorLike]


def import_model(
    path: PathLike,
    calibrate: PathLike | Sample | Iterable[Sample] | None = None,
    *,
    bits: Bits = "auto",
    target_snr: float | None = None,
    max_size: tuple[int, int] | None = None,
    report: PathLike | None = None,
) -> Graph:
    """Turns float ONNX, quantised ONNX or integer TOSA into a graph, whose `report` says what the
    conversion cost.

    A float model is quantised, and needs `calibrate`: typical inputs, as a folder, a file, or
    tensors. Each sample of a model with several inputs is a dict of them by name. `bits` is for
    weights and activations alike, or a pair of those, or "auto": the fewest that reach
    `target_snr` dB. `report` names an HTML page to write.
    """
    flags = [f"--bits={':'.join(map(str, bits)) if isinstance(bits, tuple | list) else bits}"]
    if target_snr is not None:
        flags.append(f"--target-snr={target_snr}")
    if max_size is not None:
        flags.append(f"--max-size={'x'.join(map(str, max_size))}")
    if report is not None:
        flags.append(f"--report={os.fspath(report)}")
    with _program.scratch_folder() as folder:
        if isinstance(calibrate, str | os.PathLike):
            flags.append(f"--calibrate={os.fspath(calibrate)}")
        elif calibrate is not None:
            flags.append(f"--calibrate={_write_samples(calibrate, folder / 'samples')}")
        model = os.path.join(os.curdir, path) if os.fspath(path).startswith("-") else path
        text = _program.run("import", model, "-o", folder / "result.wai", *flags)
        return Graph(_files.read(folder / "result.wai"), report=text)


def _write_samples(samples: Any, folder: Path) -> Path:
    if isinstance(samples, Mapping) or hasattr(samples, "__dlpack__"):
        samples = [samples]
    folder.mkdir()
    for number, sample in enumerate(samples):
        if not isinstance(sample, Mapping):
            np.save(folder / f"{number:08}.npy", _sample_array(sample))
            continue
        # np.savez() would take some inputs' names for its own parameters.
        with zipfile.ZipFile(folder / f"{number:08}.npz", "w") as archive:
            for name, tensor in sample.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, _sample_array(tensor))
    if not any(folder.iterdir()):
        raise error("usage", "there are no calibration samples")
    return folder


def _sample_array(tensor: Any) -> Array:
    array = as_array(tensor, "a calibration sample")
    if array.dtype.kind not in "iuf":
        raise error("usage", f"a calibration sample holds {array.dtype}, and not numbers")
    return array
