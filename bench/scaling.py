"""Times loading, checking, compiling and running as graphs grow, by processor time.

python3 bench/scaling.py [--operators 1000,10000] [--shapes LIST] [--steps LIST] [--keep FOLDER]

Every constant is drawn afresh, so no two layers are equal. The runs must agree on the digest.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

SEED = 1
PROGRAMS = Path(__file__).resolve().parent.parent / "build" / "bin"


class Graph:
    """Adds operators to a graph whose one input is "x"."""

    def __init__(self, channels: int) -> None:
        self.random = random.Random(SEED)
        self.operators: list[dict[str, Any]] = []
        self.channels = {"x": channels}

    def add(self, op: str, *operands: str, **fields: Any) -> str:
        name = f"t{len(self.operators)}"
        self.operators.append({"op": op, "in": operands, "out": [name], **fields})
        self.channels[name] = fields.get("channels", self.channels[operands[0]])
        return name

    def draw(self, count: int, lo: int, hi: int) -> list[int]:
        return self.random.choices(range(lo, hi + 1), k=count)

    def requantise(self, x: str, shift: int, lo: int = -128) -> str:
        """With a multiplier for each channel, or one for them all."""
        mul = self.draw(self.random.choice([1, self.channels[x]]), 1 << 14, (1 << 15) - 1)
        return self.add("clamp", self.add("rescale", x, mul=mul, shift=[14 + shift]), lo=lo, hi=127)

    def layer(self, x: str, channels: int, side: int, lo: int = -128) -> str:
        taps = self.channels[x] * side * side
        total = self.add(
            "conv",
            x,
            channels=channels,
            kernel=[side, side],
            pad=[side // 2] * 4,
            weights=self.draw(channels * taps, -127, 127),
            bias=self.draw(channels, -1000, 1000),
        )
        return self.requantise(total, 6 + taps.bit_length() // 2, lo)

    def text(self, output: str) -> str:
        inputs = [{"name": "x", "channels": self.channels["x"], "lo": -128, "hi": 127}]
        graph = {"format": "waiops/1", "inputs": inputs, "ops": self.operators, "outputs": [output]}
        return json.dumps(graph, separators=(",", ":"))


def chain(g: Graph, operators: int) -> str:
    """One long chain of element-wise operators."""
    x = "x"
    while len(g.operators) < operators:
        x = g.add("leaky", x, mul=g.draw(1, 100, 255), shift=[8])
        x = g.requantise(g.add(g.random.choice(["add", "sub"]), x, "x"), 1)
    return x


def small(g: Graph, operators: int) -> str:
    """Convolutions of 1 to 4 channels, which are too small to tile."""
    x = "x"
    while len(g.operators) < operators:
        x = g.layer(x, g.random.randint(1, 4), g.random.choice([1, 3]))
    return x


def tiled(g: Graph, operators: int) -> str:
    """Convolutions of 8 to 16 channels, most of which are tiled."""
    x = "x"
    while len(g.operators) < operators:
        x = g.layer(x, g.random.choice([8, 12, 16]), g.random.choice([1, 3]))
    return x


def varied(g: Graph, operators: int) -> str:
    """1×1 convolutions of 1 to 48 channels, so that few layers have one shape."""
    x = "x"
    while len(g.operators) < operators:
        x = g.layer(x, g.random.randint(1, 48), 1)
    return x


def moves(g: Graph, operators: int) -> str:
    """Operators that change the sides or gather elements, and so are seldom fused."""
    x = "x"
    while len(g.operators) < operators:
        y = g.add("pad", x, pad=g.draw(4, 1, 3), value=g.draw(1, -128, 127)[0])
        y = g.add("crop_to", g.add("max_pool", y, kernel=g.draw(2, 1, 3)), x)
        y = g.add("table", y, origin=-128, values=g.draw(256, -128, 127))
        x = g.add("take", g.add("concat", x, y), indices=[g.draw(1, 0, 7)[0], 1, 6, 7])
        g.channels[x] = 4
    return x


def residual(g: Graph, operators: int) -> str:
    """Blocks of two 3×3 convolutions and a skip."""
    x = g.layer("x", 8, 3)
    while len(g.operators) < operators:
        x = g.requantise(g.add("add", x, g.layer(g.layer(x, 8, 3, lo=0), 8, 3)), 1)
    return x


def fan(g: Graph, operators: int) -> str:
    """Thousands of branches from one tensor, and one concat of them all."""
    return g.add("concat", *(g.layer("x", 1, 1) for _ in range(operators // 3)))


SHAPES: dict[str, Callable[[Graph, int], str]] = {
    shape.__name__: shape for shape in (chain, small, tiled, varied, moves, residual, fan)
}
COMPILE = "waiops compile graph.json --no-base --no-cache -o graph.waib --target"
RUN = "waiops run graph.json -i x.json --digest --no-cache --device"
STEPS = {
    "load": "waiops-translate graph.json --export-graph -o graph.wai",
    "check": "waiops check graph.json",
    "interpret": f"{RUN} interp",
    "x86-64-avx2": f"{COMPILE} x86-64-avx2",
    "vulkan-base": f"{COMPILE} vulkan-base",
    "vulkan-matrix": f"{COMPILE} vulkan-matrix",
    "run": f"{RUN} auto",
}


def measure(command: str, programs: Path, folder: Path) -> tuple[str, bytes]:
    """Gives the seconds of all threads with the peak of memory, and what the command printed."""
    program, *arguments = command.split()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            [programs / program, *arguments], cwd=folder, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        errors.seek(0)
        if status != 0:
            raise SystemExit(f"`{command}` failed: {errors.read().decode()}")
        seconds = usage.ru_utime + usage.ru_stime
        return f"{seconds:.1f} s, {usage.ru_maxrss >> 10} MiB", output.read()


def row(shape: str, operators: int, steps: list[str], programs: Path, folder: Path) -> list[str]:
    g = Graph(channels=4)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "graph.json").write_text(g.text(SHAPES[shape](g, operators)))
    picture = {"shape": [4, 8, 8], "data": g.draw(4 * 8 * 8, -128, 127)}
    (folder / "x.json").write_text(json.dumps(picture))
    results = {step: measure(STEPS[step], programs, folder) for step in steps}
    if len({printed for step, (_, printed) in results.items() if STEPS[step].startswith(RUN)}) > 1:
        raise SystemExit(f"the digests of {shape} differ")
    return [shape, str(operators), *(cost for cost, _ in results.values())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operators", default="1000,10000")
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--steps", default=",".join(STEPS))
    parser.add_argument("--programs", type=Path, default=PROGRAMS, help="the folder of `waiops`")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the graphs there")
    arguments = parser.parse_args()
    steps = arguments.steps.split(",")

    print(f"| graph | operators | {' | '.join(steps)} |\n{'|---' * (2 + len(steps))}|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in arguments.shapes.split(","):
            for operators in map(int, arguments.operators.split(",")):
                folder = (arguments.keep or Path(scratch)) / f"{shape}-{operators}"
                cells = row(shape, operators, steps, arguments.programs.resolve(), folder)
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
