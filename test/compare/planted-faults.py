# REQUIRES: lavapipe
# RUN: env PYTHONPATH=%S/Inputs:%S/../tools/Inputs FAULT_LAYER=%build/test/compare/layer %python %s
"""A fault in one kernel is reported, traced to its operator, and reduced to a failing vector."""

import shlex
import unittest
from pathlib import Path

import graphs
from graphs import MARK, OTHER_MARK, graph, op, planted, read_vector, tensor
from programs import ProgramTest

OFF_BY_SOME = f"constant {MARK} {MARK + 200}"


class PlantedFaults(ProgramTest):
    def compare(self, model, fault, *flags, status=1, target="vulkan-base"):
        command = ["waiops", "compare", self.write("model.json", model), "--dump", "the dump"]
        if "--reference" not in flags:
            command += ["--device", "vulkan", "--target", target]
        return self.call(*command, *flags, status=status, env=planted(fault))

    def reduced(self, done, fault):
        """The vector, which fails under the printed command while the fault is there."""
        self.assertIn("it fails under:", done.stdout)
        command = shlex.split(done.stdout.splitlines()[-1])
        self.assertEqual(command[:3], ["waiops", "conform", "the dump/reduced.jsonl"])
        self.assertIn(
            "mismatch: reduced-op", self.call(*command, status=1, env=planted(fault)).stderr
        )
        self.call(*command)
        size = Path(command[2]).stat().st_size
        print(f"{self.id()}: seed {graphs.SEED}, {size} bytes")
        self.assertLess(size, 10_000)
        return read_vector(command[2])

    def operators(self, vector):
        return [node["out"][0] for node in vector["graph"]["ops"]]

    def test_a_dot_product_in_one_of_twenty_operators(self):
        model, fault = graphs.twenty_operators(), f"opcode {graphs.OP_SDOT} {graphs.OP_SUDOT}"
        self.assertEqual(len(model["ops"]), 20)
        done = self.compare(model, fault, "--size", "6x10", target="vulkan-dot")
        self.assertRegex(done.stderr, r"mismatch: iteration 0 \(uniform\), output 1 'bent': \d+ of")
        self.assertIn(
            "first operator that differs: op:5 (conv 'mixed'), form tiled.dot", done.stdout
        )
        self.assertEqual(self.operators(self.reduced(done, fault)), ["mixed"])

    def test_a_constant_in_one_of_twenty_operators(self):
        done = self.compare(graphs.twenty_operators(), OFF_BY_SOME, "--size", "6x10")
        self.assertIn("first operator that differs: op:13 (clamp 'limited')", done.stdout)
        vector = self.reduced(done, OFF_BY_SOME)
        self.assertEqual(self.operators(vector), ["limited"])
        self.assertEqual(vector["decodes"][0]["expect"]["outputs"][0]["data"], [MARK])

    def test_a_fault_that_needs_fusion(self):
        # No kernel can store every step of this chain, so as outputs the two marks part.
        steps = [op("clamp", "x", "t0", hi=OTHER_MARK)]
        steps += [op("max", f"t{k} floor", f"t{k + 1}") for k in range(9)]
        steps += [op("clamp", "t9", "limited", hi=MARK)]
        steps += [op("max_pool", "limited", "y", kernel=[1, 1])]
        model = graph([tensor("x", 3, 0, 30000), tensor("floor", 3, 0, 30000)], steps)
        fault = f"{OFF_BY_SOME} {OTHER_MARK}"
        done = self.compare(model, fault)
        self.assertIn("first operator that differs: op:10 (clamp 'limited')", done.stdout)
        self.assertIn("together with op:0 (clamp 't0')", done.stdout)
        self.assertIn("vanishes when every tensor is an output", done.stdout)
        self.reduced(done, fault)
        self.compare(model, fault, "--passes", "off", status=0)

    def test_a_fault_that_reaches_only_the_state(self):
        done = self.compare(graphs.codec(), OFF_BY_SOME, "--values", "small,uniform")
        self.assertIn("iteration 1 (uniform), state 0 'memory'", done.stderr)
        self.assertIn("first operator that differs: op:5 (clamp 'kept')", done.stdout)
        self.assertEqual(self.operators(self.reduced(done, OFF_BY_SOME)), ["kept"])

    def test_a_faulty_reference_with_its_passes_off(self):
        model = graph([tensor("x", 1, 0, 30000)], [op("clamp", "x", "y", hi=MARK)])
        flags = "--device interp --reference vulkan --reference-passes off --reference-mode wide"
        done = self.compare(model, OFF_BY_SOME, *flags.split(), "--record", "run.jsonl")
        self.assertIn("the reference runner differs from the interpreter", done.stdout)
        self.assertIn("--modes wide --passes off", done.stdout)
        self.reduced(done, OFF_BY_SOME)
        (decode,) = read_vector("run.jsonl")["decodes"]
        self.assertEqual(max(decode["observed"]["outputs"][0]["data"]), MARK)
        self.assertEqual(max(decode["expect"]["outputs"][0]["data"]), MARK + 200)

    def test_a_recording_fails_with_no_compiler(self):
        model = graph([tensor("x", 1, 0, 30000)], [op("clamp", "x", "y", hi=MARK)])
        done = self.compare(model, OFF_BY_SOME, "--attempts", 0, "--record", "run.jsonl")
        self.assertNotIn("first operator", done.stdout)
        flags = "--emit-bundle --target vulkan-base --modes default -o run.wais"
        self.call("waiops-translate", "run.jsonl", *flags.split())
        command = ["waiops-run", "conform", "run.wais", "--device", "vulkan"]
        self.call(*command, status=1, env=planted(OFF_BY_SOME))
        self.call(*command)
        done = self.call("waiops", "compare", "--replay", "run.jsonl", "--device", "vulkan")
        self.assertIn("differ from the recorded ones, first in iteration 0", done.stdout)


if __name__ == "__main__":
    unittest.main()
