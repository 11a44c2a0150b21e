# RUN: env PYTHONPATH=%S/Inputs:%S/../tools/Inputs CORPUS=%corpus %python %s
"""Seeded arguments, given ones, and recordings."""

import json
import os
import unittest
from pathlib import Path

import graphs
from graphs import conv, graph, op, read_vector, tensor
from programs import ACCUMULATE, DIFFERENCE, ProgramTest, npy, row

COMPARE = ["waiops", "compare", "--device", "interp"]


def values_of(decodes, key="inputs", index=0):
    tensors = (decode["inputs"] if key == "inputs" else decode["expect"][key] for decode in decodes)
    return [value for each in tensors for value in each[index]["data"]]


class Arguments(ProgramTest):
    def decodes(self, model, *flags):
        flags = ["--reference", "none", "--record", "run.jsonl", *flags]
        self.call(*COMPARE, self.write("model.json", model), *flags)
        return read_vector("run.jsonl")["decodes"]

    def test_the_seed_decides(self):
        model = graphs.codec()
        first = self.decodes(model, "--seed", 5)
        self.assertEqual(len(first), 3)
        self.assertEqual(self.decodes(model, "--seed", 5, "--iterations", 4)[:3], first)
        self.assertNotEqual(self.decodes(model, "--seed", 6), first)

    def test_each_kind_keeps_to_the_range(self):
        for lo, hi, small in [(-20, 20, range(-7, 8)), (100, 130, range(100, 108))]:
            model = graph([tensor("x", 1, lo, hi)], [], ["x"])
            kinds = {"uniform": range(lo, hi + 1), "small": small, "extreme": [lo, hi]}
            for kind, wanted in kinds.items():
                self.assertEqual(set(values_of(self.decodes(model, "--values", kind))), set(wanted))

    def test_all_64_bits(self):
        ends = {-(2**63), 2**63 - 1}
        model = graph([tensor("x", 1, *map(str, sorted(ends)))], [], ["x"])
        self.assertEqual(set(map(int, values_of(self.decodes(model)[2:]))), ends)

    def test_extreme_values_reach_a_sums_bound(self):
        matrix = [3, -4, 5, -6, 7, 8, -9, 1, 2, -3, 4, -5]
        cases = {
            "conv": [conv("x", "y", 4, 3, 3, bias=[1, -2, 3])],
            "grouped": [conv("x", "y", 4, 4, 3, groups=2, stride=[2, 1], dilation=[1, 2])],
            "transposed": [conv("x", "y", 4, 2, 4, "conv_transpose", stride=[2, 2])],
            "behind moves and steps": [
                op("rescale", "x", "flipped", mul=[1, -2, 3, -1]),
                op("pixel_shuffle", "flipped", "fine", factor=2),
                op("pixel_unshuffle", "fine", "coarse", factor=2),
                op("clamp", "coarse", "limited", lo=-50, hi=50),
                op("take", "limited", "some", indices=[3, 0]),
                conv("some", "y", 2, 2, 3),
            ],
            "fully connected": [
                op("constant", "", "w", shape=[3, 1, 4], data=matrix),
                op("fully_connected", "x w", "y", channels=3),
            ],
            "channels": [op("reduce", "x", "y", kind="sum", over="channels")],
        }
        for name, ops in cases.items():
            with self.subTest(name):
                model = graph([tensor("x", 4, -100, 127)], ops)
                found = values_of(self.decodes(model, "--values", "extreme"), "outputs")
                (bound,) = json.loads(self.call("waiops", "check", "model.json", "--json").stdout)[
                    "outputs"
                ]
                if name == "fully connected":  # Its bound does not know each weight.
                    rows = [matrix[k : k + 4] for k in (0, 4, 8)]
                    bound["hi"] = max(sum(max(w * -100, w * 127) for w in r) for r in rows)
                    bound["lo"] = min(sum(min(w * -100, w * 127) for w in r) for r in rows)
                self.assertEqual(max(found), bound["hi"])
                if name != "channels":
                    self.assertEqual(min(found), bound["lo"])

    def test_other_inputs_are_made_to_fit(self):
        ops = [
            op("pixel_shuffle", "half", "a", factor=2),
            op("pixel_shuffle", "quarter", "b", factor=4),
            op("concat", "x a b", "joined"),
            op("fully_connected", "joined w bias", "y", channels=5),
        ]
        inputs = {"x": 1, "half": 4, "quarter": 16, "w": 5, "bias": 5}
        model = graph([tensor(*each) for each in inputs.items()], ops)
        shapes = [each["shape"] for each in self.decodes(model, "--size", "8x12")[0]["inputs"]]
        self.assertEqual(shapes, [[1, 8, 12], [4, 4, 6], [16, 2, 3], [5, 1, 3], [5, 1, 1]])
        shape = self.decodes(model, "--size", "quarter=3x1")[0]["inputs"][0]["shape"]
        self.assertEqual(shape, [1, 12, 4])
        self.fails(3, "geometry_mismatch at op:2.*--size", *COMPARE, "model.json", "--size", "7x7")
        self.fails(3, "too_large at input:0", *COMPARE, "model.json", "--size", f"{2**62}x{2**62}")

    def test_scalars_vary_and_keep_a_crop_inside(self):
        decodes = self.decodes(graphs.codec(), "--iterations", 30, "--size", "16x8")
        rates, tops, rows = map(set, zip(*(decode["scalars"] for decode in decodes), strict=True))
        self.assertEqual(rates, {1, 2, 3})
        self.assertGreater(min(len(tops), len(rows)), 3)
        decodes = self.decodes(graphs.codec(), "--scalar", "rate=2", "--scalar", "top=3")
        self.assertEqual({tuple(decode["scalars"][:2]) for decode in decodes}, {(2, 3)})
        self.fails(3, "field_range at scalar:0", *COMPARE, "model.json", "--scalar", "rate=4")

    def test_the_corpus_networks_get_arguments(self):
        for name in ("graphs", "state"):
            for line in Path(os.environ["CORPUS"], f"{name}.jsonl").read_text().splitlines():
                vector = json.loads(line)
                if vector["load"] == "ok" and isinstance(vector["graph"], dict):
                    with self.subTest(vector["id"]):
                        self.call(*COMPARE, self.write("model.json", vector["graph"]))

    def test_given_arguments(self):
        self.write("a.json", row(1, 2, 3))
        flags = ["-i", "a.json", "--iterations", 2, "--record", "run.jsonl"]
        self.call(*COMPARE, ACCUMULATE, *flags)
        decodes = read_vector("run.jsonl")["decodes"]
        self.assertEqual(values_of(decodes, "outputs"), [1, 2, 3, 2, 4, 6])
        self.write("frames/f1.json", row(1, 1))
        self.write("frames/f2.json", row(2, 0))
        self.call(*COMPARE, ACCUMULATE, "--sequence", "frames", "--record", "run.jsonl")
        self.assertEqual(values_of(read_vector("run.jsonl")["decodes"], "outputs"), [1, 1, 3, 1])

    def test_a_wrong_count_or_shape(self):
        self.write("a.json", row(1, 2, 3))
        self.write("two.npy", npy("|u1", (2, 1, 3), [0] * 6))
        command = [*COMPARE, ACCUMULATE, "--record", "run.jsonl", "-i"]
        self.fails(3, "number of inputs is 2, and the graph takes 1", *command, "a.json", "a.json")
        self.fails(3, "has 2 channels, and the graph takes 1", *command, "two.npy")
        self.fails(3, "number of inputs is 1.* needs -i", *COMPARE, DIFFERENCE, "-i", "a.json")
        self.fails(2, "missing.npy", *command, "missing.npy")
        self.fails(2, "excludes", *command, "a.json", "--seed", 1)
        self.fails(2, "--values takes .* not 'large'", *COMPARE, ACCUMULATE, "--values", "large")
        self.fails(2, "--size is HxW", *COMPARE, ACCUMULATE, "--size", "8")
        self.fails(2, "no input is called 'q'", *COMPARE, ACCUMULATE, "--size", "q=8x8")

    def test_replay_and_print(self):
        model = graphs.codec() | {"meta": {"note": 'a "quoted\\" line\n with  spaces'}}
        self.call(*COMPARE, self.write("model.json", model), "--record", "first.jsonl")
        first = read_vector("first.jsonl")
        self.assertEqual(first["graph"]["meta"], model["meta"])
        self.assertEqual(first["runners"], ["interp", "interp"])
        self.call("waiops", "conform", "first.jsonl", "--device", "interp")
        done = self.call(*COMPARE, "--replay", "first.jsonl", "--record", "second.jsonl")
        self.assertIn("results are the recorded ones", done.stdout)
        self.assertEqual(read_vector("second.jsonl")["decodes"], first["decodes"])

        self.write("a.json", row(1, 2, 3))
        self.call(*COMPARE, ACCUMULATE, "-i", "a.json", "--iterations", 2, "--record", "r.jsonl")
        shown = self.call(*COMPARE, ACCUMULATE, "--replay", "r.jsonl", "--print").stdout
        self.assertIn("iteration 1\ninput 0 'x' (1, 1, 3)\nchannel 0\n 1 2 3\n", shown)
        for who in ("test", "reference", "recorded test", "recorded reference"):
            self.assertRegex(shown, f"\n{who}: output 0 '.*' \\(1, 1, 3\\)\nchannel 0\n 2 4 6\n")
        self.fails(3, "number of inputs is 1", *COMPARE, "model.json", "--replay", "r.jsonl")
        self.fails(2, "not a vector", *COMPARE, "--replay", "model.json")
        self.write("both.jsonl", Path("r.jsonl").read_text() * 2)
        self.fails(2, "has 2 vectors", *COMPARE, "--replay", "both.jsonl")

    def test_a_replay_with_no_reference_is_held_to_the_recording(self):
        self.call(*COMPARE, ACCUMULATE, "-i", self.write("a.json", row(1)), "--record", "r.jsonl")
        replay = [*COMPARE, "--replay", "r.jsonl", "--dump", "out"]
        alone = [*replay, "--reference", "none"]
        self.assertIn("against the recording", self.call(*alone).stdout)

        vector = read_vector("r.jsonl")
        outputs = vector["decodes"][0]["expect"]["outputs"]
        outputs[0]["data"] = [7]
        self.write("r.jsonl", json.dumps(vector))
        for model in [], [ACCUMULATE]:
            self.assertIn("got 1, expected 7", self.call(*alone, *model, status=1).stderr)
        self.assertIn("the reference runner's results differ", self.call(*replay).stdout)
        other = self.write("other.json", graph([tensor("x", 1, 0, 9)], [], ["x"]))
        self.assertIn("with no reference", self.call(*alone, other).stdout)

        outputs.append(outputs[0])
        self.write("r.jsonl", json.dumps(vector))
        self.assertIn("got 1 output, expected 2 outputs", self.call(*alone, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
