"""Test pictures, made in integers. Run with a folder, it writes those of the committed streams."""

import hashlib
import shutil
import struct
import sys
import zlib
from pathlib import Path

HILLS = Path(__file__).resolve().parents[3] / "examples/ink/hills.png"


def png(width, height, channels, sample, depth=8):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def row(y):
        samples = (sample(x, y, c) for x in range(width) for c in range(channels))
        return b"\0" + b"".join(value.to_bytes(depth // 8, "big") for value in samples)

    header = struct.pack(">IIBBBBB", width, height, depth, (0, 4, 2, 6)[channels - 1], 0, 0, 0)
    rows = zlib.compress(b"".join(map(row, range(height))))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def noise(x, y, c):
    return hashlib.sha256(struct.pack("<3i", x, y, c)).digest()[0]


def rings(x, y, c):
    """Shading, hard edges and grain."""
    ring = ((x - 30) ** 2 + (y - 20) ** 2) // 300 % 2
    return 30 + 90 * ring + abs((x * (c + 1) + y * (3 - c)) % 200 - 100) + noise(x, y, 0) // 16


def write_all(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(HILLS, folder)
    (folder / "rings.png").write_bytes(png(83, 53, 3, rings))
    (folder / "grey.png").write_bytes(png(21, 70, 1, rings))
    # So unlike a photograph that some latents are beyond their tables.
    (folder / "noise.png").write_bytes(png(32, 17, 3, lambda *at: 255 * (noise(*at) & 1)))


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
