"""How a random graph grows: for each operator, a way to apply it to a given tensor."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from reference.arithmetic import INT64, ROUNDINGS, Interval, clamp, signed
from reference.refusal import require
from reference.tensor import Sides

from .builder import INT8, INT16, UINT8, Builder, Value

#: The most that one step may cost, so that thousands of graphs are affordable.
MAX_ELEMENTS = 6000
MAX_PRODUCTS = 300_000

CHANNELS = (1, 1, 2, 2, 3, 3, 4, 4, 5, 8, 9, 12, 16, 17, 32, 33, 36, 64)


class RandomGraph(Builder):
    def __init__(self, name: str) -> None:
        super().__init__(name, max_elems=MAX_ELEMENTS)
        self.pick, self.between = self.random.choice, self.random.randint
        self.declare_sides = self.chance(0.5)
        #: Half the graphs stay near 32 bits, or too few would run at acc32.
        self.most_bits = self.pick([8, 8, 12, 16, 32, 32, 63, 63])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def integers(self, count: int, lo: int, hi: int) -> list[int]:
        return [self.between(lo, hi) for _ in range(count)]

    def span(self, most_bits: int = 63) -> Interval:
        """Of 1 to 63 bits, often at the edge of a limb or just past it."""
        bits = self.pick([8, 8, 8, 16, 24, 32, self.between(1, 63), self.between(1, 63)])
        size = 2 ** max(1, min(bits, most_bits, self.most_bits))
        lo = self.pick(
            [0, 0, -size // 2, -size // 2, -size // 2, 1, -self.between(-size // 2, size)]
        )
        return Interval(lo, min(lo + size - 1 + self.pick([0, 0, 0, 0, 1, -1]), INT64.hi))

    def room(self, x: Value) -> int:
        """About how many bits a factor of `x` may have."""
        return 62 - x.range.magnitude().hi.bit_length()

    def rounding(self, *others: str) -> str:
        return self.pick([*ROUNDINGS, *others])

    def per_channel(self, x: Value, span: Interval) -> list[int]:
        return self.numbers(self.pick([1, x.channels]), span)

    def optional(self, **fields: Any) -> dict[str, Any]:
        return {key: value for key, value in fields.items() if self.chance(0.6)}

    def operand(self, channels: int, sides: Sides, span: Interval | None = None) -> Value:
        """A tensor of that shape: one that is there already, a constant or a new input."""
        shape = (channels, *sides)
        require(channels * sides[0] * sides[1] <= MAX_ELEMENTS, "too_large", "an operand")
        known = [x for x in self.values if x.shape == shape]
        if known and span is None and self.chance(0.75):
            return self.pick(known)
        span = span or self.span()
        if sides != self.passed[0].shape.sides and self.chance(0.3):
            data = self.numbers(channels * sides[0] * sides[1], span)
            return self.op("constant", shape=list(shape), data=data)
        return self.input(shape, span)

    def partner(self, x: Value) -> Value:
        return self.operand(x.channels, x.shape.sides)

    def divisor(self, count: int) -> int:
        return self.pick([d for d in range(1, count + 1) if count % d == 0])

    def at_least(self, x: Value, lo: int) -> Value:
        return x if x.range.lo >= lo else self.op("clamp", x, lo=lo)

    def divisible(self, x: Value, factor: int) -> Value:
        ragged = x.shape.height % factor or x.shape.width % factor
        return self.op("pad_rep", x, multiple=factor) if ragged or self.chance(0.5) else x

    def narrowed(self, x: Value) -> Value:
        span = self.pick([INT8, INT8, UINT8, Interval(0, 127), INT16, self.span()])
        return self.requantise(x, span, self.between(0, 3), round=self.rounding("double"))


Recipe = Callable[[RandomGraph, Value], Value]


def convolution(kind: str, g: RandomGraph, x: Value) -> Value:
    groups = g.pick([1, 1, 1, x.channels, g.divisor(x.channels)])
    channels = groups * (g.pick(CHANNELS) if groups == 1 else g.pick([1, 1, 2, 3]))
    kernel = g.pick([[1, 1], [3, 3], g.integers(2, 1, 5)])
    products = channels * x.shape.elements // groups * kernel[0] * kernel[1]
    require(products <= MAX_PRODUCTS, "too_large", "a convolution")
    fields: dict[str, Any] = {"pad": [k // 2 for k in kernel] * 2}
    if g.chance(0.7 if kind == "conv_transpose" else 0.4):
        fields = g.optional(
            stride=g.integers(2, 1, 3), dilation=g.integers(2, 1, 3), pad=g.integers(4, 0, 3)
        )
    if kind == "conv_transpose":
        fields["output_pad"] = [g.between(0, step - 1) for step in fields.get("stride", [1, 1])]
    span = INT8 if g.chance(0.5) else g.span(g.room(x) - 6)
    bias = g.numbers(channels, g.span(60))
    return g.conv(x, channels, kernel, span, kind, groups=groups, bias=bias, **fields)


def layer(g: RandomGraph, x: Value) -> Value:
    """A convolution and a chain that can fuse into it. Its steps stay open to other consumers."""
    y = convolution(g.pick(["conv", "conv", "conv", "conv_transpose"]), g, x)
    if g.chance(0.8):
        y = g.narrowed(y)
    followers = "add mul table leaky pixel_shuffle fold clamp abs".split()
    for _ in range(g.between(0, 2)):
        y = RECIPES[g.pick(followers)](g, y)
    return y


def fold(g: RandomGraph, x: Value) -> Value:
    half = max(1, x.channels // 2)
    first, second = g.pick(
        [(slice(0, None, 2), slice(1, None, 2)), (slice(half), slice(half, None))]
    )
    channels = list(range(2 * half))
    parts = [g.op("take", x, indices=channels[part]) for part in (first, second)]
    return g.op(g.pick(["add", "mul", "max"]), *parts)


def fully_connected(g: RandomGraph, x: Value) -> Value:
    channels, transposed = g.pick(CHANNELS), g.chance(0.5)
    rows, columns = (x.channels, channels) if transposed else (channels, x.channels)
    operands = [x, g.operand(rows, (1, columns), g.span(g.room(x) - 5))]
    if g.chance(0.5):
        operands.append(g.operand(channels, (1, 1)))
    return g.op("fully_connected", *operands, channels=channels, transpose_weights=transposed)


def apply(g: RandomGraph, x: Value) -> Value:
    groups = g.divisor(x.channels)
    return g.op("apply", g.operand(x.channels, (1, x.channels // groups)), x, groups=groups)


def rescale(g: RandomGraph, x: Value) -> Value:
    fields = g.optional(
        mul=g.per_channel(x, g.span(g.room(x))),
        add=g.per_channel(x, g.span(61)),
        shift=g.per_channel(x, Interval(0, g.pick([4, 16, 40, 62]))),
    )
    return g.op("rescale", x, round=g.rounding("double"), **fields)


def leaky(g: RandomGraph, x: Value) -> Value:
    span = g.span(g.room(x))
    shift = g.per_channel(x, Interval(0, min(62, span.magnitude().hi.bit_length() + 4)))
    return g.op("leaky", x, mul=g.per_channel(x, span), shift=shift, round=g.rounding())


def clamped(g: RandomGraph, x: Value) -> Value:
    lo, hi = sorted(g.numbers(2, g.pick([x.range, g.span()])))
    return g.op("clamp", x, **g.optional(lo=lo, hi=hi))


def table(g: RandomGraph, x: Value) -> Value:
    count = g.pick([1, 2, 17, 256, 257])
    covering = clamp(((x.range.hi - x.range.lo) // count).bit_length(), 0, 14)
    frac = g.pick([0, covering, covering, g.between(0, 14)])
    origin = g.pick([x.range.lo, x.range.lo, g.number(x.range)])
    return g.op("table", x, origin=origin, frac=frac, values=g.numbers(count, g.span(62 - frac)))


def softmax(g: RandomGraph, x: Value) -> Value:
    values = g.numbers(g.between(1, 40), Interval(0, g.span(30).magnitude().hi))
    values[0] += 1
    shift = clamp((x.range.hi - x.range.lo).bit_length() - g.between(3, 7), 0, 62)
    return g.op("softmax", x, values=values, shift=shift, bits=g.between(0, 30), round=g.rounding())


def reduce(g: RandomGraph, x: Value) -> Value:
    over = g.pick(["channels", "positions"]) if g.declare_sides else "channels"
    return g.op("reduce", x, kind=g.pick(["sum", "max", "argmax"]), over=over)


def concat(g: RandomGraph, x: Value) -> Value:
    parts = [x]
    for _ in range(g.pick([0, 1, 1, 2, 9])):
        known = [y for y in g.values if y.shape.sides == x.shape.sides]
        parts.append(g.pick(known) if g.chance(0.7) else g.operand(g.between(1, 5), x.shape.sides))
    g.random.shuffle(parts)
    return g.op("concat", *parts)


def expand(g: RandomGraph, x: Value) -> Value:
    channels, height, width = (g.pick([1, size]) for size in x.shape)
    return g.op("expand", g.operand(channels, (height, width)), x)


def max_pool(g: RandomGraph, x: Value) -> Value:
    kernel = g.integers(2, 1, 4)
    fields = g.optional(stride=g.integers(2, 1, 3), pad=[g.between(0, k - 1) for k in kernel * 2])
    return g.op("max_pool", x, kernel=kernel, **fields)


def pad(g: RandomGraph, x: Value) -> Value:
    mode = g.pick(["constant", "edge", "reflect"])
    return g.op(
        "pad", x, pad=g.integers(4, 0, 2), mode=mode, **g.optional(value=g.number(g.span()))
    )


def pad_same(g: RandomGraph, x: Value) -> Value:
    fields = g.optional(stride=g.integers(2, 1, 3), lower=True, value=g.number(g.span()))
    return g.op("pad_same", x, kernel=g.integers(2, 1, 5), **fields)


def crop(g: RandomGraph, x: Value) -> Value:
    fields: dict[str, Any] = {}
    for start_key, length_key, side in ("y", "h", x.shape.height), ("x", "w", x.shape.width):
        start = g.between(0, side // 2)
        length = g.between((side - start + 1) // 2, side - start)
        fields[start_key] = {"scalar": g.scalar(0, start)} if g.chance(0.25) else start
        fields[length_key] = {"scalar": g.scalar(1, length)} if g.chance(0.25) else length
    return g.op("crop", x, **fields)


def crop_to(g: RandomGraph, x: Value) -> Value:
    smaller = [y for y in g.values if all(map(int.__le__, y.shape.sides, x.shape.sides))]
    return g.op("crop_to", x, g.pick(smaller))


def pixel_shuffle(g: RandomGraph, x: Value) -> Value:
    factors = [f for f in (2, 3, 4) if x.channels % (f * f) == 0]
    require(bool(factors) or g.chance(0.1), "model_mismatch", "no factor but 1")
    return g.op("pixel_shuffle", x, factor=g.pick(factors or [1]))


def pixel_unshuffle(g: RandomGraph, x: Value) -> Value:
    factor = g.between(1, 3)
    return g.op("pixel_unshuffle", g.divisible(x, factor), factor=factor)


def warp(g: RandomGraph, x: Value) -> Value:
    frac = g.between(0, 8)
    flow = g.operand(2, x.shape.sides, signed(frac + 3) if g.chance(0.7) else None)
    return g.op("warp", x, flow, frac=frac)


def gains(g: RandomGraph, x: Value) -> Value:
    """A row of constants that a scalar picks, applied to each channel."""
    lo, rows = g.between(-2, 2), g.between(1, 4)
    data = g.numbers(rows * x.channels, g.span(g.room(x)))
    row = g.op("constant", shape=[x.channels, 1, 1], data=data, row=g.scalar(lo, lo + rows - 1))
    return g.op(g.pick(["mul", "add"]), x, g.op("expand", row, x))


def paired(kind: str, g: RandomGraph, x: Value) -> Value:
    return g.op(kind, *g.random.sample([x, g.partner(x)], 2))


def sized(recipe: Recipe) -> Recipe:
    def guarded(g: RandomGraph, x: Value) -> Value:
        require(g.declare_sides, "model_mismatch", "no declared sides")
        return recipe(g, x)

    return guarded


RECIPES: dict[str, Recipe] = {
    **{kind: partial(convolution, kind) for kind in ("conv", "conv_transpose")},
    **{kind: partial(paired, kind) for kind in ("add", "sub", "mul", "min", "max")},
    **{recipe.__name__: recipe for recipe in (layer, fold, fully_connected, apply, rescale, leaky)},
    **{recipe.__name__: recipe for recipe in (table, reduce, concat, expand, max_pool, pad, warp)},
    **{recipe.__name__: recipe for recipe in (pad_same, crop, crop_to, gains)},
    **{recipe.__name__: recipe for recipe in (pixel_shuffle, pixel_unshuffle)},
    "clamp": clamped,
    "narrow": RandomGraph.narrowed,
    "abs": lambda g, x: g.op("abs", x),
    "isqrt": lambda g, x: g.op("isqrt", g.at_least(x, 0)),
    "div": lambda g, x: g.op("div", x, g.at_least(g.partner(x), 1), round=g.rounding()),
    "bucketize": lambda g, x: g.op(
        "bucketize", x, thresholds=sorted(g.numbers(g.pick([1, 2, 9, 300]), x.range))
    ),
    "gram": sized(lambda g, x: g.op("gram", x, g.partner(x), groups=g.divisor(x.channels))),
    "l2norm": sized(lambda g, x: g.op("l2norm", x, bits=g.between(0, 30), round=g.rounding())),
    "softmax": sized(softmax),
    "mean": sized(lambda g, x: g.op("mean", x, round=g.rounding())),
    "take": lambda g, x: g.op("take", x, indices=g.integers(g.pick(CHANNELS), 0, x.channels - 1)),
    "pad_rep": lambda g, x: g.op("pad_rep", x, multiple=g.between(1, 5)),
    "subpos_split": lambda g, x: g.pick(g.results("subpos_split", g.divisible(x, 2))),
    "subpos_merge": lambda g, x: g.op("subpos_merge", x, *(g.partner(x) for _ in range(3))),
}

#: What a step draws from. Layers are what the lowering works hardest on.
STEPS: Sequence[str] = [*RECIPES, *["layer"] * 10, "gram", "l2norm", "softmax", "mean"]
