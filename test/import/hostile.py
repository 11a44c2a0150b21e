# RUN: %python %s %t
"""Files from strangers: they stay in their folder, within the limits, and their names stay text."""

import html.parser
import json
import os
import subprocess
import unittest
import zipfile
from pathlib import Path

import numpy as np
from importing import SCRATCH, Import, Net, main
from onnx import TensorProto, helper

f32 = np.float32
MIB = 2**20
# A sanitiser's own memory would be counted too.
MOST_KIB = float("inf") if "WAIOPS_SANITIZED" in os.environ else 256 * 1024


def quantised(net, shape=(1, 1, 4, 4)):
    """An input that needs no calibration."""
    return net.DequantizeLinear(net.input("x", shape, np.int8), f32(0.5))


def field(number, payload):
    """A length-delimited field of Protocol Buffers."""
    size, length = len(payload), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


class Refusals(unittest.TestCase):
    def refused(self, content, *texts, suffix=".onnx", flags=(), status=3):
        """It prints the time, which is not held to anything on a machine that may be busy."""
        data = (
            content.SerializeToString()
            if suffix == ".onnx" and hasattr(content, "graph")
            else content
        )
        self.assertLess(len(data), 16 * MIB)
        path, result = SCRATCH / f"hostile{suffix}", SCRATCH / "hostile.wai"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        measured = SCRATCH / "measured"
        command = [
            "time",
            "-qo",
            measured,
            "-f",
            "%M %U %S",
            "waiops",
            "import",
            path,
            "-o",
            result,
        ]
        done = subprocess.run([*command, *flags], capture_output=True, text=True)
        kib, user, system = map(float, measured.read_text().split())
        print(f"{self.id()}: {user + system:.2f} s, {kib / 1024:.0f} MiB")
        self.assertEqual(done.returncode, status, done.stderr[:2000])
        for text in texts:
            self.assertIn(text, done.stderr)
        self.assertLess(kib, MOST_KIB)
        self.assertLess(len(done.stderr), 5000)
        self.assertFalse(result.exists())

    def with_constant(self, make, *texts):
        net = Net()
        self.refused(net.model(net.Add(quantised(net), make(net))), *texts)

    def test_huge_dimensions_on_a_short_file(self):
        for dims, text in ([2**15, 2**15], "must have 4294967296"), ([2**40] * 3, "2^40"):
            net = Net()
            net.constants.append(TensorProto(name="w", dims=dims, data_type=1, raw_data=b"1234"))
            self.refused(net.model(net.Add(quantised(net), "w")), text)
        net = Net()
        self.refused(net.model(quantised(net, [1, 3, 10**5, 10**5])), "too_large", "2^32")
        net = Net()
        flipped = net.Slice(quantised(net, [1, 1, 60000, 60000]), [-1], [-(2**62)], [3], [-1])
        self.refused(net.model(flipped), "too_large", "checking it at 60000x60000")

    def test_constants_of_terabytes(self):
        one = np.ones((1, 1, 1, 1), f32)
        for make in [
            lambda net: net.ConstantOfShape([1, 1, 2**19, 2**19]),
            lambda net: net.Expand(one, [1, 1, 2**19, 2**19]),
            lambda net: net.Tile(one, [1, 2**13, 2**13, 2**13]),
            lambda net: net.Range(f32(0), f32(1e12), f32(1)),
            lambda net: net.Mul(np.ones((2**18, 1), f32), np.ones(2**18, f32)),
            lambda net: net.Gather(np.ones((1, 2**18), f32), np.zeros(2**18, np.int64)),
            lambda net: net.ReduceSum(net.ConstantOfShape([2**24])),
            lambda net: net.Reshape(one, np.ones(10**5, np.int64)),
        ]:
            self.with_constant(make, "too_large")

    def test_constants_that_add_up(self):
        def doubling(net):
            x = f32([1])
            for _ in range(60):
                x = net.Concat(x, x, axis=0)
            return x

        def series(net):
            x = net.ConstantOfShape([2**22])
            for _ in range(1000):
                x = net.Neg(x)
            return x

        for make in doubling, series:
            self.with_constant(make, "too_large", "may form")

    def test_real_weights_are_not_decoded_first(self):
        net = Net()
        weights = net.DequantizeLinear(np.ones((3900, 4000, 1, 1), np.int8), f32(0.5))
        y = net.Conv(quantised(net, [1, 4000, 2, 2]), weights)
        self.refused(net.model(net.Pad(y, [0, 0, 60000, 60000] * 2)), "too_large", "(Pad)")

    def test_activations_of_terabytes(self):
        for make in [
            lambda net, x: net.Pad(x, [0, 0, 2**20, 2**20] * 2),
            lambda net, x: net.Pad(x, [0, 0, 2**16, 2**16] * 2),
            lambda net, x: net.Pad(x, [0, 0, 2**14, 2**14] * 2),
            lambda net, x: net.Tile(x, [1, 1, 2**30, 2**30]),
            lambda net, x: net.Expand(net.GlobalMaxPool(x), [1, 1, 2**25, 2**25]),
            lambda net, x: net.Resize(x, "", f32([1, 1, 2**18, 2**18])),
            lambda net, x: net.MaxPool(
                net.Pad(x, [0, 0, 2000, 2000] * 2), kernel_shape=[1024, 1024]
            ),
        ]:
            net = Net()
            self.refused(net.model(make(net, quantised(net))), "too_large")

    def test_a_large_input_is_checked_on_a_crop(self):
        net = Net()
        imported = Import(net.model(net.Relu(quantised(net, [1, 1, 60000, 60000]))))
        self.assertEqual(imported(x=np.int8([[[[-2, 6]]]]))[0].tolist(), [[[[0, 3]]]])

    def test_outlines(self):
        nested = b""
        for _ in range(2000):  # a graph, in an attribute of a node of a graph
            nested = field(1, field(5, field(6, nested)))
        self.refused(field(7, nested), "too_large", "nests")
        self.refused(b"\x7b" * MIB, "too_large", "nests")
        self.refused(field(7, field(1, b"") * (7 * MIB)), "too_large", "so many parts")
        self.refused(field(7, field(5, field(7, bytes(15 * MIB)))), "too_large", "so many parts")

    def test_the_most_nodes(self):
        net = Net()
        last = net.Det(quantised(net))
        model = net.model(last).SerializeToString()
        idle = field(1, helper.make_node("Relu", ["x"], ["y"]).SerializeToString())
        self.refused(model + field(7, idle * (2**16 - 2)), "(Det)")
        self.refused(model + field(7, idle * (2**16 - 1)), "65537 nodes, and the most is 65536")

    def test_nodes_that_all_fail_on_one_large_constant(self):
        net = Net()
        y, bias = quantised(net), net.ConstantOfShape([2**22])
        weights = net.operand(np.ones((1, 1, 1, 1), f32))
        for _ in range(20000):
            y = net.Conv(y, weights, bias)
        self.refused(net.model(y), "its bias has 4194304 entries")

    def test_many_long_places_of_external_data(self):
        for count, steps in (4000, 1900), (60000, 0):
            net = Net()
            for index in range(count):
                tensor = TensorProto(name=f"w{index}", dims=[1], data_type=1)
                tensor.data_location = TensorProto.EXTERNAL
                tensor.external_data.add(key="location", value="./" * steps + tensor.name)
                net.constants.append(tensor)
            self.refused(net.model(net.Mul(quantised(net), "w0")), "is not a file within")

    def test_a_picture_is_not_resized_to_gigabytes(self):
        net = Net()
        x = net.input("x", [1, 1, 60000, 60000])
        y = net.Conv(x, np.ones((1, 1, 2, 2), f32), dilations=[50000, 50000])
        flags = ["--calibrate", Path(__file__).parent / "Inputs/red.jpg"]
        self.refused(net.model(y), "too_large", "calibrating it at 60000x60000", flags=flags)

    def test_an_archive_that_inflates(self):
        path = SCRATCH / "bomb.npz"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("x.npy", b"short")
            archive.filelist[0].file_size = 2**30
        net = Net()
        model = net.model(net.Relu(net.input("x", [1, 1, 4, 4])))
        self.refused(model, "160 MiB", flags=["--calibrate", path], status=2)

    def tosa(self, body, *texts, before="", kind="tensor<1x2x2x1xi8>", result=None):
        result = result or kind
        function = f"func.func @main(%x: {kind}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
        self.refused(before + function, "too_large", *texts, suffix=".mlir")

    def test_tosa(self):
        small, huge = "tensor<1x2x2x1xi8>", "tensor<1x200002x200002x1xi8>"
        splat = f'%y = "tosa.const"() {{values = dense<1> : {huge}}} : () -> {huge}'
        self.tosa(splat, "may form", result=huge)
        self.tosa(f"%y = tosa.identity %x : ({huge}) -> {huge}", "2^32", kind=huge)
        pads = "dense<[0, 0, 100000, 100000, 100000, 100000, 0, 0]> : tensor<8xindex>"
        self.tosa(
            f"%p = tosa.const_shape {{values = {pads}}} : () -> !tosa.shape<8>\n"
            '%v = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>\n'
            f"%y = tosa.pad %x, %p, %v : ({small}, !tosa.shape<8>, tensor<1xi8>) -> {huge}",
            "a pad passes",
            result=huge,
        )
        same = f"%y = tosa.identity %x : ({small}) -> {small}"
        ones = "[" + "1," * (7 * MIB) + "1]"
        weights = f"#w = dense<{ones}> : tensor<{7 * MIB + 1}xi16>\n"
        self.tosa(splat, "may form", result=huge, before=weights)
        self.tosa(same, "too many parts", before=weights.replace("xi16", "xi64"))
        self.tosa(same, "nests too deeply", before="#a = " + "[" * MIB + "]" * MIB + "\n")
        self.tosa(same, "nests too deeply", before=f"#a = affine_map<(d) -> ({'-' * MIB}d)>\n")


class ExternalData(unittest.TestCase):
    """The secret is a valid tensor, so only its place can refuse it."""

    def setUp(self):
        self.root = SCRATCH / "external"
        subprocess.run(["rm", "-rf", self.root], check=True)
        self.folder = self.root / "model"
        (self.folder / "inner").mkdir(parents=True)
        (self.root / "model-too").mkdir()
        for path in "secret", "model-too/secret", "model/inner/data":
            (self.root / path).write_bytes(f32([2, 4, 8]).tobytes())

    def imported(self, location, path=None, **entries):
        net = Net()
        tensor = TensorProto(name="w", dims=[1], data_type=1, data_location=TensorProto.EXTERNAL)
        for key, value in {"location": location, "length": 4, **entries}.items():
            tensor.external_data.add(key=key, value=str(value))
        net.constants.append(tensor)
        model = net.model(net.Mul(quantised(net, [1, 1, 1, 1]), "w"))
        (self.folder / "m.onnx").write_bytes(model.SerializeToString())
        return Import(path or self.folder / "m.onnx")

    def factor(self, imported):
        return imported(x=np.int8([[[[2]]]]))[0].item()

    def test_within_the_folder(self):
        (self.folder / "link").symlink_to("inner/data")
        self.assertEqual(self.factor(self.imported("./inner/data", offset=8)), 8)
        self.assertEqual(self.factor(self.imported("link", offset=4)), 4)

    def test_a_cache_that_links_both_files_to_one_folder(self):
        (self.root / "snapshot").mkdir()
        (self.root / "snapshot/m.onnx").symlink_to("../model/m.onnx")
        (self.root / "snapshot/weights").symlink_to("../model/inner/data")
        self.assertEqual(self.factor(self.imported("weights", self.root / "snapshot/m.onnx")), 2)

    def test_no_way_out(self):
        for name, target in {"file": "../secret", "up": "..", "twin": "../model-too"}.items():
            (self.folder / name).symlink_to(target)
        (self.folder / "loop").symlink_to("loop")
        os.mkfifo(self.folder / "pipe")
        places = ["../secret", "inner/../../secret", "../model/inner/data", self.root / "secret"]
        places += [self.folder / "inner/data", "file", "up/secret", "twin/secret", "loop", "pipe"]
        for place in [*places, "inner", "", "inner/data\0x", "a" * 10000]:
            imported = self.imported(place)
            self.assertEqual(imported.status, 3, place)
            self.assertIn("within the model's folder", imported.errors, place)

    def test_offsets_and_lengths(self):
        for text, cases in {
            "is cut short": [{"offset": 9}, {"offset": 2**63 - 1}],
            "no count of bytes": [{"offset": -4}, {"offset": "4x"}, {"length": 2**64 - 1}],
            "must have 4": [{"length": 0}, {"length": 8}, {"length": 2**62}],
        }.items():
            for entries in cases:
                self.assertIn(text, self.imported("inner/data", **entries).errors, entries)


class Names(unittest.TestCase):
    MARKUP = "../<script>\"'&\x1b[2J\r\n\0\u202e\x9b"

    def run_import(self, model, *flags):
        """`????` becomes bytes that are no UTF-8. It runs in a folder that holds nothing else."""
        folder = SCRATCH / "names" / "inner"
        subprocess.run(["rm", "-rf", folder.parent], check=True)
        folder.mkdir(parents=True)
        (folder / "m.onnx").write_bytes(
            model.SerializeToString().replace(b"????", b"\xff\xc0\xaf\xe2")
        )
        command = ["waiops", "import", "m.onnx", "-o", "m.json", "--report", "m.html", *flags]
        done = subprocess.run(command, capture_output=True, cwd=folder)
        shown = (done.stdout + done.stderr).decode()
        self.assertTrue(shown.replace("\n", "").isprintable(), ascii(shown))
        return done.returncode, shown, folder

    def test_in_the_report_and_the_graph(self):
        net = Net()
        x = net.DequantizeLinear(net.input(self.MARKUP, [1, 1, 8, 8], np.int8), f32(1))
        net.Sigmoid(x, name=self.MARKUP + "????" + "n" * 10**5)
        net.nodes[-1].output[0] = output = "/out" + self.MARKUP
        status, shown, folder = self.run_import(net.model(output))
        self.assertEqual(status, 0, shown)
        self.assertIn(r"\x1b[2J\x0d\x0a\x00\xe2\x80\xae\xc2\x9b\xff\xc0\xaf\xe2n", shown)
        self.assertLess(len(shown), 5000)
        written = {str(path.relative_to(folder.parent)) for path in folder.parent.rglob("*.*")}
        self.assertEqual(written, {"inner/m.onnx", "inner/m.json", "inner/m.html"})
        graph = json.loads((folder / "m.json").read_text())
        self.assertEqual([graph["inputs"][0]["name"], *graph["outputs"]], [self.MARKUP, output])
        tags, page = set(), html.parser.HTMLParser()
        page.handle_starttag = lambda tag, _: tags.add(tag)
        page.feed(text := (folder / "m.html").read_text())
        self.assertTrue(text.replace("\n", "").isprintable())
        self.assertTrue("h2" in tags and "script" not in tags, tags)

    def test_in_refusals(self):
        net = Net()
        x, name = quantised(net), self.MARKUP + "????"
        y = getattr(net, name)(x, name=name)
        y = net.Resize(net.Relu(y, **{name: 1}), "", f32([1] * 4), mode=name)
        status, shown, _ = self.run_import(net.model(net.Add(y, name + "?")))
        self.assertEqual((status, len(shown.splitlines())), (3, 4), shown)
        net = Net()
        x = quantised(net)
        status, shown, _ = self.run_import(net.model(net.Div(x, x, name=name)))
        self.assertEqual((status, len(shown.splitlines())), (3, 2), shown)

    def test_a_port_that_no_graph_can_name(self):
        for name, allowed in ("????", False), ("n" * 257, False), ("n" * 256, True):
            net = Net()
            _, shown, _ = self.run_import(net.model(net.Relu(net.input(name, [4], np.int8))))
            self.assertEqual("1 to 256 bytes of UTF-8" not in shown, allowed, shown)


main()
