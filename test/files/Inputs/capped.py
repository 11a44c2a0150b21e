"""Runs a bundle with a cap on the address space, which counts memory that is never touched too."""

import struct
import zlib

from programs import ProgramTest, chunk


def blank_png(height, width, colour_type=0, rows=None):
    """Black pixels of 8 bits. With `rows`, the data has that many, whatever the header says."""
    line = bytes(1 + width * (3 if colour_type == 2 else 1))
    lines = min(rows or height, max(1, 2**22 // len(line)))
    blocks, rest = divmod(rows or height, lines)
    # After a full flush, a block of deflate stands by itself and can be repeated.
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(line * lines) + packer.flush(zlib.Z_FULL_FLUSH)
    checksum = (len(line) * (rows or height) % 65521) << 16 | 1  # Adler-32, of zeros
    stream = b"\x78\x9c" + block * blocks + packer.compress(line * rest) + packer.flush()
    header = struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0)
    body = chunk(b"IDAT", stream + struct.pack(">I", checksum)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + body


class CappedTest(ProgramTest):
    def compile(self, graph):
        flags = ("--target", "x86-64", "--no-base", "-o", "g.waib")
        self.call("waiops", "compile", self.write("g.json", graph), *flags)

    def run_within(self, mebibytes, *arguments, status=0):
        cap = ("sh", "-c", f'ulimit -v {mebibytes * 1024}; exec "$@"', "sh")
        run = ("waiops-run", "run", "g.waib", "--device", "cpu", "--threads", "1")
        return self.call(*cap, *run, *arguments, status=status)
