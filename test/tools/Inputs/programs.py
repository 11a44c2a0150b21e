"""What the tests of the programs share: a scratch folder, and files written without the product."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

INPUTS = Path(__file__).resolve().parent
BLUR, ACCUMULATE, DIFFERENCE, ROW = (
    INPUTS / f"{name}.json" for name in ("blur", "accumulate", "difference", "row")
)
PACKING = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I"}
PACKING |= {"i8": "q", "u8": "Q", "f2": "e", "f4": "f", "f8": "d"}
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]


def npy(descr, shape, values, fortran=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    order = ">" if descr[0] == ">" else "<"
    body = struct.pack(f"{order}{len(values)}{PACKING[descr[1:]]}", *values) if values else b""
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + body


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(rows, colour_type, depth=8, chunks=b"", interlace=False, claimed=None):
    """`rows` holds rows of pixels, and a pixel is a tuple of samples."""
    raw = b""
    for top, left, down, across in ADAM7 if interlace else [(0, 0, 1, 1)]:
        for row in rows[top::down]:
            if bits := "".join(f"{s:0{depth}b}" for pixel in row[left::across] for s in pixel):
                bits += "0" * (-len(bits) % 8)
                raw += b"\0" + int(bits, 2).to_bytes(len(bits) // 8, "big")
    width, height = claimed or (len(rows[0]), len(rows))
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace)
    body = chunks + chunk(b"IDAT", zlib.compress(raw)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + body


def row(*values):
    return {"shape": [1, 1, len(values)], "data": list(values)}


def identity(channels, lo, hi, **more):
    inputs = [{"name": "x", "channels": channels, "lo": lo, "hi": hi}]
    return {"format": "waiops/1", "inputs": inputs, "ops": [], "outputs": ["x"], **more}


def vector(**changes):
    """A sequence with state, whose second decode is refused."""
    decodes = [
        {"inputs": [row(1, 2, 3)], "scalars": [], "expect": {"outputs": [row(1, 2, 3)]}},
        {"inputs": [row(1, 1, 10)], "expect": {"refuse": "field_range", "site": "input:0"}},
        {"inputs": [row(1, 1, 1)], "expect": {"outputs": [row(2, 3, 4)]}},
    ]
    graph = json.loads(ACCUMULATE.read_text())
    known = {"id": "sums", "graph": graph, "load": "ok", "profile": "acc32"}
    return known | {"bounds": [[[0, 100]]], "decodes": decodes} | changes


class ProgramTest(unittest.TestCase):
    """Each test runs in an empty folder, with a cache of its own beside it."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        self.cache = Path(scratch.name) / "cache"
        os.environ["WAIOPS_CACHE_DIR"] = str(self.cache)
        (Path(scratch.name) / "work").mkdir()
        os.chdir(Path(scratch.name) / "work")

    def write(self, name, content):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
        return name

    def data(self, name):
        return json.loads(Path(name).read_text())["data"]

    def call(self, *command, status=0, env=None):
        done = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | (env or {}),
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def fails(self, status, pattern, *command, env=None):
        """The command ends so, says so on its last line, and leaves the folder as it was."""

        def contents():
            return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

        before = contents()
        done = self.call(*command, status=status, env=env)
        lines = done.stderr.splitlines()
        self.assertRegex(lines[-1], "^waiops: .*" + pattern)
        if status == 3:
            self.assertEqual(len(lines), 1, "a refusal is one line")
        self.assertEqual(contents(), before)
        return done
