"""A file under 16 MiB that is past a limit is refused within 256 MiB, whatever fills it.

So is nearly every graph within the limits that its proof refuses.
The processor time of each refusal is printed, and not judged.
"""

# UNSUPPORTED: sanitized
# RUN: env PYTHONPATH=%root/test/tools/Inputs %python -B %s Short

import contextlib
import ctypes
import itertools
import json
import os
import string
import struct
import subprocess
import unittest
import zlib
from pathlib import Path

from programs import BLUR, ROW, ProgramTest, identity, npy

FILE_BYTES = (16 << 20) - 4000
STREAM = Path(__file__).resolve().parents[1] / "compatibility/Inputs/stream-1.bin"
EVERY_OPERATOR = Path(__file__).resolve().parents[1] / "dialect/graph/Inputs/every-operator.json"

INPUT = '{"name":"x","channels":1,"lo":0,"hi":1,"max_h":1,"max_w":1}'
UNSIZED = '{"name":"x","channels":1,"lo":0,"hi":1}'
WIDE_RANGE = '{"name":"x","channels":1,"lo":-999,"hi":999}'
TERABYTES = '{"op":"pad","in":["x"],"out":["far"],"pad":[4000000,4000000,0,0]}'
FAR = "%far = waiops.pad %x {pad = array<i64: 4000000, 4000000, 0, 0>} : (!t) -> !t"
COSTLY_LINES = "\n" * 8_500_000  # more than MLIR's parser is given on trial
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
    sized = '#waiops.input<name = "x", max_h = 1, max_w = 1>'
    frame = f"waiops.graph(%x: !t {sized}) {{\n{body}\nwaiops.output %x : !t\n}}"
    return f"!t = {TENSOR}\n{before}\n{frame}"


def numbered(pattern, separator=",", length=FILE_BYTES):
    """Copies of `pattern`, each with a number of its own for "?", up to that length."""
    count = length // len(pattern.replace("?", "1234567") + separator)
    return separator.join(pattern.replace("?", str(n)) for n in range(10**6, 10**6 + count))


def lists(length):
    """Aliases of lists in which no two integers are equal."""
    return numbered(f"#a?=[{','.join(f'?{n:02}' for n in range(100))}]", " ", length)


def unequal(name, channels):
    """The operators that make a tensor in which no two channels have the same bounds."""
    rows = [1 + n * 7919 % 65521 for n in range(channels)]
    return [
        op("take", ["x"], f"{name}0", indices=[0] * channels),
        op("rescale", [f"{name}0"], name, mul=rows, add=[-(n % m) for n, m in enumerate(rows)]),
    ]


def waiting_intervals():
    """Operators whose proof must hold 16 million intervals at once."""
    nodes = [op("rescale", ["u"], f"y{n}", add=[n]) for n in range(250)]
    nodes += [op("take", [f"y{n}"], f"t{n}", indices=[0]) for n in range(250)]
    nodes += [op("concat", [f"t{n}" for n in range(250)], "t"), op("take", ["t"], "w", indices=[0])]
    nodes += [op("fully_connected", [f"y{n}", "w"], f"z{n}", channels=1) for n in range(250)]
    return unequal("u", 65536) + nodes


def sealed(payload):
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    xxh64.restype = ctypes.c_uint64
    return payload + struct.pack("<Q", xxh64(payload, len(payload), 0))


def zstandard(stated_bytes, blocks):
    """With the widest window, of 128 MiB."""
    return b"\x28\xb5\x2f\xfd\x80\x88" + struct.pack("<I", stated_bytes) + blocks


def raw(block):
    return struct.pack("<I", len(block) << 3)[:3] + block


def zeros(blocks, last=True):
    """Of 128 KiB each."""
    return b"\x02\x00\x10\x00" * (blocks - last) + b"\x03\x00\x10\x00" * last


class Refusing(ProgramTest):
    most_mib = 256

    def refused(self, pattern, name, content, *command):
        """The command gets the file's name last."""
        command = [*map(str, command or ("waiops", "check")), self.write(name, content)]
        self.assertLess(Path(name).stat().st_size, 16 << 20)
        # A child starts with this process's peak as its own.
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        with self.subTest(pattern), subprocess.Popen(command, stderr=subprocess.PIPE) as child:
            message = child.stderr.read().decode(errors="replace")
            _, status, usage = os.wait4(child.pid, 0)
            seconds = usage.ru_utime + usage.ru_stime
            print(f"{usage.ru_maxrss >> 10} MiB, {seconds:.2f} s: {message[-150:].strip()}")
            self.assertIn(os.waitstatus_to_exitcode(status), (2, 3))
            self.assertRegex(message, pattern)
            self.assertLessEqual(usage.ru_maxrss, self.most_mib << 10)

    def vectors(self, pattern, text):
        self.refused(pattern, "v.jsonl", text, "waiops", "conform", "--device=interp")

    def proof(self, nodes):
        """With an overflow that waits for the last of the operators."""
        last = json.loads(nodes[-1])["out"]
        total = op("reduce", last, "total", kind="max", over="channels")
        over = [op("clamp", ["total"], "two", lo=2), op("rescale", ["two"], "over", mul=[1 << 62])]
        text = graph(",".join([*nodes, total, *over]), inputs=UNSIZED)
        self.refused(f"overflow at load:8: op {len(nodes) + 2} ", "g.json", text)

    def decode(self, nodes, meta="{}", *flags):
        """Of a graph that loads, and has a padding of terabytes after these operators."""
        text = graph(",".join([*nodes, TERABYTES]), '"far"', WIDE_RANGE)
        text = f'{text[:-1]},"meta":{meta}}}'
        run = ["waiops", "run", "-i", ROW, *flags]
        bench = ["waiops", "bench", "--size=1x1"]
        for command in [*run, "--device=interp"], [*run, "--device=auto"], [*bench, "--device=cpu"]:
            self.refused(f"too_large at op:{len(nodes)}", "g.json", text, *command, "--")

    def densest_mlir(self, inputs=65535, **sides):
        """As it is printed. The last operator is a padding of one row."""
        letters = string.ascii_letters
        names = map("".join, itertools.product(letters, *[letters + string.digits] * 3))
        splits = [
            {"op": "subpos_split", "in": ["u"], "out": [*itertools.islice(names, 4)]}
            for _ in range(65534)
        ]
        first, last = op("rescale", ["x"], "u", add=[0, 1]), op("pad", ["x"], "p", pad=[1, 0, 0, 0])
        dense = identity(2, 0, 1, ops=[json.loads(first), *splits, json.loads(last)])
        dense["inputs"] += [
            {"name": next(names), "channels": 1, "lo": 0, "hi": n} for n in range(inputs)
        ]
        for declared in dense["inputs"]:
            declared |= sides
        self.call("waiops-translate", self.write("g.json", dense), "--import-graph", "-o", "g.mlir")
        return Path("g.mlir").read_bytes()

    def suite(self, pattern, frame):
        self.refused(
            pattern, "s.wais", sealed(b"WAIS" + frame), "waiops-run", "conform", "--device=cpu"
        )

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
        self.suite("no possible size", zstandard(16000 << 17, zeros(16000)))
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
        name = f'#n = ["{"n" * 100_000}"]'
        wide = f"!w = !waiops.tensor<65536{', [0, 1]' * 65536}>"
        dense = "waiops.fully_connected %w, %w {channels = 65536} : (!w, !w) -> !w\n"
        spread = "%w = waiops.take %x {indices = array<i64: 0" + ", 0" * 65535 + ">} : (!t) -> !w\n"
        for pattern, text in [
            ("definition of another", mlir("", "#a0 = 0\n" + doubling)),
            ("'affine_map' has no place", "#a = affine_map<(d) -> (" + "-" * 500_000),
            ("'i16777215' has no place", "#a = 0 : i16777215"),
            ("has no place", "#a = " + "9" * 500_000),
            ("'#4000000000' has no place", mlir(f"waiops.output %x#4000000000 : {TENSOR}")),
            ("has no place", "!a = tensor<?" + "x1" * 500_000),
            ("a comment inside", "!a = !waiops.tensor<1 //> #a = " + "[" * 500_000 + "\n>"),
            ("a name has 100000", mlir("waiops.abs %x {names = #n} : (!t) -> !t\n" * 10_000, name)),
            (
                "but got '...'",
                mlir(f"%y = waiops.abs %x : (!t) -> (({'!w, ' * 50_000}!w) -> ())", wide),
            ),
            ("pairs of channels", mlir(spread + dense * 200, wide)),
            ("splats and aliases", "module attributes {w.w = dense<1> : tensor<2000000000xi8>} {}"),
        ]:
            self.refused(pattern, "g.mlir", text)

    def test_costly_mlir_in_each_form_that_is_printed(self):
        self.call("waiops-translate", EVERY_OPERATOR, "--import-graph", "-o", "g.mlir")
        generic, located = "--mlir-print-op-generic", "--mlir-print-debuginfo"
        for flags in [
            [],
            [generic],
            [generic, located, "--waiops-decide"],
            [located, "--waiops-decide"],
        ]:
            text = self.call("waiops-opt", "g.mlir", *flags).stdout + COSTLY_LINES
            loaded = self.call("waiops-translate", self.write("c.mlir", text), "--export-graph")
            self.assertEqual(loaded.stdout, EVERY_OPERATOR.read_text())
        self.refused("waiops prints, and line 1 ", "c.mlir", "#unused = [1]" + text)

    def test_a_padding_that_asks_for_terabytes(self):
        self.refused("too_large at load:7", "g.json", graph(TERABYTES))
        self.decode([])

    def test_an_overflow_among_a_billion_pairs_of_channels(self):
        most = {"channels": 32768, "lo": 0, "hi": 1 << 40}
        inputs = ",".join(json.dumps({"name": name} | most) for name in "xw")
        dense = op("fully_connected", ["x", "w"], "y", channels=32768)
        self.refused("overflow at load:8", "g.json", graph(dense, inputs=inputs))

    def test_a_suite_whose_entries_share_one_list(self):
        count = 200_000
        root = struct.pack("<I8Hi4I", 20, 14, 12, 0, 4, 4, 4, 8, 0, 16, 8, 8, 0, count)
        offsets = range(4 * count, 0, -4)
        entries = struct.pack(f"<{count}I", *(offset + 16 for offset in offsets))
        entry = struct.pack("<8HiIII", 14, 12, 4, 4, 8, 4, 4, 0, 16, 12 + 4 * count, 4, count)
        sites = struct.pack(f"<{count}I", *offsets) + bytes(8)
        contents = root + entries + entry + sites
        blocks = [raw(contents[at : at + 65536]) for at in range(0, len(contents), 65536)]
        self.suite("its lists overlap", zstandard(len(contents), b"".join(blocks) + b"\1\0\0"))


class Full(Refusing):
    def test_too_many_parts(self):
        nodes = filled(graph("..."), '{"op":"abs","in":[],"out":[]}')
        self.refused("too_large at load:5", "g.json", nodes)
        self.refused("too_large at load:5", "g.json", filled(graph("", "..."), '"x"'))
        self.refused("too_large at load:5", "g.mlir", mlir('"waiops.abs"() : () -> ()\n' * 500_000))

    def test_too_many_parts_in_costly_mlir(self):
        inputs = '#waiops.input<name="">,' * 600_000
        frame = f"!t = {TENSOR} waiops.graph(%a: !t, %{'n' * 255}: !t) {{"
        for text in [
            f'"waiops.graph"() <{{inputs = [{inputs}]}}>' + "\n" * 2_900_000,
            frame + numbered('%?="waiops.abs"%a : !t -> !t', " ", 10_000_000) + "\n" * 5_000_000,
            frame + f"waiops.output {'%a#1,' * 1_000_000}%a" + COSTLY_LINES,
        ]:
            self.refused("more than 65536 inputs, scalars, operators or outputs", "g.mlir", text)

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
        self.decode(nodes)

    def test_a_decode_of_a_graph_that_takes_much_to_load(self):
        self.decode([], f'{{"note":"{"n" * FILE_BYTES}"}}')
        scaled = filled('{"io":{"far":{"scale":1,"note":[...]}}}', "0")
        self.decode([], scaled, "--real", "-o", "far.npy")
        data = filled("[...]", "0")
        shape = [1, 1, FILE_BYTES // 2]
        self.decode([op("constant", [], "y", shape=shape, data="?").replace('"?"', data)])
        self.decode(unequal("u", 65536) + [op("abs", ["u"], f"y{n}") for n in range(250)])

    def test_a_decode_does_not_wait_for_the_proof(self):
        text = graph(",".join([TERABYTES, *waiting_intervals()]), '"far"', WIDE_RANGE)
        self.refused("too_large at op:0", "g.json", text, "waiops", "run", "-i", ROW, "--")
        run = "waiops", "run", "g.json", "-i"
        self.refused("too deep", "t.json", '{"a":' + "[" * 1000, *run)
        self.refused("t.npy", "t.npy", npy("|u1", (1, 1, 1 << 20), [0]), *run)

    def test_a_refusal_of_a_decode_takes_no_more_than_a_refusal_of_its_graph(self):
        nodes = unequal("u", 65536) + [op("abs", ["u"], f"y{n}") for n in range(250)]
        self.write("g.json", graph(",".join(nodes), inputs=WIDE_RANGE))
        tensor = npy("|u1", (5, 1, 1), [0] * 5)
        self.refused("at input:0", "t.npy", tensor, "waiops", "run", "g.json", "-i")

    def test_an_overflow_after_16_million_intervals(self):
        wide = '{"name":"x","channels":65536,"lo":0,"hi":4}'
        nodes = [op("rescale", ["x"], "y0", add=list(range(65536)))]
        nodes += [op("abs", [f"y{n}"], f"y{n + 1}") for n in range(253)]
        nodes += [op("rescale", ["x"], "over", mul=[1 << 62])]
        self.refused("overflow at load:8", "g.json", graph(",".join(nodes), inputs=wide))

    def test_an_overflow_after_the_slowest_rules(self):
        start = [*unequal("u", 65536), op("rescale", ["u"], "v", mul=[1 << 40], add=[1 << 57])]
        for name, operands, fields in [
            ("isqrt", ["v"], {}),
            ("div", ["v", "v"], {"round": "half_even"}),
            (
                "table",
                ["u"],
                {"origin": -30000, "frac": 2, "values": [0, 1] * 13000 + [-(1 << 63)]},
            ),
            ("bucketize", ["u"], {"thresholds": list(range(-99, 100)) + [99] * 20_000}),
        ]:
            self.proof(start + [op(name, operands, f"y{n}", **fields) for n in range(250)])

    def test_an_overflow_after_reading_one_tensor_65000_times(self):
        merges = [
            ("pixel_shuffle", {"factor": 256}),
            ("reduce", {"kind": "sum", "over": "channels"}),
        ]
        nodes = [op(merges[n % 2][0], ["u"], f"y{n}", **merges[n % 2][1]) for n in range(65000)]
        self.proof(unequal("u", 65536) + nodes)

    def test_an_overflow_while_16_million_intervals_wait(self):
        nodes = [op("rescale", ["u"], f"y{n}", add=[n]) for n in range(250)]
        nodes += [op("take", [f"y{n}"], f"z{n}", indices=[0]) for n in range(250)]
        self.proof(unequal("u", 65536) + nodes + [op("concat", [f"z{n}" for n in range(250)], "z")])
        nodes = [op("rescale", [f"y{n}"], f"y{n + 1}", add=[1]) for n in range(126)]
        nodes += [op("add", [f"y{126 + n}", f"y{126 - n}"], f"y{127 + n}") for n in range(126)]
        self.proof(unequal("y0", 65536) + nodes)

    def test_an_overflow_after_a_billion_unequal_pairs(self):
        for inputs, outputs, count in (32768, 32768, 1), (65536, 1, 16384):
            dense = [
                op("fully_connected", ["u", "w"], f"y{n}", channels=outputs) for n in range(count)
            ]
            self.proof(unequal("u", inputs) + unequal("w", outputs) + dense)
        nodes = [op("apply", ["u", "u"], f"y{n}", groups=1024) for n in range(250)]
        self.proof(unequal("u", 65536) + nodes)

    def test_mlir_of_many_small_things(self):
        many = "more operations, attributes and types"
        for pattern, make in [
            (many, lambda: "module{}" * (FILE_BYTES // 8)),
            (many, lambda: numbered("#a?=?", " ")),
            (many, lambda: numbered("#a?=[" + ",".join(f'"?{n}"' for n in range(999)) + "]", " ")),
            (many, lambda: '"builtin.module"() ({' + numbered("^b?:", "")),
            (many, lambda: "#a = @a" + numbered("::@a?", "")),
            ("names more than", lambda: mlir(f"waiops.output {numbered('%a?#9')}")),
            ("a list has more", lambda: "#a = dense<" + ("[" + "0," * 500_000) * 16),
        ]:
            self.refused(pattern, "g.mlir", make())

    def test_mlir_that_is_parsed_before_it_is_refused(self):
        """Each is nearly as costly as a text may be that is not in the printed form."""
        concat = f"waiops.concat {'%x,' * 65535}%x : ({'!t,' * 65535}!t) -> !waiops.tensor<65536>\n"
        rescale = "%y? = waiops.rescale %x {mul = array<i64: ?>, add = array<i64: -?>, index = ?, "
        rescale += 'names = ["y?"]} : (!t) -> !waiops.tensor<1, [-?, ?]> loc("f":?:1)'
        split = '%a?, %b?, %c?, %d? = waiops.subpos_split %x {names = ["a?", "b?", "c?", "d?"]} '
        split += ": (!t) -> (!t, !t, !t, !t)"
        for make in [
            lambda: mlir(FAR, "\n" * 8_300_000),
            lambda: mlir(FAR, lists(5_900_000)),
            lambda: mlir(FAR, numbered("#a?=array<i64:?" + ",0" * 500_000 + ">", " ", 11_000_000)),
            lambda: mlir(FAR, numbered("#a?=" + "[" * 30 + "?" + "]" * 30, " ", 1_560_000)),
            lambda: mlir(concat * 15 + FAR),
            lambda: mlir(numbered(rescale, "\n", 7_700_000) + FAR),
            lambda: mlir(FAR + numbered(split, "\n", 5_000_000)),
        ]:
            self.refused("too_large at load:7", "g.mlir", make())

    def test_the_densest_mlir_that_is_printed(self):
        text = self.densest_mlir(60000, max_h=2, max_w=2)
        far = text.replace(b"1, 0, 0, 0>", b"4000000, 4000000, 0, 0>")
        self.refused("too_large at load:7", "g.mlir", far)
        self.refused(
            "waiops prints, and line 65539", "g.mlir", far.replace(b"{index = 65535", b"{?")
        )
        self.call("waiops-translate", self.write("g.mlir", self.densest_mlir()), "--export-graph")

    def test_mlir_at_its_limits_on_values_and_attributes(self):
        uses = numbered("%a?#9", length=12 * 327_000)
        body = f"waiops.output {uses} : {'!t,' * 326_999}!t"
        self.refused("waiops prints, and line 2", "g.mlir", mlir(body, lists(8_000_000)))

    def test_a_decode_whose_outputs_all_name_one_wide_tensor(self):
        text = graph(
            ",".join([*unequal("u", 65536), TERABYTES]), '"u",' * 65535 + '"u"', WIDE_RANGE
        )
        self.refused("too_large at op:2", "g.json", text, "waiops", "run", "-i", ROW, "--")

    def test_vectors(self):
        line = '{"id":"a","graph":"","load":"ok",%s}'
        tensor = '"decodes":[{"inputs":[{"shape":[1,4000000,4000000],"data":[...]}]}]'
        self.vectors(r"inputs\[0\]", filled(line % tensor, "0"))
        twice = line % '"decodes":[{"inputs":[{"shape":[1,1,1],"data":[0]},%d],"expect":{}}]'
        self.vectors(r"inputs\[1\]", twice % twice.index('{"shape"'))
        self.vectors("1048576 JSON values", filled(line % '"bounds":[...]', "0"))
        self.vectors(":1: not a vector", "0\n" * (FILE_BYTES // 2))

    def test_settings(self):
        self.settings("1048576 JSON values", filled("[...]", "0"))
        self.refused(
            "longer than", "t.json", filled("[...]", "0"), "waiops", "check", BLUR, "--target"
        )

    def test_a_suite_that_states_more_than_it_holds(self):
        self.suite("cannot be decompressed", zstandard(2_000_000_000, b"\xff" * FILE_BYTES))
        for pattern, root, end in [
            ("cannot be decompressed", 20, b"\xff" * 4),
            ("cannot be decompressed", 20, zeros(1_000_000)),
            ("its structure is wrong", 0, zeros(1)),
        ]:
            blocks = raw(struct.pack("<I", root).ljust(1 << 17, b"\0")) * 70 + zeros(15929, False)
            self.suite(pattern, zstandard(16000 << 17, blocks + end))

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


class Proofs(Refusing):
    """A graph within the limits whose proof takes the most memory, as docs/limits.md has it."""

    most_mib = 420

    def test_16_million_intervals_that_wait_for_one_operand(self):
        self.proof(waiting_intervals())


unittest.main()
