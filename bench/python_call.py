#!/usr/bin/env python3
"""What a Python call costs over the same decode through the C API, on one thread.

The graph does almost nothing, so that the difference is not lost in its time. C calls and Python
calls alternate, so that both meet the same machine, and the table has the median difference in the
calling thread's CPU time. PyTorch's tensors are timed too where it is installed.

Two rows show the method's own error: a second C session, and the timing of an empty function, which
is part of every Python row. The last column empties the processor's caches before each call.
"""

import argparse
import ctypes
import importlib.util
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import waiops

ROOT = Path(__file__).resolve().parent.parent


class Foreign:
    """A tensor that offers only DLPack."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__


def build_peer(folder: Path) -> ctypes.CDLL:
    libraries, library = ROOT / "build" / "lib", folder / "peer.so"
    flags = ["-std=c99", "-O2", "-shared", "-fPIC", f"-I{ROOT}/runtime/include"]
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lwaiops"]
    source = Path(__file__).with_suffix(".c")
    subprocess.run([os.environ.get("CC", "clang-22"), source, "-o", library, *flags], check=True)
    peer, pointer = ctypes.CDLL(str(library)), ctypes.c_void_p
    peer.openPeer.restype = pointer
    peer.timeDecode.argtypes = pointer, ctypes.c_int64, ctypes.c_size_t, pointer, pointer
    peer.timeDecode.restype = ctypes.c_double
    return peer


class Pair:
    """A graph that clamps, and may crop by a scalar, in Python and in python_call.c."""

    def __init__(self, peer: ctypes.CDLL, device: str, file: Path, crops: bool) -> None:
        g = waiops.Builder()
        x = g.input("x", 3, 0, 255)
        if crops:
            side = g.scalar("side", 1, 1 << 16)
            x = g.crop(x, y=0, x=0, h=side, w=side)
        g.output(g.clamp(x, 1, 255))
        self.model = waiops.load(g.build(), device, threads=1)
        self.model.bundle.save(file)
        self.time_c, self.time_c_again = (
            partial(peer.timeDecode, peer.openPeer(bytes(file), device == "cpu")) for _ in range(2)
        )


def timed(call: Callable[[], object]) -> float:
    start = time.thread_time_ns()
    call()
    return (time.thread_time_ns() - start) / 1e3


def measure(plain: Pair, cropping: Pair, side: int, count: int, evicted: int = 0) -> dict[str, str]:
    """The C call's microseconds, and what each kind of Python call adds. It reads `evicted` bytes
    of other memory before each."""
    other = np.ones(1 + evicted // 8)

    def cold(time_call: Callable[[], float]) -> float:
        other.max()
        return time_call()

    def difference(time_call: Callable[[], float], time_c: Callable[[], float]) -> str:
        return f"{statistics.median(cold(time_call) - cold(time_c) for _ in range(count)):+.1f}"

    model = plain.model
    x: Any = np.ones((3, side, side), np.uint8)
    out = x.copy()
    foreign, batch, sequence = Foreign(x), x[np.newaxis], model.sequence()
    resident = model(x, resident=True)
    on_host = partial(plain.time_c, side, 0, x.ctypes.data, out.ctypes.data)
    with_scalar = partial(cropping.time_c, side, 1, x.ctypes.data, out.ctypes.data)
    on_device = partial(plain.time_c, side, 0, None, None)
    plain.time_c(side, 0, x.ctypes.data, None)
    calls: dict[str, tuple[Callable[[], object], Callable[[], float]]] = {
        "an empty function": (lambda: None, lambda: 0.0),
        "`model(x)`": (lambda: model(x), on_host),
        "`model.decode(x)`": (lambda: model.decode(x), on_host),
        "a batch of one": (lambda: model(batch), on_host),
        "DLPack": (lambda: model(foreign), on_host),
        "by name, with `out`": (lambda: model(x=x, out=out), on_host),
        "a scalar by name": (lambda: cropping.model(x, side=side), with_scalar),
        "a sequence": (lambda: sequence(x), on_host),
        "`Tensor` to `Tensor`": (lambda: model(resident, resident=True), on_device),
    }
    if importlib.util.find_spec("torch"):
        given, filled = map(importlib.import_module("torch").from_numpy, (x, out))
        calls["PyTorch's, in and `out`"] = lambda: model(given, out=filled), on_host
    again = partial(plain.time_c_again, side, 0, x.ctypes.data, out.ctypes.data)
    return {
        "the C call": f"{statistics.median(cold(on_host) for _ in range(count)):.1f}",
        "another C session": difference(again, on_host),
    } | {name: difference(partial(timed, call), in_c) for name, (call, in_c) in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "vulkan"], default="cpu")
    parser.add_argument("--sides", type=int, nargs="+", default=[8, 128, 512])
    parser.add_argument("--calls", type=int, default=30, help="of each kind, at each size")
    parser.add_argument("--evict", type=int, default=32, help="MiB to read, for the last column")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        peer, file = build_peer(Path(name)), Path(name) / "model.waib"
        plain, cropping = (Pair(peer, arguments.device, file, crops) for crops in (False, True))
    columns = [measure(plain, cropping, side, arguments.calls) for side in arguments.sides]
    columns.append(measure(plain, cropping, 8, arguments.calls, arguments.evict << 20))
    print("| µs |", *(f"3×{side}×{side} |" for side in arguments.sides), "3×8×8, cold |")
    print("|---" * (1 + len(columns)) + "|")
    for row in columns[0]:
        print(f"| {row} |", *(f"{column[row]} |" for column in columns))


if __name__ == "__main__":
    main()
