# RUN: env PYTHONPATH=%S/Inputs %python %s
import ast
import json
import struct
import unittest
from pathlib import Path

from programs import PACKING, ProgramTest, chunk, identity, npy, png, row

RUN = ("waiops", "run", "--device", "interp", "g.json")
GREY, RGB, PALETTE, GREY_ALPHA, RGB_ALPHA = 0, 2, 3, 4, 6
SCALED = {"io": {"x": {"scale": 0.5, "zero": 3}}}


class FileTest(ProgramTest):
    def read(self, name, content, channels=1, lo=-(2**63), hi=2**63 - 1, **more):
        self.write("g.json", identity(channels, lo, hi, **more))
        self.said = self.call(*RUN, "-i", self.write(name, content), "-o", "out.json").stderr
        return json.loads(Path("out.json").read_text())

    def rejects(self, name, content, status, pattern, channels=1, **more):
        self.write("g.json", identity(channels, 0, 255, **more))
        self.fails(status, pattern, *RUN, "-i", self.write(name, content), "-o", "never.npy")

    def written_npy(self, *flags):
        self.call(*RUN, "-i", "x.json", "-o", "y.npy", *flags)
        file = Path("y.npy").read_bytes()
        start = 10 + struct.unpack("<H", file[8:10])[0]
        self.assertEqual((file[:8], start % 64, file[start - 1]), (b"\x93NUMPY\1\0", 0, 10))
        header = ast.literal_eval(file[10:start].decode())
        self.assertFalse(header["fortran_order"])
        values = struct.iter_unpack("<" + PACKING[header["descr"][1:]], file[start:])
        return header["descr"], header["shape"], [value for (value,) in values]


class Npy(FileTest):
    def test_every_integer_type_in_both_byte_orders(self):
        for size in (1, 2, 4, 8):
            top = 2 ** (8 * size - 1)
            for kind, values in ("i", [-top, 1, top - 1]), ("u", [0, 1, min(2 * top, 2**63) - 1]):
                for order in "<>":
                    got = self.read("x.npy", npy(f"{order}{kind}{size}", (1, 3), values))
                    self.assertEqual(list(map(int, got["data"])), values, (order, kind, size))

    def test_shapes_versions_and_memory_order(self):
        wanted = {"shape": [2, 2, 3], "data": list(range(12))}
        by_columns = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11]
        for shape in (2, 2, 3), (1, 2, 2, 3):
            for version in 1, 2, 3:
                file = npy("<i2", shape, wanted["data"], version=version)
                self.assertEqual(self.read("a b é.NPY", file, 2), wanted)
            self.assertEqual(self.read("x.npy", npy(">i2", shape, by_columns, True), 2), wanted)
        plane = self.read("x.npy", npy("|b1", (2, 2), [1, 1, 0, 0], True))
        self.assertEqual(plane, {"shape": [1, 2, 2], "data": [1, 0, 1, 0]})

    def test_bad_files_name_their_fault(self):
        good = npy("<i4", (1, 2), [1, 2])
        for content, status, pattern in [
            (b"", 2, "'x.npy': it is empty"),
            (b"hello, world", 2, "not an .npy file"),
            (b"PK\3\4", 2, ".npz archive"),
            (good[:20], 2, "ends inside"),
            (good[:-1], 2, "promises 8 bytes of elements, and 7 follow"),
            (good + b"\0", 2, "and 9 follow"),
            (good.replace(b"shape", b"sheep"), 2, "header is damaged"),
            (npy("<i4", (1, 2), [1, 2], version=4), 2, "format 4"),
            (npy("<c8", (1, 2), []), 2, "element type is '<c8'"),
            (npy([("a", "<i4")], (1, 2), []), 2, "structured"),
            (npy("<i4", (2,), [1, 2]), 2, r"its shape is \(2\)"),
            (npy("<i4", (2, 1, 1, 1), [1, 2]), 2, r"its shape is \(2, 1, 1, 1\)"),
            (npy("<i4", (1, 2**20, 2**20), [1]), 2, "promises 4398046511104 bytes"),
            (npy("<i4", (2**40, 2**40, 0), []), 2, "more than any file"),
            (npy("<f4", (1, 1), [1.0]), 2, "floating-point.*no scale"),
            (npy("<u8", (1, 1), [2**63]), 3, "field_range at input:0: .*9223372036854775808"),
            (npy("<i4", (1, 0, 2), []), 3, "model_mismatch at input:0"),
            (npy("|u1", (2, 2, 1), [0] * 4), 3, r"model_mismatch at input:0.*like \(H, W, C\)"),
        ]:
            with self.subTest(pattern):
                self.rejects("x.npy", content, status, pattern)

    def test_output_has_the_narrowest_type_of_its_bound(self):
        for lo, hi, descr in [
            (0, 255, "|u1"),
            (-128, 127, "|i1"),
            (0, 256, "<u2"),
            (-1, 128, "<i2"),
            (0, 2**16, "<u4"),
            (-(2**15) - 1, 0, "<i4"),
            (0, 2**32, "<i8"),
        ]:
            self.read("x.json", row(lo, hi), 1, lo, hi)
            self.assertEqual(self.written_npy(), (descr, (1, 1, 2), [lo, hi]))


class Json(FileTest):
    def test_byte_order_mark_and_integers_as_strings(self):
        text = '\ufeff{"data": ["7", 9007199254740992, 9007199254740993],\r\n"shape": [1, "1", 3]}'
        self.assertEqual(self.read("x.JSON", text), row(7, 2**53, str(2**53 + 1)))

    def test_bad_files_name_their_fault(self):
        self.rejects("x.json", "{", 2, "not JSON")
        self.rejects("x.json", [1, 2], 2, "a tensor is")
        self.rejects("x.json", {"shape": [1, 1, 3], "data": [1]}, 2, "3 elements.*data has 1")
        self.rejects("x.json", {"shape": [1, -1, -1], "data": [1]}, 2, "not a shape")
        self.rejects("x.json", row(1.5), 2, "fraction")
        self.rejects("x.json", row(2**64), 3, "field_range at input:0")
        self.rejects("x.txt", row(1), 2, "ends in .npy, .json or .png")


class Png(FileTest):
    def test_every_spelling_of_a_grey_picture(self):
        levels = [[(r * 5 + s) % 16 for s in range(11)] for r in range(9)]
        wanted = {"shape": [1, 9, 11], "data": [17 * level for line in levels for level in line]}
        greys = chunk(b"PLTE", bytes(17 * (15 - level) for level in range(16) for _ in "rgb"))
        for pixel, colour_type, depth, chunks in [
            (lambda level: (17 * level,), GREY, 8, chunk(b"gAMA", struct.pack(">I", 100000))),
            (lambda level: (level,), GREY, 4, b""),
            (lambda level: (17 * 257 * level,), GREY, 16, b""),
            (lambda level: (17 * level, 255), GREY_ALPHA, 8, b""),
            (lambda level: (15 - level,), PALETTE, 4, greys),
            (lambda level: (15 - level,), PALETTE, 8, greys + chunk(b"tRNS", b"\xff")),
        ]:
            for interlace in False, True:
                rows = [list(map(pixel, line)) for line in levels]
                file = png(rows, colour_type, depth, chunks, interlace)
                self.assertEqual(self.read("x.PNG", file, 1, 0, 255), wanted, (colour_type, depth))

    def test_colour(self):
        for file in [
            png([[(1, 2, 3), (4, 5, 6)]], RGB),
            png([[(1, 2, 3, 255), (4, 5, 6, 255)]], RGB_ALPHA),
            png([[(1, 2, 3, 65535), (4, 5, 6, 65535)]], RGB_ALPHA, 16),
            png([[(1,), (0,)]], PALETTE, 1, chunk(b"PLTE", bytes([4, 5, 6, 1, 2, 3]))),
        ]:
            self.assertEqual(self.read("x.png", file, 3)["data"], [1, 4, 2, 5, 3, 6])

    def test_sixteen_bits_and_alpha_reach_an_input_that_takes_them(self):
        self.assertEqual(self.read("x.png", png([[(257,), (65535,)]], GREY, 16)), row(257, 65535))
        self.assertEqual(self.read("x.png", png([[(7, 255)]], GREY_ALPHA), 2)["data"], [7, 255])

    def test_bad_files_name_their_fault(self):
        good = png([[(1,), (2,)]], GREY)
        for content, status, pattern in [
            (b"\xff\xd8\xff\xe0", 2, "JPEG"),
            (good[:-20], 2, "ends early"),
            (good[:19] + b"\3" + good[20:], 2, "CRC"),
            (png([[(1,)]], GREY, claimed=(8000, 8000)), 2, "too short for the picture"),
            (png([[(1,)]], GREY, claimed=(2**30, 2**30)), 3, "too_large at input:0"),
            (png([[(1, 2, 3)]], RGB), 3, "model_mismatch at input:0.*in colour"),
            (png([[(1, 254)]], GREY_ALPHA), 3, "transparent"),
            (png([[(256,)]], GREY, 16), 3, "field_range at input:0"),
        ]:
            with self.subTest(pattern):
                self.rejects("x.png", content, status, pattern)

    def test_what_is_written_reads_back(self):
        for channels, colour_type in enumerate([GREY, GREY_ALPHA, RGB, RGB_ALPHA], 1):
            for hi, depth in (255, 8), (300, 16):
                tensor = {"shape": [channels, 2, 3], "data": [hi - i for i in range(6 * channels)]}
                self.read("x.json", tensor, channels, 0, hi)
                self.call(*RUN, "-i", "x.json", "-o", "y.png")
                file = Path("y.png").read_bytes()
                self.assertEqual(struct.unpack(">IIBB", file[16:26]), (3, 2, depth, colour_type))
                self.assertEqual(self.read("y.png", file, channels), tensor)

    def test_what_a_png_cannot_hold(self):
        self.read("x.json", row(-1, 5))
        self.fails(2, r"span \[-1, 5\]", *RUN, "-i", "x.json", "-o", "y.png")
        self.write("g.json", identity(5, 0, 1))
        self.fails(2, "up to 4 channels", *RUN, "-i", "x.json", "-o", "y.png")


class Quantised(FileTest):
    def test_ties_go_to_even_before_the_zero_is_added(self):
        for descr in "<f2", ">f4", "<f8":
            file = npy(descr, (1, 4), [0.25, 0.75, -0.25, 1.0])
            self.assertEqual(self.read("x.npy", file, meta=SCALED), row(3, 5, 3, 5))
            self.assertEqual(self.said, "")

    def test_values_out_of_range_are_clamped_with_a_warning(self):
        file = npy("<f8", (1, 3), [-1e300, 0, float("inf")])
        self.assertEqual(self.read("x.npy", file, 1, 0, 9, meta=SCALED), row(0, 3, 9))
        self.assertIn("warning: 'x.npy': clamped 2 values to [0, 9]", self.said)

    def test_integers_are_taken_as_they_are(self):
        self.assertEqual(self.read("x.npy", npy("|u1", (1, 1), [8]), meta=SCALED), row(8))

    def test_a_png_stands_for_zero_to_one(self):
        meta = {"io": {"x": {"scale": 1 / 255, "zero": -128}}}
        for file in png([[(0,), (51,)]], GREY), png([[(0,), (13107,)]], GREY, 16):
            self.assertEqual(self.read("x.png", file, 1, -128, 127, meta=meta), row(-128, -77))
        self.call(*RUN, "-i", "x.png", "-o", "y.png")
        self.assertEqual(self.read("y.png", Path("y.png").read_bytes()), row(0, 51))

    def test_real_writes_float32(self):
        self.read("x.json", row(0, 8), meta=SCALED)
        self.assertEqual(self.written_npy("--real"), ("<f4", (1, 1, 2), [-1.5, 2.5]))
        self.fails(2, "needs .npy", *RUN, "-i", "x.json", "-o", "z.json", "--real")
        self.write("g.json", identity(1, 0, 9))
        self.fails(2, "needs a scale", *RUN, "-i", "x.json", "-o", "z.npy", "--real")

    def test_what_has_no_quantised_value(self):
        self.rejects("x.npy", npy("<f4", (1, 1), [float("nan")]), 2, "NaN", meta=SCALED)
        flat = {"io": {"x": {"scale": 0}}}
        self.rejects("x.npy", npy("<f4", (1, 1), [1]), 2, "positive", meta=flat)


unittest.main()
