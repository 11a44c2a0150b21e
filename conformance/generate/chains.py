"""Writes every short chain of element-wise operators as a vector.

A driver's compiler fuses neighbouring instructions, and a faulty fusion may need three or four
particular ones, which random graphs seldom bring together.
"""

import argparse
import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reference.arithmetic import signed
from reference.refusal import Refusal
from reference.vectors import Vector

from .builder import Builder, Value
from .spelling import text

#: Takes the chain's latest tensor. The chain starts at input x, and may also read input y.
Step = Callable[[Builder, Value], Value]


def unary(kind: str, **fields: Any) -> Step:
    return lambda g, latest: g.op(kind, latest, **fields)


def binary(kind: str, other: int, reverse: bool = False) -> Step:
    def step(g: Builder, latest: Value) -> Value:
        operands = latest, g.passed[other]
        return g.op(kind, *(reversed(operands) if reverse else operands))

    return step


STEPS: dict[str, Step] = {
    "abs": unary("abs"),
    "negate": unary("rescale", mul=[-1]),
    "offset": unary("rescale", add=[37]),
    "mirror": unary("rescale", mul=[-1], add=[37]),
    "double": unary("rescale", mul=[2]),
    "halve": unary("rescale", shift=[1], round="trunc"),
    "relu": unary("clamp", lo=0),
    "floor": unary("clamp", lo=-21),
    "cap": unary("clamp", hi=99),
    "leaky": unary("leaky", mul=[3], shift=[3]),
    "fold": unary("leaky", mul=[-1]),
    "mul-y": binary("mul", 1),
}
for number, name in enumerate("xy"):
    STEPS |= {f"{kind}-{name}": binary(kind, number) for kind in ("min", "max", "add", "sub")}
    STEPS[f"from-{name}"] = binary("sub", number, reverse=True)


def chain(steps: Sequence[str], bits: int, in_epilogue: bool) -> Vector:
    g = Builder(f"chains/{bits}/{'conv,' * in_epilogue}{','.join(steps)}")
    channels = 16 if in_epilogue else 4  # enough to fill a tile
    latest, _ = (g.input((channels, 1, 48 // channels), signed(bits)) for _ in "xy")
    if in_epilogue:
        latest = g.requantise(g.conv(latest, channels), signed(bits), gain=1)
    for step in steps:
        latest = STEPS[step](g, latest)
    g.feed()
    return g.finish()


def main() -> None:
    parser = argparse.ArgumentParser(prog="generate.chains", description=__doc__)
    parser.add_argument("--length", type=int, default=3)
    parser.add_argument("--bits", type=int, default=9, help="of the inputs")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS), metavar="STEP")
    parser.add_argument("--epilogue", action="store_true", help="start with a tiled convolution")
    parser.add_argument("--count", type=int, help="draw this many, instead of writing all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    chains: Iterable[Sequence[str]] = itertools.product(arguments.steps, repeat=arguments.length)
    if arguments.count is not None:
        print(f"seed {arguments.seed}")
        draw = random.Random(arguments.seed).choices
        drawn = (draw(arguments.steps, k=arguments.length) for _ in range(arguments.count))
        chains = dict.fromkeys(map(tuple, drawn))
    with arguments.output.open("w") as output:
        for steps in chains:
            with suppress(Refusal):  # the products of wide inputs may overflow
                print(text(chain(steps, arguments.bits, arguments.epilogue)), file=output)


if __name__ == "__main__":
    main()
