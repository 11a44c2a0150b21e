"""A file under 16 MiB that is past a limit is refused within 256 MiB, whatever fills it.

The processor time of each refusal is printed, and not judged.
"""

# UNSUPPORTED: sanitized
# RUN: env PYTHONPATH=%root/test/tools/Inputs %python -B %s Short

import ctypes
import json
import os
import struct
import subprocess
import unittest
import zlib
from pathlib import Path

from programs import BLUR, ROW, ProgramTest, identity, npy

FILE_BYTES = (16 << 20) - 4000
MOST_KIB = 256 << 10
STREAM = Path(__file__).resolve().parents[1] / "compatibility/Inputs/stream-1.bin"

INPUT = '{"name":"x","channels":1,"lo":0,"hi":1,"max_h":1,"max_w":1}'
TERABYTES = '{"op":"pad","in":["x"],"out":["far"],"pad":[4000000,4000000,0,0]}'
TENSOR = "!waiops.tensor<1, [0, 1]>"


def filled(text, entry):
    """With copies of `entry` in place of the "...", up to the size of a file."""
    return text.replace("...", f"{entry}," * (FILE_BYTES // (len(entry) + 1) - 1) + entry)


def graph(ops, outputs='"x"', inputs=INPUT):
    return f'{{"format":"waiops/1","inputs":[{inputs}],"ops":[{ops}],"outputs":[{outputs}]}}'


def op(name, operands, result, **fields):
    node = {"op": name, "in": operands, "out": [result], **fields}
    return json.dumps(node, separators=(",", ":"))


def packed(text, tensors=None, data=b""):
    header = json.dumps({"__metadata__": {"waiops": text}} | (tensors or {})).encode()
    return struct.pack("<Q", len(header)) + header + data


def mlir(body="", before=""):
    return f"{before}\nwaiops.graph(%x: {TENSOR}) {{\n{body}\nwaiops.output %x : {TENSOR}\n}}"


def sealed(payload):
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    xxh64.restype = ctypes.c_uint64
    return payload + struct.pack("<Q", xxh64(payload, len(payload), 0))


def zstandard(stated_bytes, blocks):
    return b"\x28\xb5\x2f\xfd\x80\x58" + struct.pack("<I", stated_bytes) + blocks


class Refusing(ProgramTest):
    def refused(self, pattern, name, content, *command):
        """The command gets the file's name last."""
        command = [*map(str, command or ("waiops", "check")), self.write(name, content)]
        self.assertLess(Path(name).stat().st_size, 16 << 20)
        with self.subTest(pattern), subprocess.Popen(command, stderr=subprocess.PIPE) as child:
            message = child.stderr.read().decode(errors="replace")
            _, status, usage = os.wait4(child.pid, 0)
            seconds = usage.ru_utime + usage.ru_stime
            print(f"{usage.ru_maxrss >> 10} MiB, {seconds:.2f} s: {message[-150:].strip()}")
            self.assertIn(os.waitstatus_to_exitcode(status), (2, 3))
            self.assertRegex(message, pattern)
            self.assertLessEqual(usage.ru_maxrss, MOST_KIB)

    def vectors(self, pattern, text):
        self.refused(pattern, "v.jsonl", text, "waiops", "conform", "--device=interp")

    def suite(self, pattern, frame):
        self.refused(pattern, "s.wais", sealed(b"WAIS" + frame), "waiops-run", "conform")

    def settings(self, pattern, text):
        """As a tile table, and as the verifier's config."""
        self.refused(pattern, "t.json", text, "waiops", "compile", BLUR, "-o", "b.waib",
                     "--target=vulkan-base", "--tiles")  # fmt: skip
        self.write("t.npy", npy("<i4", (1,), [0]))
        self.refused(pattern, "c.json", text, "waiops", "verify", "--name=t", "--ref=t.npy",
                     "--imp=t.npy", "--config")  # fmt: skip


class Short(Refusing):
    def test_a_huge_header(self):
        self.refused("malformed at load:1", "g.wai", struct.pack("<Q", 0xFFFFFFFF) + b"{}")
        huge = {"w": {"dtype": "I8", "shape": [1 << 40], "data_offsets": [0, 1 << 40]}}
        self.refused("malformed at load:1", "g.wai", packed(graph(""), huge))
        decode = {"inputs": [{"shape": [65536, 1 << 20, 1 << 20], "data": [0]}], "expect": {}}
        line = {"id": "a", "graph": identity(1, 0, 1), "load": "ok", "decodes": [decode]}
        self.vectors(r"not a vector: decodes\[0\]: inputs\[0\]", line)
        zeros = b"\x02\x00\x10\x00"  # a block of 128 KiB
        self.suite("no possible size", zstandard(16000 << 17, zeros * 15999 + b"\x03" + zeros[1:]))
        body = bytearray(STREAM.read_bytes()[:-4])
        body[7:15] = struct.pack("<ii", 1 << 30, 1 << 30)
        self.write("s.bin", bytes(body) + struct.pack("<I", zlib.crc32(body)))
        self.refused("too short for a picture", "p.png", b"", "waiops-codec", "decode", "s.bin")

    def test_deep_nesting(self):
        deep = "[" * 500_000
        self.refused("too_large at load:1", "g.json", deep)
        self.refused("too_large at load:1", "g.wai", packed(deep))
        self.refused("too_large at load:1", "g.mlir", f"#a = {deep}")
        self.refused("too deep", "t.json", deep, "waiops", "check", BLUR, "--target")
        self.vectors("too deep", '{"decodes":' + deep)
        self.settings("too deep", deep)

    def test_the_last_level_of_mlir_that_fits(self):
        self.call("waiops", "check", self.write("g.mlir", mlir("", f"#a = {'[' * 32}{']' * 32}")))
        self.refused("too_large at load:1", "g.mlir", mlir("", f"#a = {'[' * 33}{']' * 33}"))

    def test_mlir_that_stands_for_much_more(self):
        doubling = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
        for pattern, text in [
            ("definition of another", mlir("", "#a0 = 0\n" + doubling)),
            ("'affine_map' has no place", "#a = affine_map<(d) -> (" + "-" * 500_000),
            ("'i16777215' has no place", "#a = 0 : i16777215"),
            ("has no place", "#a = " + "9" * 500_000),
            ("'#4000000000' has no place", mlir(f"waiops.output %x#4000000000 : {TENSOR}")),
            ("splats and aliases", "module attributes {w.w = dense<1> : tensor<2000000000xi8>} {}"),
        ]:
            self.refused(pattern, "g.mlir", text)

    def test_a_padding_that_asks_for_terabytes(self):
        self.refused("too_large at load:7", "g.json", graph(TERABYTES))
        unsized = graph(TERABYTES, '"far"', '{"name":"x","channels":1,"lo":-999,"hi":999}')
        for device in "interp", "auto":
            run = ["waiops", "run", "-i", ROW, "--device", device]
            self.refused("too_large at op:0", "g.json", unsized, *run, "--")

    def test_an_overflow_among_a_billion_pairs_of_channels(self):
        most = {"channels": 32768, "lo": 0, "hi": 1 << 40}
        inputs = ",".join(json.dumps({"name": name} | most) for name in "xw")
        dense = op("fully_connected", ["x", "w"], "y", channels=32768)
        self.refused("overflow at load:8", "g.json", graph(dense, inputs=inputs))


class Full(Refusing):
    def test_too_many_parts(self):
        nodes = filled(graph("..."), '{"op":"abs","in":[],"out":[]}')
        self.refused("too_large at load:5", "g.json", nodes)
        self.refused("too_large at load:5", "g.json", filled(graph("", "..."), '"x"'))
        self.refused("too_large at load:5", "g.mlir", mlir('"waiops.abs"() : () -> ()\n' * 500_000))

    def test_names(self):
        concat = '{"op":"concat","out":["y"],"in":[...]}'
        self.refused("model_mismatch at load:6", "g.json", filled(graph(concat), '"x"'))
        concats = ",".join(op("concat", ["x"] * 65536, f"y{n}") for n in range(63))
        self.refused("too_large at load:7", "g.json", graph(f"{concats},{TERABYTES}"))
        results = '{"op":"abs","in":["x"],"out":[' + '"",' * 65535 + '""]}'
        self.refused("field_range at load:4", "g.json", filled(graph("..."), results))

    def test_lists(self):
        constant = '{"op":"constant","in":[],"out":["y"],"shape":[1,1,%d],"data":%s},' + TERABYTES
        text = filled(graph(constant % (FILE_BYTES // 2, "[...]")), "0")
        self.refused("too_large at load:7", "g.json", text)
        self.refused("too_large at load:7", "g.wai", packed(text))
        stored = {"w": {"dtype": "U8", "shape": [FILE_BYTES], "data_offsets": [0, FILE_BYTES]}}
        text = graph(constant % (FILE_BYTES, '{"tensor":"w"}'))
        self.refused("too_large at load:7", "g.wai", packed(text, stored, bytes(FILE_BYTES)))
        self.refused("dense list", "g.mlir", filled("#a = dense<[...]> : tensor<1xi8>", "0"))

    def test_a_plan_in_which_no_two_operators_are_alike(self):
        window = {"channels": 1, "kernel": [1, 1], "weights": [1]}
        nodes = [
            op("conv_transpose", ["x"], f"y{n}", stride=[n + 1, n + 2], **window)
            for n in range(65535)
        ]
        self.refused("too_large at load:7", "g.json", graph(",".join([*nodes, TERABYTES])))

    def test_an_overflow_after_16_million_intervals(self):
        wide = '{"name":"x","channels":65536,"lo":0,"hi":4}'
        nodes = [op("rescale", ["x"], "y0", add=list(range(65536)))]
        nodes += [op("abs", [f"y{n}"], f"y{n + 1}") for n in range(253)]
        nodes += [op("rescale", ["x"], "over", mul=[1 << 62])]
        self.refused("overflow at load:8", "g.json", graph(",".join(nodes), inputs=wide))

    def test_vectors(self):
        line = '{"id":"a","graph":"","load":"ok",%s}'
        tensor = '"decodes":[{"inputs":[{"shape":[1,4000000,4000000],"data":[...]}]}]'
        self.vectors(r"inputs\[0\]", filled(line % tensor, "0"))
        self.vectors("1048576 JSON values", filled(line % '"bounds":[...]', "0"))
        self.vectors(":1: not a vector", "0\n" * (FILE_BYTES // 2))

    def test_settings(self):
        self.settings("1048576 JSON values", filled("[...]", "0"))
        self.refused(
            "longer than", "t.json", filled("[...]", "0"), "waiops", "check", BLUR, "--target"
        )

    def test_a_suite_that_states_more_than_it_holds(self):
        self.suite("cannot be decompressed", zstandard(2_000_000_000, b"\xff" * FILE_BYTES))

    def test_a_bundle_that_lists_one_variant_four_million_times(self):
        count = FILE_BYTES // 4
        root = struct.pack("<I4s10H", 28, b"WAIB", 20, 12, 4, 0, 0, 0, 0, 0, 0, 8)
        root += struct.pack("<iIII", 20, 1, 4, count)
        offsets = bytearray()
        for first in range(4 * count + 4, 4, -4000):
            some = range(first, max(first - 4000, 4), -4)
            offsets += struct.pack(f"<{len(some)}I", *some)
        bundle = sealed(root + bytes(offsets) + struct.pack("<HHi", 4, 4, 4))
        self.refused("its lists overlap", "b.waib", bundle)


unittest.main()
