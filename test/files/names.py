# REQUIRES: native
# RUN: %python %s
"""Whatever a name holds, it stays text: in MLIR, SPIR-V, XML, JSON, the terminal and paths."""

import json
import os
import unicodedata
import unittest
from pathlib import Path
from xml.etree import ElementTree

from programs import ProgramTest, row

NAMES = [
    "../../escaped",
    "/escaped",
    "..",
    "q\"'\\ <b>&amp;]]> {} %s%n ${x} `x`",
    "\x1b[2J\x1b]0;title\x07\r\nwaiops: forged\x7f\x9b",
    "before\0after",
    "\u202egpj.exe\u2066\u200f\u2028\uffff",
    ' {"machine":"m","layer":"l","sites":1,"tile":"t"}',
]
ALL = "".join(NAMES)
INTERP = ("--device", "interp")


def graph():
    """Each name is an input's, and with a prefix a result's; one has all that they hold."""
    inputs = [{"name": name, "channels": 1, "lo": 0, "hi": 9} for name in NAMES]
    ops = [{"op": "abs", "in": [name], "out": [f"/{name}"]} for name in NAMES]
    ops += [{"op": "concat", "in": NAMES, "out": [ALL]}]
    scalars = [{"name": ALL, "lo": 0, "hi": 1}]
    outputs = [op["out"][0] for op in ops]
    body = {"inputs": inputs, "scalars": scalars, "ops": ops, "outputs": outputs}
    return {"format": "waiops/1", "meta": {ALL: ALL}} | body


class Names(ProgramTest):
    def setUp(self):
        super().setUp()
        # Deep enough that a name which climbed would still land in the scratch folder.
        self.top = Path.cwd()
        Path("a/b/c").mkdir(parents=True)
        os.chdir("a/b/c")
        self.write("g.json", graph())
        self.write("x.json", row(1, 2))
        self.arguments = ("--scalar", "0", "-i", *["x.json"] * len(NAMES))

    def tearDown(self):
        self.assertEqual(list(self.top.parent.rglob("escaped*")), [])
        self.assertEqual(list(Path("/").glob("escaped*")), [])
        for path in self.top.parent.rglob("*"):
            self.assertRegex(path.name, r"^[\w.-]+$")

    def shown(self, *command, status=0):
        """All that the command prints is UTF-8, and nothing in it moves the cursor or the text."""
        done = self.call(*command, status=status)
        for line in (done.stdout + done.stderr).split("\n"):
            hidden = [c for c in line if unicodedata.category(c) in ("Cc", "Cf", "Cn", "Zl")]
            self.assertEqual(hidden, [], line)
            self.assertFalse(line.startswith("waiops: forged"))
        return done

    def test_mlir_and_json_keep_them_whole(self):
        self.write("g.mlir", self.shown("waiops-translate", "g.json", "--import-graph").stdout)
        again = json.loads(self.shown("waiops-translate", "g.mlir", "--export-graph").stdout)
        for key in "inputs", "scalars", "outputs", "meta":
            self.assertEqual(again[key], graph()[key])
        report = json.loads(self.shown("waiops", "check", "g.json", "--json").stdout)
        self.assertEqual([output["name"] for output in report["outputs"]], graph()["outputs"])
        self.assertIn(r"before\x00after", self.shown("waiops", "check", "g.json").stdout)

    def test_kernels_hold_none_of_them(self):
        self.shown(
            "waiops-translate", "g.json", "--emit-spirv", "--target", "vulkan-dot", "-o", "k"
        )
        self.assertTrue(kernels := list(Path("k").iterdir()))
        for kernel in kernels:
            self.assertNotRegex(kernel.read_bytes(), b"escaped|forged|before")

    def test_run_and_bench(self):
        run = ("waiops", "run", "g.json", "--device", "cpu", "-v")
        self.shown(*run, *self.arguments, "-o", "y.npy")
        self.assertIn(r"'before\x00after' needs -i", self.shown(*run, status=3).stderr)
        self.shown(*run, "-i", "unknown=x.json", status=2)
        self.write("bright.json", row(1, 10))
        files = ["bright.json" if "\0" in name else "x.json" for name in NAMES]
        refusal = self.shown(*run, "--scalar", "0", "-i", *files, status=3)
        self.assertIn(r"'before\x00after' has 10", refusal.stderr)

        bench = ("waiops", "bench", "g.json", "--device", "cpu", "--size", "2x2", "--time", "1")
        self.shown(*bench)
        kernels = "\n".join(
            k["name"] for k in json.loads(self.shown(*bench, "--json").stdout)["kernels"]
        )
        self.assertIn(r"before\x00after", kernels)
        self.assertNotIn('{"machine"', kernels, "`tune` would take it for a tile")

    def test_an_inputs_folder_is_never_reached_by_its_name(self):
        self.write("in/notes.txt", "")
        self.write("../outside/f.json", row(1))
        for name in "..", ".", "../../outside", str(Path("../outside").resolve()):
            inputs = [{"name": name, "channels": 1, "lo": 0, "hi": 9}]
            self.write("one.json", graph() | {"inputs": inputs, "ops": [], "outputs": [name]})
            self.fails(2, "'in' holds no", "waiops", "run", "one.json", *INTERP, "--sequence", "in")

    def test_compare_and_conform(self):
        compare = ("waiops", "compare", "g.json", *INTERP, *self.arguments)
        self.shown(*compare, "--print", "--record", "v.jsonl")
        vector = json.loads(Path("v.jsonl").read_text())
        self.assertEqual(vector["graph"]["outputs"], graph()["outputs"])
        for output in vector["decodes"][0]["expect"]["outputs"]:
            output["data"][0] += 1
        del vector["decodes"][0]["observed"]
        self.write("v.jsonl", vector | {"id": ALL})

        self.shown("waiops", "conform", "v.jsonl", *INTERP, "-v", "--junit", "r.xml", status=1)
        (case,) = ElementTree.parse("r.xml").iter("testcase")
        self.assertIn(NAMES[3], case.get("name"))
        self.assertEqual([child.tag for child in case.iter()], ["testcase", "failure"])

        replay = ("--replay", "v.jsonl", "--reference", "none", "--dump", "dump")
        self.shown("waiops", "compare", *INTERP, *replay, status=1)
        self.assertIn(r"\x1b[2J", Path("dump/output4.actual.txt").read_text())

    def test_bytes_that_are_not_utf8(self):
        text = Path("g.json").read_bytes().replace(b"before", b"\xff\x9b")
        self.assertIn(
            "malformed", self.shown("waiops", "check", self.write("g.json", text), status=3).stderr
        )
        self.write("g.json", graph())
        odd = os.fsdecode(b"\xff\x9b\x1b")
        self.assertIn(r"\xff\x9b\x1b", self.shown("waiops", "check", odd, status=2).stderr)
        self.shown("waiops", "compare", "g.json", *INTERP, "--record", f"{odd}.jsonl")
        self.shown("waiops", "conform", f"{odd}.jsonl", *INTERP)
        Path(f"{odd}.jsonl").unlink()


unittest.main()
