"""Graphs for the tests of `waiops compare`, and a driver with a planted fault."""

import json
import os
import random
from pathlib import Path

SEED = 8
# Numbers that occur in one operator each, by which a fault finds its kernel.
MARK, OTHER_MARK = 12347, 23459
OP_SDOT, OP_SUDOT = 4450, 4452


def planted(fault):
    """The environment in which Vulkan has the fault; see FaultLayer.cpp."""
    folders = [os.environ["FAULT_LAYER"], *filter(None, [os.environ.get("VK_LAYER_PATH")])]
    return {
        "VK_LAYER_PATH": os.pathsep.join(folders),
        "VK_INSTANCE_LAYERS": "VK_LAYER_WAIOPS_fault",
        "PLANTED_FAULT": fault,
    }


def tensor(name, channels, lo=-128, hi=127, **more):
    return {"name": name, "channels": channels, "lo": lo, "hi": hi, **more}


def op(kind, operands, result, /, **fields):
    return {"op": kind, "in": operands.split(), "out": [result], **fields}


def conv(operand, result, inputs, channels, side, kind="conv", **fields):
    draw = random.Random(f"{SEED} {result}")
    count = channels * inputs // fields.get("groups", 1) * side * side
    weights = [draw.randint(-127, 127) for _ in range(count)]
    fields = {"pad": [side // 2] * 4, "kernel": [side, side], "weights": weights} | fields
    return op(kind, operand, result, channels=channels, **fields)


def graph(inputs, ops, outputs=None, **more):
    outputs = outputs or ops[-1]["out"]
    return {"format": "waiops/1", "inputs": inputs, "ops": ops, "outputs": outputs, **more}


def twenty_operators():
    """Only op 5 is a tiled sum, and it has 36,864 weights. Only op 13 has MARK."""
    ops = [
        op("rescale", "x", "centred", add=[-128]),
        conv("centred", "lifted", 2, 4, 3),
        op("rescale", "lifted", "lifted8", shift=[8]),
        op("clamp", "lifted8", "features", lo=-128, hi=127),
        op("take", "features", "spread", indices=[k % 4 for k in range(64)]),
        conv("spread", "mixed", 64, 64, 3),
        op("rescale", "mixed", "mixed8", mul=list(range(64, 128)), shift=[16]),
        op("clamp", "mixed8", "active", lo=0, hi=255),
        op("take", "active", "picked", indices=[3, 20, 41, 62]),
        op("add", "picked features", "residual"),
        op("max_pool", "residual", "pooled", kernel=[2, 2], stride=[2, 2]),
        op("pixel_shuffle", "pooled", "fine", factor=2),
        op("rescale", "fine", "gained", mul=[90]),
        op("clamp", "gained", "limited", hi=MARK),
        op("pad", "limited", "padded", pad=[1, 1, 1, 1], mode="edge"),
        conv("padded", "smoothed", 1, 2, 3, pad=[0] * 4),
        op("rescale", "smoothed", "smoothed8", shift=[7]),
        op("leaky", "smoothed8", "bent", mul=[13], shift=[6]),
        op("abs", "bent", "size"),
        op("sub", "size bent", "folded"),
    ]
    return graph([tensor("x", 2, 0, 255)], ops, ["folded", "bent"])


def codec():
    """Several inputs of unlike sides, scalars, state and declared sides. Op 5 has MARK, and feeds
    only the state."""
    sides = {"max_h": 64, "max_w": 96}
    inputs = [
        tensor("y", 2, **sides),
        tensor("z", 8, max_h=32, max_w=48),
        tensor("memory", 2, -20000, 20000, state={"next": "kept", "like": "y", "init": 5}, **sides),
    ]
    ops = [
        op("pixel_shuffle", "z", "prior", factor=2),
        op("constant", "", "gains", shape=[2, 1, 1], row="rate", data=[90, 99, 110, 120, 127, 130]),
        op("expand", "gains y", "gain"),
        op("mul", "y gain", "scaled"),
        op("add", "scaled memory", "sum"),
        op("clamp", "sum", "kept", lo=-20000, hi=MARK),
        op("add", "prior memory", "picture"),
        op("crop", "picture", "shown", y={"scalar": "top"}, x=0, h={"scalar": "rows"}, w=1),
        op("mean", "picture", "level"),
    ]
    limits = {"rate": (1, 3), "top": (0, 1000), "rows": (1, 1000)}
    scalars = [{"name": name, "lo": lo, "hi": hi} for name, (lo, hi) in limits.items()]
    return graph(inputs, ops, ["shown", "level"], scalars=scalars)


def read_vector(path):
    (line,) = Path(path).read_text().splitlines()
    return json.loads(line)
