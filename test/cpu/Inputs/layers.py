"""layers.py NAME: prints the graph of one of the layers below."""

import json
import random
import sys

SEED = 5
BYTE, UNSIGNED, WORD = (-128, 127), (0, 255), (-32768, 32767)


def layer(inputs, outputs, side, bound=BYTE, weight=127, op="conv", weights=None, **fields):
    """The weights are random up to `weight`, unless they are given."""
    count = outputs * inputs // fields.get("groups", 1) * side * side
    draw = random.Random(SEED)
    weights = weights or [draw.randint(-weight, weight) for _ in range(count)]
    fields = {"channels": outputs, "kernel": [side, side], "pad": [side // 2] * 4} | fields
    return {
        "format": "waiops/1",
        "inputs": [{"name": "x", "channels": inputs, "lo": bound[0], "hi": bound[1]}],
        "ops": [{"op": op, "in": ["x"], "out": ["y"], "weights": weights, **fields}],
        "outputs": ["y"],
    }


def magnitude(total):
    """A 3x3 layer in which the weights of each output are not positive, and add up to -total."""
    each = [-128] * (total // 128) + [-(total % 128)]
    return layer(240, 16, 3, weights=(each + [0] * (240 * 9 - len(each))) * 16)


def up(inputs, outputs, side, **fields):
    return layer(inputs, outputs, side, op="conv_transpose", **{"stride": [2, 2]} | fields)


LAYERS = {
    "pointwise": layer(64, 64, 1),
    "ragged": layer(37, 75, 1, UNSIGNED),
    "window": layer(64, 64, 3, UNSIGNED),
    "window-unpadded": layer(40, 24, 3, (3, 200), pad=[0, 0, 0, 0]),
    "window-limbs": layer(32, 16, 3, WORD, weight=3000),
    "large-window": layer(16, 16, 5),
    "strided": layer(24, 20, 3, stride=[2, 3]),
    "dilated": layer(16, 16, 3, dilation=[2, 3]),
    "few-inputs": layer(3, 16, 5, UNSIGNED),
    "depthwise": layer(40, 40, 3, UNSIGNED, groups=40),
    "grouped": layer(30, 45, 3, groups=5),
    "up-4": up(32, 24, 4, pad=[1, 1, 1, 1]),
    "up-5": up(32, 32, 5, output_pad=[1, 0]),
    "up-few-outputs": up(32, 3, 5),
    "up-empty-phases": up(16, 16, 2, stride=[3, 3], pad=[0, 0, 0, 0]),
    # With every input at -128, the sums are the last below 2^25, and then 2^25.
    "last-for-winograd": magnitude(2**18 - 1),
    "first-past-winograd": magnitude(2**18),
}

if __name__ == "__main__":
    print(json.dumps(LAYERS[sys.argv[1]]))
