"""Sums of products of two tensors: fully_connected, gram and apply."""

from collections.abc import Iterator
from itertools import product

from reference.arithmetic import Interval, signed
from reference.vectors import Vector

from ..builder import INT8, INT16, UINT8, Builder, row, verdict_for

#: Both operands' ranges, on either side of one and of two limbs.
OPERANDS = {
    "s8-s8": (INT8, INT8),
    "u8-s8": (UINT8, INT8),
    "u8-u8": (UINT8, UINT8),
    "offsets": (Interval(1000, 1255), Interval(-300, -45)),
    "just-past-a-limb": (Interval(-128, 128), Interval(0, 256)),
    "s16-s8": (INT16, INT8),
    "s16-u16": (INT16, Interval(0, 65535)),
    "s40-s17": (signed(40), signed(17)),
}


def finished(g: Builder) -> Vector:
    g.feed()
    if sum(x.shape.elements for x in g.passed) < 700:
        g.feed_ends()
    return g.finish()


def fully_connected() -> Iterator[Vector]:
    sizes = [(64, 32, 1, 33), (33, 17, 3, 6), (130, 3, 1, 1), (17, 16, 2, 8)]
    sizes += [(3, 33, 1, 3), (32, 33, 1, 17), (16, 1, 4, 4), (1, 3, 2, 2)]
    for k, (name, (x_span, w_span)) in enumerate(OPERANDS.items()):
        depth, channels, height, width = sizes[k]
        transposed = k % 2 == 1
        g = Builder(f"fully_connected/{depth}-to-{channels}-{name}")
        operands = [
            g.input((depth, height, width), x_span),
            g.input((depth, 1, channels) if transposed else (channels, 1, depth), w_span),
        ]
        if k % 3:
            operands.append(g.input((channels, 1, 1), signed(20)))
        g.op("fully_connected", *operands, channels=channels, transpose_weights=transposed)
        yield finished(g)

    for transposed in False, True:
        g = Builder(f"fully_connected/weights-bounded-by-channel{'-transposed' * transposed}")
        x, w = g.input((3, 2, 2), INT8), g.input((3, 1, 3), INT8)
        x = g.op("rescale", x, mul=[1, 2, 3])
        w = g.op("rescale", w, mul=[1, -300, 0], add=[0, 5, 7])
        g.op("fully_connected", x, w, channels=3, transpose_weights=transposed)
        yield finished(g)


def gram_and_apply() -> Iterator[Vector]:
    sizes = [(32, 1, 5, 13), (33, 1, 3, 11), (34, 2, 4, 8), (16, 1, 1, 17)]
    sizes += [(9, 3, 1, 1), (17, 1, 2, 17), (3, 1, 10, 13), (4, 4, 3, 3)]
    for k, (name, (first, second)) in enumerate(OPERANDS.items()):
        channels, groups, height, width = sizes[k]
        shape, title = (channels, height, width), f"{groups}x{channels // groups}-{name}"
        g = Builder(f"gram/{title}", declare_sides=True)
        g.op("gram", g.input(shape, first), g.input(shape, second), groups=groups)
        g.decode(*g.arguments((1, 1)))
        yield finished(g)

        g = Builder(f"apply/{title}")
        v = g.input(shape, second)
        g.op("apply", g.input((channels, 1, channels // groups), first), v, groups=groups)
        yield finished(g)

    g = Builder("gram/of-one-tensor-over-thousands", declare_sides=True)
    x = g.input((3, 41, 50), INT8)
    g.op("gram", x, x)
    g.feed((3, 43))
    yield g.finish()

    g = Builder("long_reductions/gram", declare_sides=True)
    x = g.op("pad", g.input((2, 1, 2), INT8), pad=[255, 510, 0, 0], mode="edge")
    g.op("gram", x, x)
    g.decode(row([-128, -128], channels=2), gives=[[2**31] * 4])
    g.feed()
    yield g.finish(verdict="acc64")


def profile_edges() -> Iterator[Vector]:
    """Two products of 2^(bits - 2) fit when they are negative, and miss by one when positive."""
    for kind, bits, fits in product(("fully_connected", "gram", "apply"), (32, 64), (True, False)):
        g = Builder(f"{kind}/{'fits' if fits else 'misses'}-{bits}", declare_sides=True)
        root = 2 ** (bits // 2 - 1)
        a = g.input((2, 1, 2), Interval(0, root))
        b = g.input((2, 1, 2), Interval(-root, -root) if fits else Interval(0, root))
        g.unchecked(kind, a, b, **({"channels": 2} if kind == "fully_connected" else {}))
        g.feed_ends()
        yield g.finish(verdict=verdict_for(bits, fits))


FAMILIES = [fully_connected, gram_and_apply, profile_edges]
