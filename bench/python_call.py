#!/usr/bin/env python3
"""What a Python call costs over the same decode through the C API, on one thread.

The graph does almost nothing, so that the difference is not lost in its time. C calls and Python
calls alternate, so that both meet the same machine, and the table has the median difference in the
calling thread's CPU time.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import waiops

ROOT = Path(__file__).resolve().parent.parent


class Foreign:
    """A tensor that offers only DLPack."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__


class Peer:
    """python_call.c, on the same bundle."""

    def __init__(self, bundle: waiops.Bundle, device: str, folder: Path) -> None:
        libraries, library = ROOT / "build" / "lib", folder / "peer.so"
        flags = ["-std=c99", "-O2", "-shared", "-fPIC", f"-I{ROOT}/runtime/include"]
        flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lwaiops"]
        source = Path(__file__).with_suffix(".c")
        subprocess.run(
            [os.environ.get("CC", "clang-22"), source, "-o", library, *flags], check=True
        )
        bundle.save(folder / "model.waib")

        functions, pointer = ctypes.CDLL(str(library)), ctypes.c_void_p
        functions.openSession.restype = pointer
        self.session = functions.openSession(bytes(folder / "model.waib"), device == "cpu")
        self.time_decode = functions.timeDecode
        self.time_decode.argtypes = pointer, ctypes.c_int, pointer, pointer
        self.time_decode.restype = ctypes.c_double


def measure(model: waiops.Model, peer: Peer, side: int, count: int) -> list[float]:
    """The C call's microseconds, and what each kind of Python call adds."""
    x: Any = np.ones((3, side, side), np.uint8)
    out = x.copy()
    arguments = peer.session, side, x.ctypes.data, out.ctypes.data
    foreign, sequence = Foreign(x), model.sequence()
    calls: list[Callable[[], object]] = [
        lambda: model(x),
        lambda: model(foreign),
        lambda: model(x=x, out=out),
        lambda: sequence(x),
    ]
    in_c, added = [], []
    for call in calls:
        differences = []
        for _ in range(count):
            in_c.append(peer.time_decode(*arguments))
            start = time.thread_time_ns()
            call()
            differences.append((time.thread_time_ns() - start) / 1e3 - in_c[-1])
        added.append(statistics.median(differences))
    return [statistics.median(in_c), *added]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "vulkan"], default="cpu")
    parser.add_argument("--sides", type=int, nargs="+", default=[8, 64, 128, 512])
    parser.add_argument("--calls", type=int, default=100, help="of each kind, at each size")
    arguments = parser.parse_args()

    g = waiops.Builder()
    g.output(g.clamp(g.input("x", 3, 0, 255), 16, 235))
    model = waiops.load(g.build(), arguments.device, threads=1)
    print("| input | C, µs | `model(x)` | DLPack | by name, with `out` | a sequence |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        peer = Peer(model.bundle, arguments.device, Path(folder))
        for side in arguments.sides:
            in_c, *added = measure(model, peer, side, arguments.calls)
            more = " | ".join(f"{each:+.1f}" for each in added)
            print(f"| 3×{side}×{side} | {in_c:.1f} | {more} |")


if __name__ == "__main__":
    main()
