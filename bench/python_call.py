#!/usr/bin/env python3
"""What a Python call costs over the same decode through the C API, on one thread.

The graph does almost nothing, so that the difference is not lost in its time. Rounds of C and of
Python alternate. Each gives its median call, and the table has the least of those medians.
"""

import argparse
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


def median_us(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1e3


def compile_peer(program: Path) -> None:
    libraries = ROOT / "build" / "lib"
    flags = [f"-I{ROOT}/runtime/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lwaiops"]
    source = Path(__file__).with_suffix(".c")
    compiler = os.environ.get("CC", "clang-22")
    subprocess.run([compiler, "-std=c99", "-O2", source, "-o", program, *flags], check=True)


def measure(
    model: waiops.Model, peer: list[str], side: int, count: int, rounds: int
) -> list[float]:
    x, out = np.ones((3, side, side), np.uint8), np.empty((3, side, side), np.uint8)
    foreign, sequence = Foreign(x), model.sequence()
    calls: list[Callable[[], object]] = [
        lambda: model(x),
        lambda: model(foreign),
        lambda: model(x=x, out=out),
        lambda: sequence(x),
    ]
    table = []
    for _ in range(rounds):
        in_c = float(subprocess.check_output([*peer, str(side), str(count)]))
        table.append([in_c, *(median_us(call, count) for call in calls)])
    return [min(column) for column in zip(*table, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "vulkan"], default="cpu")
    parser.add_argument("--sides", type=int, nargs="+", default=[8, 64, 512])
    parser.add_argument("--calls", type=int, default=300, help="in a round")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    g = waiops.Builder()
    g.output(g.clamp(g.input("x", 3, 0, 255), 16, 235))
    model = waiops.load(g.build(), arguments.device, threads=1)
    print("| input | C, µs | `model(x)` | DLPack | by name, with `out` | a sequence |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        compile_peer(Path(folder, "peer"))
        model.bundle.save(f"{folder}/model.waib")
        peer = [f"{folder}/peer", f"{folder}/model.waib", arguments.device]
        for side in arguments.sides:
            in_c, *rest = measure(model, peer, side, arguments.calls, arguments.rounds)
            more = " | ".join(f"{each - in_c:+.1f}" for each in rest)
            print(f"| 3×{side}×{side} | {in_c:.1f} | {more} |")


if __name__ == "__main__":
    main()
