"""What the lowering's Python tests share: small graphs, and tile tables that match them."""

import json
import math
import random
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "Inputs"))
from programs import ProgramTest

SEED = 20
# An entry for this many sites serves every plane of up to 1023.
SMALL = 512


def graph(ops, channels, lo=-128, hi=127, outputs=None, sides=None):
    """A graph of one input, `x`. By default its output is the last operator's."""
    x = {"name": "x", "channels": channels, "lo": lo, "hi": hi}
    if sides:
        x |= {"max_h": sides[0], "max_w": sides[1]}
    return {"format": "waiops/1", "inputs": [x], "ops": ops, "outputs": outputs or ops[-1]["out"]}


def op(name, operands, out, **fields):
    return {"op": name, "in": operands.split(), "out": out.split(), **fields}


def conv(x, out, inputs, channels, kernel=(1, 1), most=127, name="conv", **fields):
    count = channels * inputs // fields.get("groups", 1) * math.prod(kernel)
    weights = random.Random(SEED).choices(range(-most, most + 1), k=count)
    return op(name, x, out, channels=channels, kernel=list(kernel), weights=weights, **fields)


def table(*entries):
    return {"format": "waiops-tiles/1", "tiles": list(entries)}


def plans_in(program):
    """The plan of each tiled kernel, less the fields that are 0."""
    return [
        {name: int(value) for name, value in re.findall(r"(\w+) = ([1-9]\d*)", plan)}
        for plan in re.findall(r"contraction = .* plan = \{(.*?)\}", program)
    ]


def plan_of(tile):
    """What `plans_in` gives for a table's spelling of a tile."""
    plan = dict.fromkeys(("rows", "fragments", "down", "across", "rounds", "passes", "stages"), 1)
    return plan | {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", tile)}


class LoweringTest(ProgramTest):
    def setUp(self):
        super().setUp()
        print("seed", SEED)

    def lower(self, model, target, *passes):
        """The program, after waiops-build-kernels and then `passes`."""
        self.call("waiops-translate", model, "--import-graph", "-o", "graph.mlir")
        first = (f"--waiops-decide=target={target} mode=tiled", "--waiops-build-kernels")
        return self.call("waiops-opt", "graph.mlir", *first, *passes).stdout

    def with_tiles(self, model, target, tiles, *passes):
        choose = f"--waiops-choose-tiles=table='{json.dumps(tiles)}'"
        return self.lower(model, target, choose, *passes)

    def entry(self, model, target, tile, sites=SMALL):
        """An entry for the model's one tiled layer. Its key is the compiler's to spell."""
        program = self.lower(model, target, "--waiops-choose-tiles=candidate=0")
        (label,) = re.findall(r'waiops\.kernel "[^"{]*(\{[^"]*\})"', program)
        return json.loads(label.replace(r"\22", '"')) | {"tile": tile, "sites": sites}

    def picture(self, channels, sides, lo=-128, hi=127):
        data = random.Random(SEED).choices(range(lo, hi + 1), k=channels * math.prod(sides))
        return self.write("x.json", {"shape": [channels, *sides], "data": data})

    def assert_exact(self, model, picture, target, *flags):
        run = ("waiops", "run", model, "-i", picture, "--digest")
        got = self.call(*run, "--device", "vulkan", "--target", target, *flags).stdout
        self.assertEqual(got, self.call(*run, "--device", "interp").stdout)
