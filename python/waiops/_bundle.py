"""Compiled graphs, and the compiler."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _files, _program, _runtime
from ._errors import FileError, error
from ._files import PathLike
from ._graph import Certificate, Graph, target_flag
from ._tensors import ScalarInfo, TensorInfo


class Bundle:
    """A compiled graph, which needs no compiler. It holds code: trust it as you would a library."""

    def __init__(self, data: bytes) -> None:
        self._data = bytes(data)
        self._handle = _runtime.Bundle(self._data)
        self.meta: dict[str, Any] = json.loads(self._handle.meta_json or "{}")
        self.variants = tuple(self._handle.variants)
        self.graph_hash = self._handle.source_hash
        """The SHA-256 of the packed graph. It does not depend on the targets."""
        self.inputs = self._tensors(self._handle.inputs)
        """Those that the caller passes: states are not among them."""
        self.states = self._tensors(self._handle.states)
        self.outputs = self._tensors(self._handle.outputs)
        self.scalars = tuple(
            ScalarInfo(name, lo, hi) for name, _, lo, hi, *_ in self._handle.scalars
        )

    @property
    def graph(self) -> Graph:
        return Graph(self._handle.source)

    def save(self, path: PathLike) -> None:
        _files.write(path, self._data)

    def __bytes__(self) -> bytes:
        return self._data

    def __reduce__(self) -> tuple[Any, ...]:
        return Bundle, (self._data,)

    def __repr__(self) -> str:
        return f"<waiops.Bundle for {', '.join(self.variants)}>"

    def _tensors(self, values: "list[_runtime._ValueFacts]") -> tuple[TensorInfo, ...]:
        return tuple(
            TensorInfo(
                name,
                channels,
                lo,
                hi,
                np.dtype(dtype),
                (max_h, max_w) if max_h else None,
                *_scale_and_zero(self.meta, name),
            )
            for name, channels, lo, hi, dtype, max_h, max_w in values
        )


def _scale_and_zero(meta: Mapping[str, Any], name: str) -> tuple[float | None, int]:
    """`meta` is any JSON and never stops a decode, so an entry that makes no sense is absent."""
    try:
        entry = meta["io"][name]
        scale, zero = entry["scale"], entry.get("zero", 0)
        if type(scale) in (int, float) and 0 < scale < math.inf and type(zero) in (int, str):
            return float(scale), int(zero)
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    return None, 0


Source = PathLike | bytes | Mapping[str, Any] | Graph | Bundle


def open_source(source: Source) -> Graph | Bundle:
    if isinstance(source, Graph | Bundle):
        return source
    if isinstance(source, Mapping):
        return Graph(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return Bundle(source) if source[4:8] == b"WAIB" else Graph(source)
    if not isinstance(source, str | os.PathLike):
        found = type(source).__name__
        raise error("usage", f"give a path, bytes, a dict, a Graph or a Bundle, and not a {found}")
    data, suffix = _files.read(source), os.path.splitext(source)[1].lower()
    if suffix == ".onnx":
        raise error("usage", f"'{source}' is not a graph; waiops.import_model() makes one of it")
    try:
        return Bundle(data) if suffix == ".waib" else open_source(data)
    except FileError as cause:
        raise error("file", f"'{source}': {cause.message}") from None


def graph_of(source: Source) -> Graph:
    opened = open_source(source)
    return opened.graph if isinstance(opened, Bundle) else opened


def compile(
    source: Source,
    targets: str | Iterable[str],
    *,
    base: bool = True,
    mode: str = "default",
    tiles: PathLike | None = None,
) -> Bundle:
    """Compiles for each target (a name, JSON, or a file of it), and for `vulkan-base` if `base`.
    It needs no device. `tiles` is a table from `waiops tune`."""
    graph = graph_of(source)
    with _program.scratch_folder() as folder:
        flags = [f"--mode={mode}"]
        for number, target in enumerate([targets] if isinstance(targets, str) else targets):
            flags.append(target_flag(target, folder / f"target{number}.json"))
        if not base:
            flags.append("--no-base")
        if tiles is not None:
            flags.append(f"--tiles={os.fspath(tiles)}")
        _program.run("compile", graph._write_into(folder), "-o", folder / "result.waib", *flags)
        return Bundle(_files.read(folder / "result.waib"))


def certificate(
    source: Source, target: str = "vulkan-matrix", mode: str = "default"
) -> Certificate:
    """As Graph.certificate(), for anything that load() takes."""
    return graph_of(source).certificate(target, mode)
