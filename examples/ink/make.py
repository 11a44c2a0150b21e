#!/usr/bin/env python3
"""Writes ink.json and hills.png, beside this script or in the folder given.

The graph doubles a picture's size and outlines its edges in ink. Its weights come from the
formulas below, not from training.
"""

import json
import math
import struct
import sys
import zlib
from pathlib import Path

COLOURS = 3
FEATURES = 32  # the colours, and then one edge detector for each direction
TAPS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
LUMA = (0.3, 0.6, 0.1)


def feature_weight(feature: int, colour: int, dy: int, dx: int) -> int:
    """In 64ths."""
    if feature < COLOURS:
        return 64 if (feature, dy, dx) == (colour, 0, 0) else 0
    angle = 2 * math.pi * (feature - COLOURS) / (FEATURES - COLOURS)
    sobel = dx * (2 - abs(dy)) * math.cos(angle) + dy * (2 - abs(dx)) * math.sin(angle)
    return round(24 * LUMA[colour] * sobel)


def pixel_weight(channel: int, feature: int, dy: int, dx: int) -> int:
    """In 112ths: bilinear enlargement of a colour, less a share of every edge."""
    colour, corner = divmod(channel, 4)
    near = {0: 3, 2 * (corner // 2) - 1: 1}.get(dy, 0) * {0: 3, 2 * (corner % 2) - 1: 1}.get(dx, 0)
    if feature >= COLOURS:
        return -2 * near
    return 7 * near if feature == colour else 0


def graph() -> str:
    first = [
        feature_weight(f, c, *tap) for f in range(FEATURES) for c in range(COLOURS) for tap in TAPS
    ]
    second = [
        pixel_weight(c, f, *tap)
        for c in range(4 * COLOURS)
        for f in range(FEATURES)
        for tap in TAPS
    ]
    bias = [0 if feature < COLOURS else -64 * 8 for feature in range(FEATURES)]
    byte = {"lo": 0, "hi": 255}
    steps: list[tuple[str, str, dict[str, object]]] = [
        ("pad", "framed", {"pad": [2, 2, 2, 2], "mode": "edge"}),
        ("conv", "sums", {"channels": FEATURES, "kernel": [3, 3], "bias": bias, "weights": first}),
        ("rescale", "scaled", {"shift": [6]}),
        ("clamp", "features", {**byte}),
        ("conv", "mixed", {"channels": 4 * COLOURS, "kernel": [3, 3], "weights": second}),
        ("rescale", "levels", {"mul": [round(2**12 / 112)], "shift": [12]}),
        ("clamp", "corners", {**byte}),
        ("pixel_shuffle", "inked", {"factor": 2}),
    ]
    operands = ["picture"] + [out for _, out, _ in steps]
    ops = ",\n  ".join(
        json.dumps({"op": op, "in": [operand], "out": [out], **fields}, separators=(",", ":"))
        for operand, (op, out, fields) in zip(operands, steps, strict=False)
    )
    inputs = json.dumps([{"name": "picture", "channels": COLOURS, **byte}])
    return (
        f'{{"format": "waiops/1",\n "inputs": {inputs},\n "ops": [\n  {ops}],\n'
        ' "outputs": ["inked"]}\n'
    )


def scene(x: float, y: float) -> tuple[float, float, float]:
    if y > 74 + 7 * math.sin(x / 21 + 2):
        return 40, 110 - y / 4, 60
    if y > 56 + 11 * math.sin(x / 17) + 3 * math.sin(x / 7):
        return 110, 175, 90
    if math.hypot(x - 94, y - 26) < 14:
        return 255, 235, 120
    if min(math.hypot(x - 24 - 9 * i, y - 24 + 5 * (i % 2)) for i in range(3)) < 8:
        return 255, 255, 255
    return 70 + 2.4 * y, 140 + 1.4 * y, 235


def picture(height: int = 96, width: int = 128) -> bytes:
    def pixel(x: int, y: int) -> bytes:
        samples = [scene(x + i / 3, y + j / 3) for i in range(3) for j in range(3)]
        return bytes(round(sum(levels) / len(samples)) for levels in zip(*samples, strict=True))

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(width)) for y in range(height))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    parts = header, b"IDAT" + zlib.compress(rows, 9), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    (folder / "ink.json").write_text(graph())
    (folder / "hills.png").write_bytes(picture())
