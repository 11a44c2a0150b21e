# REQUIRES: runs-x86-64
# UNSUPPORTED: sanitized
# RUN: %python %s
"""A small file that is past a limit is refused in little memory."""

import struct
import unittest
import zlib
from pathlib import Path

import numpy as np
from capped import CappedTest, blank_png
from media import noise, saved, y4m
from PIL import Image
from programs import chunk, identity, npy


def jpeg(height, width, padding=0, **options):
    """A small picture whose header claims these sides."""
    file = bytearray(saved(Image.fromarray(noise(16, 16)), "JPEG", **options))
    start = file.index(b"\xff\xc2" if options.get("progressive") else b"\xff\xc0")
    struct.pack_into(">HH", file, start + 5, height, width)
    return bytes(file) + bytes(padding)


def with_rows(file, stream):
    """A PNG file with other compressed data, and right CRCs."""
    return file[:33] + chunk(b"IDAT", stream) + chunk(b"IEND", b"")


class Limits(CappedTest):
    def check(self, graph, *cases):
        self.compile(graph)
        for name, content, status, pattern in cases:
            with self.subTest(pattern or name):
                done = self.run_within(128, "-i", self.write(name, content), status=status)
                self.assertRegex(done.stderr, pattern or "^$")

    def test_with_the_default_max_elems(self):
        self.check(
            identity(1, 0, 255),
            ("bomb.png", blank_png(40000, 40000), 3, "too_large at input:0: .*max_elems"),
            ("bomb.png", blank_png(8192, 8192, 2), 3, "in colour; give --grey"),
            ("bomb.png", blank_png(1, 1000, rows=2**22), 2, "far more pixels"),
            ("bomb.jpg", jpeg(65000, 65000, 2**23, progressive=True), 3, "too_large at input:0"),
            ("x.y4m", b"YUV4MPEG2 W67108865 H1\nFRAME\n", 3, "too_large at input:0"),
            ("x.y4m", b"YUV4MPEG2 " + b"X" * 2**23, 2, "within 1024 bytes"),
            ("x.json", "[" * 2**23, 2, "too deep"),
            ("x.json", '{"shape":[1,1,1],"data":[' + "0," * (2**23 - 99) + "0]}", 2, "data has"),
            ("x.json", '{"shape":[' + "0," * 2**22 + '0],"data":[]}', 2, "a tensor is"),
            ("x.npy", b"\x93NUMPY\2\0" + struct.pack("<I", 2**23) + b"(" * 2**23, 2, "the most"),
        )

    def test_a_huge_header_on_a_short_file(self):
        self.check(
            identity(1, 0, 255, max_elems=2**32),
            ("x.npy", npy("<i8", (1, 60000, 60000), [1]), 2, "promises 28800000000 bytes"),
            ("x.json", {"shape": [1, 60000, 60000], "data": [1]}, 2, "the data has 1"),
            ("x.y4m", b"YUV4MPEG2 W60000 H60000\nFRAME\n1", 2, "ends inside frame 0"),
            ("x.png", blank_png(60000, 60000, rows=1), 2, "too short for"),
            ("x.jpg", jpeg(60000, 60000), 2, "too short for"),
            # These are long enough to be what they claim.
            ("x.png", blank_png(30000, 30000, rows=9) + bytes(2**20), 2, "Not enough image"),
            ("x.jpg", jpeg(30000, 30000, 2**21), 2, "premature end"),
        )

    def test_late_damage_in_a_large_png(self):
        good = blank_png(12000, 12000)
        rows = good[41:-16]
        last = zlib.compress(bytes(2 * (2**21 - 1)) + b"\5\0")
        self.check(
            identity(1, 0, 255, max_elems=2**32),
            ("x.png", good[:-20], 2, "ends early"),
            ("x.png", good[:-20] + b"?" + good[-19:], 2, "IDAT: CRC error"),
            ("x.png", good[:-12] + chunk(b"t?Xt", b"") + good[-12:], 2, "wrong type"),
            ("x.png", with_rows(good, rows[:-1] + b"?"), 2, "incorrect data check"),
            ("x.png", with_rows(good, rows[:-4]), 2, "Not enough image"),
            ("x.png", blank_png(12000, 12000, rows=11999), 2, "143999999 of 144012000 bytes"),
            ("x.png", blank_png(12000, 12000, rows=40000), 2, "far more pixels"),
            ("x.png", with_rows(blank_png(2**21, 1), last), 2, "unknown filter"),
        )

    def test_short_data_is_measured_without_being_inflated(self):
        # Matches of every length, at many distances, in each kind of block.
        words = b"".join(noise(n).tobytes() * 2 for n in range(3, 300))
        rows = words + noise(20000).tobytes() + words + bytes(9999)
        cases = []
        for level, strategy in (0, 0), (1, 0), (9, 0), (9, zlib.Z_FIXED), (9, zlib.Z_HUFFMAN_ONLY):
            packer = zlib.compressobj(level, strategy=strategy)
            file = with_rows(blank_png(2**21, 1), packer.compress(rows) + packer.flush())
            cases.append(("x.png", file, 2, f" {len(rows)} of {2**22} bytes"))
        self.check(identity(1, 0, 255), *cases)

    def test_late_damage_in_a_large_progressive_jpeg(self):
        picture = Image.new("L", (8192, 8192))
        picture.paste(Image.fromarray(noise(256, 8192)), (0, 7936))
        good = saved(picture, "JPEG", progressive=True)
        self.check(
            identity(1, 0, 255),
            ("x.jpg", good[:-40] + b"\xff\xd9", 2, "premature end"),
            ("x.jpg", jpeg(8192, 8192, 2**18, progressive=True), 2, "premature end"),
        )

    def test_sound_pictures_pass_their_rehearsal(self):
        picture = Image.new("RGB", (4801, 4803))
        picture.paste(Image.fromarray(noise(99, 4801, 3)), (0, 4704))
        file = saved(picture, "JPEG", progressive=True, quality=90)
        self.compile(identity(3, 0, 255, max_elems=2**27))
        self.run_within(1024, "-i", self.write("x.jpg", file), "-o", "y.npy")
        with Image.open("x.jpg") as wanted:
            self.assertTrue((np.load("y.npy").transpose(1, 2, 0) == np.asarray(wanted)).all())
        # At 3 pixels wide, Adam7 stores 14 rows for every 8.
        height = 2**21
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", 3, height, 1, 0, 0, 0, 1))
        rows = zlib.compress(b"\0\xff" * (height // 8 * 14))
        self.compile(identity(1, 255, 255))
        self.run_within(
            1024, "-i", self.write("x.png", with_rows(b"\x89PNG\r\n\x1a\n" + header, rows))
        )

    def test_the_graphs_own_limits(self):
        graph = identity(1, 0, 255, max_elems=2**29)
        graph["inputs"][0] |= {"max_h": 16384, "max_w": 16384}
        self.check(graph, ("x.png", blank_png(16385, 16384), 3, "input:0: .*16384x16384"))
        graph = identity(1, 0, 255, max_elems=2**29) | {"outputs": ["y"]}
        graph["ops"] = [{"op": "take", "in": ["x"], "out": ["y"], "indices": [0, 0, 0]}]
        self.check(graph, ("x.png", blank_png(16384, 16384), 3, "too_large at op:0"))

    def test_the_last_that_fits_and_the_first_that_does_not(self):
        file = saved(Image.new("L", (8, 8)), "JPEG", progressive=True)
        # A first scan of the DC coefficients may be repeated, if it leaves no bits for later.
        start = file.index(b"\xff\xda")
        scan = file[start : file.index(b"\xff\xc4", start)]
        scan = scan[:9] + b"\0" + scan[10:]
        pixel = [np.zeros((1, 1, 1), np.uint8)]
        one = y4m([pixel], "mono")
        self.check(
            identity(1, 255, 255),
            ("x.jpg", file[:start] + scan * 100 + b"\xff\xd9", 3, "field_range"),
            ("x.jpg", file[:start] + scan * 101 + b"\xff\xd9", 2, "101 scans"),
            ("x.png", blank_png(1, 2**22), 3, "field_range"),
            ("x.png", blank_png(1, 2**22 + 1), 2, "4194305 pixels wide"),
            ("x.y4m", one + one[-7:] * (2**20 - 1), 3, "field_range"),
            ("x.y4m", one + one[-7:] * 2**20, 2, "more than 1048576 frames"),
        )

    def test_a_video_is_never_held_whole(self):
        self.compile(identity(1, 0, 255))
        frame = [noise(1, 1024, 1024)]
        self.write("x.y4m", y4m([frame] * 80, "mono"))
        self.run_within(64, "-i", "x.y4m", "-o", "y.y4m")
        self.assertTrue(Path("y.y4m").read_bytes() == Path("x.y4m").read_bytes())


unittest.main()
