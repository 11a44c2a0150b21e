"""Graph files, and their certificates."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _files, _program
from ._errors import error
from ._files import PathLike
from ._json import plain


@dataclass(frozen=True)
class OperatorBound:
    """What is proven of one operator's results, and how the target would compute them."""

    op: str
    out: tuple[str, ...]
    lo: int
    hi: int
    form: str
    limbs: int
    kernel: int | None
    """Shared by operators that are fused. None if no output needs the operator."""
    reason: str
    """Why it has no faster form."""


@dataclass(frozen=True)
class OutputBound:
    name: str
    channels: int
    lo: int
    hi: int


@dataclass(frozen=True)
class Certificate:
    profile: str
    """The narrowest that the graph meets: `acc32` or `acc64`."""
    target: str
    ops: tuple[OperatorBound, ...]
    outputs: tuple[OutputBound, ...]


class Graph:
    """The contents of a graph file (SPEC §2). They are judged when compiled or certified."""

    def __init__(self, contents: bytes | Mapping[str, Any], *, report: str | None = None) -> None:
        """Takes a file's bytes in either spelling, or its JSON as a dict."""
        self._data = to_json(contents) if isinstance(contents, Mapping) else bytes(contents)
        self.report = report
        """What the conversion cost, for a graph that has just been imported."""

    @classmethod
    def read(cls, path: PathLike) -> "Graph":
        return cls(_files.read(path))

    def __bytes__(self) -> bytes:
        return self._data

    def __repr__(self) -> str:
        return f"<waiops.Graph of {len(self._data)} bytes>"

    def save(self, path: PathLike) -> None:
        """Writes text if the name ends in `.json`, and otherwise the packed spelling."""
        _files.write(path, self._spelt(packed=not os.fspath(path).lower().endswith(".json")))

    def certificate(self, target: str = "vulkan-matrix", mode: str = "default") -> Certificate:
        """Proves the bounds, or raises the graph's refusal. The forms are those on `target`."""
        with _program.scratch_folder() as folder:
            flags = "--json", target_flag(target, folder / "target.json"), f"--mode={mode}"
            found = json.loads(_program.run("check", self._write_into(folder), *flags))
        ops = tuple(
            OperatorBound(
                op["op"],
                tuple(op["out"]),
                int(op["lo"]),
                int(op["hi"]),
                op["form"],
                op["limbs"],
                op["kernel"],
                op["reason"],
            )
            for op in found["ops"]
        )
        outputs = tuple(
            OutputBound(output["name"], output["channels"], int(output["lo"]), int(output["hi"]))
            for output in found["outputs"]
        )
        return Certificate(found["profile"], found["target"], ops, outputs)

    def _write_into(self, folder: Path) -> Path:
        path = folder / "graph.wai"  # The program tells the spellings apart by their contents.
        _files.write(path, self._data)
        return path

    def _spelt(self, packed: bool) -> bytes:
        if packed == (self._data[4:8] == bytes(4)):
            return self._data
        with _program.scratch_folder() as folder:
            result = folder / ("result.wai" if packed else "result.json")
            arguments = self._write_into(folder), "--export-graph", "-o", result
            _program.run(*arguments, program="waiops-translate")
            return result.read_bytes()


def target_flag(target: str, scratch_file: Path) -> str:
    """The program takes a target's name or its file, and a device gives its JSON."""
    if target.lstrip().startswith("{"):
        scratch_file.write_text(target, "utf-8")
        target = str(scratch_file)
    return f"--target={target}"


def to_json(document: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(document, default=plain, allow_nan=False).encode()
    except (TypeError, ValueError) as cause:
        raise error("usage", f"the graph has no JSON form: {cause}") from cause
