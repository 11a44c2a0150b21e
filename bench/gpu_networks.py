"""The benchmark's own graphs: three untuned networks, and a graph's copy with 16-bit weights."""

import json
import math
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

Graph = dict[str, Any]

CODES = {"I8": "b", "U8": "B", "I16": "h", "U16": "H", "I32": "i", "U32": "I", "I64": "q"}
WEIGHT_DEVIATION = 40
#: The greatest weight that two signed bytes can spell as 256·hi + lo.
WIDEST_WEIGHT = 32639


@dataclass(frozen=True)
class Conv:
    """Keeps the sides, but for its stride. A `shuffle` above 1 is a pixel_shuffle after it."""

    channels: int
    kernel: int
    activation: Literal["relu", "leaky", "none", "pixels"] = "none"
    stride: int = 1
    transposed: bool = False
    shuffle: int = 1


@dataclass(frozen=True)
class Residual:
    body: tuple[Conv, ...]


@dataclass(frozen=True)
class Network:
    """One description gives both the integer graph and its floating-point twin."""

    channels: int
    lo: int
    hi: int
    sides: tuple[int, int]  # of the input, for a 1080p frame
    sample_sides: tuple[int, int]  # small enough for the interpreter
    layers: tuple[Conv | Residual, ...]


SUBPIXEL_STAGE = Residual((Conv(128, 3, "leaky"),) * 2), Conv(512, 3, "leaky", shuffle=2)
#: To an RGB picture of twice the sides.
TO_PIXELS = Conv(12, 3, "pixels", shuffle=2)

NETWORKS = {
    "encoder": Network(
        3, 0, 255, (1088, 1920), (75, 141),
        (*[Conv(128, 5, "relu", stride=2)] * 3, Conv(192, 5, stride=2)),
    ),
    "subpixel": Network(
        128, -128, 127, (68, 120), (3, 5),
        (*SUBPIXEL_STAGE * 3, TO_PIXELS),
    ),
    "oddwidths": Network(
        150, -128, 127, (68, 120), (5, 9),
        (*[Conv(width, 5, "relu", stride=2, transposed=True) for width in (112, 80, 48)],
         TO_PIXELS),
    ),
}  # fmt: skip


def pack(graph: Graph) -> bytes:
    """The packed spelling (SPEC §2), with each list of weights in the narrowest signed type."""
    header: dict[str, Any] = {}
    body, ops = b"", []
    for index, op in enumerate(graph["ops"]):
        if weights := op.get("weights"):
            dtype = "I8" if -128 <= min(weights) and max(weights) <= 127 else "I16"
            data = struct.pack(f"<{len(weights)}{CODES[dtype]}", *weights)
            name, span = f"{index}.weights", [len(body), len(body) + len(data)]
            header[name] = {"dtype": dtype, "shape": [len(weights)], "data_offsets": span}
            body += data
            op = op | {"weights": {"tensor": name}}
        ops.append(op)
    header["__metadata__"] = {"waiops": json.dumps(graph | {"ops": ops})}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


def unpack(file: bytes) -> Graph:
    """A trusted packed graph, with its tensors as lists."""
    start = 8 + int.from_bytes(file[:8], "little")
    header = json.loads(file[8:start])
    graph = json.loads(header["__metadata__"]["waiops"])
    for op in graph["ops"]:
        for key, value in op.items():
            if isinstance(value, dict) and "tensor" in value:
                entry = header[value["tensor"]]
                layout = f"<{math.prod(entry['shape'])}{CODES[entry['dtype']]}"
                op[key] = list(struct.unpack_from(layout, file, start + entry["data_offsets"][0]))
    return graph


@dataclass(frozen=True)
class Tensor:
    name: str
    channels: int
    rms: float  # an estimate, from which each layer is scaled to fill its range


class Builder:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.ops: list[dict[str, Any]] = []
        normal = NormalDist(0, WEIGHT_DEVIATION)
        self.quantiles = [round(normal.inv_cdf((byte + 0.5) / 256)) for byte in range(256)]

    def emit(self, op: str, *operands: str, **fields: Any) -> str:
        name = f"{op}{len(self.ops)}"
        self.ops.append({"op": op, "in": list(operands), "out": [name], **fields})
        return name

    def rescale(self, x: str, channels: int, gain: float, zero: int = 0) -> str:
        """15-bit multipliers and a shift for each channel, as a quantiser leaves them."""
        gains = [math.frexp(gain * self.random.uniform(0.8, 1.2)) for _ in range(channels)]
        shifts = [15 - exponent for _, exponent in gains]
        offset = {"add": [zero << shift for shift in shifts]} if zero else {}
        multipliers = [int(fraction * 2**15) for fraction, _ in gains]
        return self.emit("rescale", x, mul=multipliers, shift=shifts, **offset)

    def conv(self, x: Tensor, layer: Conv) -> Tensor:
        taps = x.channels * layer.kernel**2
        met = taps / layer.stride**2 if layer.transposed else taps
        deviation = WEIGHT_DEVIATION * x.rms * math.sqrt(met)
        y = self.emit(
            "conv_transpose" if layer.transposed else "conv",
            x.name,
            channels=layer.channels,
            kernel=[layer.kernel] * 2,
            stride=[layer.stride] * 2,
            pad=[layer.kernel // 2] * 4,
            weights=[self.quantiles[b] for b in self.random.randbytes(taps * layer.channels)],
            bias=[round(self.random.uniform(-0.2, 0.2) * deviation) for _ in range(layer.channels)],
            **({"output_pad": [layer.stride - 1] * 2} if layer.transposed else {}),
        )
        if layer.activation == "leaky":
            y = self.emit("leaky", y, mul=[164], shift=[14])
        spread = 64 if layer.activation == "relu" else 36
        zero = 128 if layer.activation == "pixels" else 0
        lo = 0 if layer.activation in ("relu", "pixels") else -128
        y = self.rescale(y, layer.channels, spread / deviation, zero)
        y = self.emit("clamp", y, lo=lo, hi=lo + 255)
        if layer.shuffle > 1:
            y = self.emit("pixel_shuffle", y, factor=layer.shuffle)
        rms = spread / math.sqrt(2) if layer.activation in ("relu", "leaky") else spread
        return Tensor(y, layer.channels // layer.shuffle**2, rms)

    def chain(self, x: Tensor, layers: Sequence[Conv | Residual]) -> Tensor:
        for layer in layers:
            if isinstance(layer, Conv):
                x = self.conv(x, layer)
                continue
            branch = self.chain(x, layer.body)
            total = self.emit("add", x.name, branch.name)
            y = self.emit("clamp", total, lo=-128, hi=127)
            x = Tensor(y, x.channels, math.hypot(x.rms, branch.rms))
        return x


def build(name: str) -> Graph:
    """The network with random weights, seeded by its name, for inputs that fill their range."""
    network, builder = NETWORKS[name], Builder(name)
    lo, hi = network.lo, network.hi
    rms = math.sqrt((lo * lo + lo * hi + hi * hi) / 3)
    builder.chain(Tensor("x", network.channels, rms), network.layers)
    builder.ops[-1]["out"] = ["y"]
    return {
        "format": "waiops/1",
        "max_elems": 2**32,
        "inputs": [{"name": "x", "channels": network.channels, "lo": lo, "hi": hi}],
        "ops": builder.ops,
        "outputs": ["y"],
    }


def sample_input(name: str) -> dict[str, list[int]]:
    network, generator = NETWORKS[name], random.Random(f"{name} input")
    shape = [network.channels, *network.sample_sides]
    data = [generator.randint(network.lo, network.hi) for _ in range(math.prod(shape))]
    return {"shape": shape, "data": data}


def widen_weights(graph: Graph) -> Graph:
    """The same network with 8 more bits, all random, in each weight.

    Each sum grows 256 times, and stays so until a rescale takes the factor out again.
    """
    generator = random.Random("16-bit weights")
    grown: set[str] = set()
    ops = []
    for op in map(dict, graph["ops"]):
        takes_grown = not grown.isdisjoint(op["in"])
        if op["op"] in ("conv", "conv_transpose") and not takes_grown:
            low_bytes = generator.randbytes(len(op["weights"]))
            op["weights"] = [
                max(-WIDEST_WEIGHT, min(WIDEST_WEIGHT, 256 * weight + low - 128))
                for weight, low in zip(op["weights"], low_bytes, strict=True)
            ]
            if "bias" in op:
                op["bias"] = [256 * int(bias) for bias in op["bias"]]
            grown.update(op["out"])
        elif takes_grown and op["op"] == "rescale":
            op["shift"] = [shift + 8 for shift in op.get("shift", [0])]
            if "add" in op:
                op["add"] = [256 * int(add) for add in op["add"]]
        elif takes_grown and op["op"] in ("clamp", "leaky"):
            op |= {end: 256 * int(op[end]) for end in ("lo", "hi") if end in op}
            grown.update(op["out"])
        elif takes_grown:
            raise ValueError(f"a sum reaches {op['op']} before any rescale")
        ops.append(op)
    if not grown.isdisjoint(graph["outputs"]):
        raise ValueError("a sum reaches an output before any rescale")
    return graph | {"ops": ops}
