"""Writes seeded random graphs as vectors: python3 -m generate.random_graphs --count N -o FILE

Graph K of a seed is the same whatever the count, so `--first K --count 1` writes it again.
"""

import argparse
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from reference.arithmetic import INT64, Interval, ceil_divide, clamp
from reference.container import read_file
from reference.operators import OPERATORS
from reference.refusal import Refusal
from reference.tensor import Shape
from reference.vectors import Vector, complete, graph_file

from .builder import Value, tensor
from .recipes import CHANNELS, RECIPES, STEPS, RandomGraph
from .spelling import text


def step(g: RandomGraph) -> None:
    """Applies one recipe, most often to the newest tensor. One that is refused leaves no trace."""
    for _ in range(20):
        lists = [g.values, g.passed, g.graph["ops"], g.graph["inputs"], g.graph["scalars"]]
        lengths = list(map(len, lists))
        with suppress(Refusal):
            RECIPES[g.pick(STEPS)](g, g.values[-1] if g.chance(0.7) else g.pick(g.values))
            return
        for items, length in zip(lists, lengths, strict=True):
            del items[length:]
        g.scalars = dict(list(g.scalars.items())[: lengths[-1]])


def add_state(g: RandomGraph, like: Value) -> tuple[Value, dict[str, Any]]:
    span, (n, d) = g.span(), g.pick([(1, 1), (1, 1), (1, 2), (3, 2)])
    link = {"like": like.name, "scale": [n, d], "init": g.number(span)}
    channels = like.channels if n == d else g.between(1, 4)
    return g.input((channels, *(ceil_divide(s * n, d) for s in like.shape.sides)), span, link), link


def close_state(g: RandomGraph, state: Value, link: dict[str, Any]) -> None:
    source = [x for x in g.values if x.shape == state.shape][-1]
    if source.range not in state.range:
        source = g.op("clamp", source, lo=state.range.lo, hi=state.range.hi)
    link["next"] = source.name


def spoil(g: RandomGraph, decode: dict[str, Any]) -> None:
    """Makes the arguments of a decode wrong in one way."""
    k = g.random.randrange(len(g.passed))
    given, span = decode["inputs"][k], g.passed[k].range
    match g.between(0, 4):
        case 0:
            decode[g.pick(["inputs", "scalars"])][-1:] = []
        case 1 if g.scalars:
            index, allowed = g.pick(list(enumerate(g.scalars.values())))
            decode["scalars"][index] = g.pick([allowed.lo - 1, allowed.hi + 1])
        case 2:
            shape = Shape(*(size + g.chance(0.4) for size in given["shape"]))
            decode["inputs"][k] = tensor(shape, g.numbers(shape.elements, span))
        case _:
            outside = clamp(g.pick([span.lo - 1, span.hi + 1, span.hi + 2**32]), INT64.lo, INT64.hi)
            given["data"][g.random.randrange(len(given["data"]))] = outside


def add_decodes(g: RandomGraph, stateful: bool) -> None:
    def ends(shape: Shape, span: Interval) -> list[int]:
        share = g.pick([0, 0.5, 1])
        return [span.hi if g.chance(share) else span.lo for _ in range(shape.elements)]

    def small(shape: Shape, span: Interval) -> list[int]:
        """What makes a guarded kernel take its narrow side."""
        return [clamp(g.between(-100, 100), span.lo, span.hi) for _ in range(shape.elements)]

    height, width = g.passed[0].shape.sides
    for k, fill in enumerate([None, g.pick([ends, small]), None, None][: g.between(3, 4)]):
        resized = k == 2 and not stateful
        sides = (g.between(1, height), g.between(1, width)) if resized else None
        g.decode(*g.arguments(sides, fill), scalars=list(map(g.number, g.scalars.values())))
        if k > 0 and g.chance(0.12):
            spoil(g, g.decodes[-1])


def random_vector(name: str) -> Vector:
    g = RandomGraph(name)
    g.graph["scalars"] = []
    channels = g.pick(CHANNELS)
    long, short = g.between(1, 35 if channels < 8 else 18), g.between(1, 9 if channels < 32 else 4)
    x = g.input((channels, *g.pick([(long, short), (short, long)])), g.span())
    states = [add_state(g, x) for _ in range(g.pick([0] * 8 + [1, 2]))]
    for _ in range(g.between(1, 4)):
        step(g)
    for state, link in states:
        close_state(g, state, link)

    # Nearly every loose end is an output; the rest are dead.
    used = {name for op in g.graph["ops"] for name in op["in"]}
    outputs = [y for y in g.values if y.name not in used and g.chance(0.9)]
    outputs += [g.pick(g.values) for _ in range(g.pick([0, 0, 1, 2]))]
    if g.chance(0.03):  # unproven or overflowing, if the bounds happen to be so
        kind, arity = g.pick([("isqrt", 1), ("div", 2), ("mul", 2)])
        g.unchecked(kind, *[g.values[-1]] * arity)
    add_decodes(g, bool(states))
    return complete(g.draft(outputs, pack=g.chance(0.2)))


def traits(vector: Vector) -> set[str]:
    """What a vector exercises."""
    graph, _ = read_file(graph_file(vector))
    found = {op["op"] for op in graph["ops"]} | {vector.get("profile", "load_refused")}
    found |= {"state" for x in graph["inputs"] if "state" in x}
    found |= {"scalars" for _ in graph["scalars"]}
    return found | {decode["expect"].get("refuse", "outputs") for decode in vector["decodes"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="generate.random_graphs", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    tally = Counter(dict.fromkeys(OPERATORS, 0))
    with arguments.output.open("w") as output:
        for index in range(arguments.first, arguments.first + arguments.count):
            vector = random_vector(f"random/seed-{arguments.seed}/{index}")
            tally.update(traits(vector))
            print(text(vector), file=output)
    print(json.dumps({"seed": arguments.seed, "graphs_with": dict(sorted(tally.items()))}))


if __name__ == "__main__":
    main()
