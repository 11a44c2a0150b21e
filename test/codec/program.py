# REQUIRES: native
# RUN: env PYTHONPATH=%S/Inputs %python -B %s
import math
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from pictures import HILLS, png, rings

SEED = 1
MODEL = HILLS.parents[1] / "codec/model"
STREAM = (Path(__file__).parent / "Inputs/h100/rings.bin").read_bytes()
HEADER_BYTES = 31
# The rings have detail at the scale of a pixel, which is hard. A flat grey scores about 13.
RECOGNISABLE_DB = 20


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def patched(offset, layout, *values):
    """The committed stream with other fields, and a right checksum."""
    body = bytearray(STREAM[:-4])
    struct.pack_into(layout, body, offset, *values)
    return sealed(bytes(body))


class CodecTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, verb, data, *flags, program="waiops-codec-run"):
        source, self.result = self.folder / "in", self.folder / "out"
        source.write_bytes(data)
        self.result.unlink(missing_ok=True)
        command = [program, verb, source, self.result, "--device", "cpu", *flags]
        return subprocess.run(command, capture_output=True, text=True, timeout=600)

    def convert(self, *arguments, **options):
        done = self.call(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.result.read_bytes()

    def refuses(self, message, *arguments, status=3, **options):
        done = self.call(*arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(message, done.stderr)
        self.assertFalse(self.result.exists())


def samples(picture):
    """A PNG file's width, height, channels and samples."""
    width, height, _, kind = struct.unpack_from(">IIBB", picture, 16)
    channels, data, at = 3 if kind == 2 else 1, b"", 8
    while at < len(picture):
        size, name = struct.unpack_from(">I4s", picture, at)
        data += picture[at + 8 : at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    data, stride = zlib.decompress(data), width * channels
    above, values = [0] * (stride + channels), []
    for start in range(0, len(data), stride + 1):
        row = [0] * channels
        for x, byte in enumerate(data[start + 1 : start + 1 + stride]):
            a, b, c = row[x], above[x + channels], above[x]
            paeth = min((a, b, c), key=lambda v, p=a + b - c: abs(p - v))
            row.append((byte + (0, a, b, (a + b) // 2, paeth)[data[start]]) & 255)
        above = row
        values += row[channels:]
    return (width, height, channels), values


class Pictures(CodecTest):
    def round_trip(self, picture, *flags):
        """The stream's size, and the PSNR."""
        stream = self.convert("encode", picture, *flags)
        (shape, before), (decoded_shape, after) = map(
            samples, (picture, self.convert("decode", stream))
        )
        self.assertEqual(shape, decoded_shape)
        error = sum((a - b) ** 2 for a, b in zip(before, after, strict=True)) / len(before)
        return len(stream), 10 * math.log10(255**2 / max(error, 1e-3))

    def test_any_size(self):
        for shape in (1, 1, 3), (1, 40, 1), (300, 1, 3), (16, 16, 3), (17, 65, 3):
            with self.subTest(shape):
                self.assertGreater(self.round_trip(png(*shape, rings))[1], RECOGNISABLE_DB)

    def test_quality_buys_fidelity_with_bytes(self):
        picture = png(96, 64, 3, rings)
        sizes, psnrs = zip(
            *(self.round_trip(picture, f"--quality={q}") for q in (1, 5, 9)), strict=True
        )
        self.assertTrue(sizes[0] < sizes[1] < sizes[2], sizes)
        self.assertTrue(RECOGNISABLE_DB < psnrs[0] < psnrs[1] < psnrs[2], psnrs)

    def test_tiles_change_nothing(self):
        for shape in (500, 20, 3), (20, 500, 3), (200, 200, 1):
            picture = png(*shape, rings)
            stream = self.convert("encode", picture, "--quality=9")
            self.assertEqual(self.convert("encode", picture, "--quality=9", "--tile=64"), stream)
            self.assertEqual(
                self.convert("decode", stream, "--tile=64"), self.convert("decode", stream)
            )

    def test_sixteen_bits_are_rounded(self):
        deep = png(20, 20, 3, lambda *at: rings(*at) * 257 - 128, depth=16)
        self.assertEqual(
            self.convert("encode", deep), self.convert("encode", png(20, 20, 3, rings))
        )

    def test_opaque_alpha_is_dropped(self):
        opaque = png(20, 20, 4, lambda x, y, c: 255 if c == 3 else rings(x, y, c))
        self.assertEqual(
            self.convert("encode", opaque), self.convert("encode", png(20, 20, 3, rings))
        )

    def test_refusals(self):
        self.refuses("transparency", "encode", png(4, 4, 4, rings))
        self.refuses("not a PNG", "encode", STREAM, status=2)
        self.refuses("not from 1 to 9", "encode", png(4, 4, 3, rings), "--quality=10")
        self.refuses("positive number", "encode", b"", "--tile=0", status=2)
        self.refuses("unknown device", "decode", STREAM, "--device=abacus", status=2)
        self.refuses("takes no --quality", "decode", STREAM, "--quality=3", status=2)


class Streams(CodecTest):
    def test_damage(self):
        self.refuses("not a compressed picture", "decode", b"")
        self.refuses("checksum", "decode", STREAM[:-1])
        self.refuses("checksum", "decode", STREAM[:99] + bytes([STREAM[99] ^ 1]) + STREAM[100:])

    def test_fields_under_a_right_checksum(self):
        self.refuses("version 2", "decode", patched(4, "B", 2))
        self.refuses("2 channels", "decode", patched(5, "B", 2))
        self.refuses("quality is 0", "decode", patched(6, "B", 0))
        self.refuses("quality is 10", "decode", patched(6, "B", 10))
        self.refuses("sides", "decode", patched(7, "<i", 0))
        self.refuses("sides", "decode", patched(11, "<i", -1))
        self.refuses("too short", "decode", patched(7, "<ii", 60000, 60000))
        self.refuses("another model", "decode", patched(15, "16s", b""))

    def test_payloads_under_a_right_checksum(self):
        print("seed", SEED)
        generator, body = random.Random(SEED), STREAM[:-4]
        payloads = [body[HEADER_BYTES:-4], body[HEADER_BYTES:] + bytes(4), bytes(64), b"\xff" * 64]
        payloads += [generator.randbytes(generator.randrange(12, 3000)) for _ in range(10)]
        for payload in payloads:
            self.refuses("damaged", "decode", sealed(body[:HEADER_BYTES] + payload))

    def test_max_pixels(self):
        self.convert("decode", STREAM, f"--max-pixels={96 * 64}")
        self.refuses("--max-pixels", "decode", STREAM, f"--max-pixels={96 * 64 - 1}")


class Models(CodecTest):
    def test_one_other_weight_or_step_is_another_model(self):
        for name, offset in (
            ("synthesis.wai", -1000),
            ("hyper_synthesis.wai", -1000),
            ("tables.bin", 12),
        ):
            model = shutil.copytree(MODEL, self.folder / name)
            data = bytearray((model / name).read_bytes())
            data[offset] ^= 1
            (model / name).write_bytes(data)
            self.refuses(
                "another model", "decode", STREAM, "--model", model, program="waiops-codec"
            )

    def test_damaged_tables(self):
        tables = (MODEL / "tables.bin").read_bytes()
        for message, data in (
            ("end early", tables[:500]),
            ("follow", tables + b"\0"),
            ("a total is", tables[:-2] + b"\xff\xff"),
            ("not a file", STREAM),
        ):
            (self.folder / "tables.bin").write_bytes(data)
            self.refuses(message, "decode", STREAM, "--model", self.folder, status=2)

    def test_size(self):
        self.assertLess(sum(file.stat().st_size for file in MODEL.iterdir()), 3_000_000)


unittest.main()
