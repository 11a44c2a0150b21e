# REQUIRES: lavapipe, native
# RUN: env PYTHONPATH=%S/Inputs:%S/../tools/Inputs %python %s
"""Each runner has its own device, target, mode and passes."""

import json
import unittest

import graphs
from graphs import graph, op, tensor
from programs import ProgramTest

TIME = r" +\d+\.\d{3}"


class Runners(ProgramTest):
    def test_two_compiled_runners_on_mlir(self):
        self.write("model.json", graphs.codec())
        self.call("waiops-translate", "model.json", "--import-graph", "-o", "model.mlir")
        test = "--device vulkan --target vulkan-base --mode untiled --passes off"
        reference = "--reference cpu --reference-mode wide"
        shown = self.call(
            "waiops", "compare", "model.mlir", *test.split(), *reference.split()
        ).stdout
        self.assertRegex(shown, "runner +compile ms +load ms +first run ms +later runs ms")
        self.assertRegex(
            shown, f"test{TIME * 4} +vulkan:0 .*vulkan-base, mode untiled, passes off, 9 kernels"
        )
        self.assertRegex(shown, f"reference{TIME * 4} +cpu .*mode wide, passes on, [1-8] kernels")
        self.assertIn("the runners agree in 3 iterations", shown)

    def test_no_reference(self):
        command = ["waiops", "compare", self.write("model.json", graphs.codec())]
        done = self.call(*command, "--reference", "none")
        self.assertNotRegex(done.stdout, "(?m)^reference")
        self.assertIn("ran 3 iterations, with no reference", done.stdout)
        self.assertIn("waiops: device: cpu", done.stderr)

    def test_passes_off_neither_fuses_nor_reuses(self):
        steps = [op("max_pool", f"t{k}", f"t{k + 1}", kernel=[1, 1]) for k in range(6)]
        self.write("model.json", graph([tensor("t0", 16)], [*steps, op("abs", "t6", "y")]))
        kernels, peak = {}, {}
        for passes in ("on", "off"):
            flags = f"--emit-bundle --target vulkan-base --passes {passes} -o model.waib"
            self.call("waiops-translate", "model.json", *flags.split())
            flags = "--device vulkan --size 32x32 --time 1 --json"
            report = json.loads(self.call("waiops", "bench", "model.waib", *flags.split()).stdout)
            kernels[passes], peak[passes] = len(report["kernels"]), report["peak_bytes"]
        self.assertGreater(kernels["off"], kernels["on"])
        self.assertGreaterEqual(peak["off"], 6 * 16 * 32 * 32)
        self.assertLess(peak["on"], peak["off"] / 2)

    def test_refusals_and_errors(self):
        wide = self.write("wide.json", graph([tensor("x", 1, 0, 2**40)], [], ["x"]))
        self.fails(3, "overflow at load:8", "waiops", "compare", wide, "--reference-mode", "acc32")
        self.fails(3, "malformed", "waiops", "compare", self.write("bad.mlir", "module {"))
        self.fails(4, "reference runner", "waiops", "compare", wide, "--reference", "vulkan:99")
        self.fails(2, "unknown mode", "waiops", "compare", wide, "--reference-mode", "fast")


if __name__ == "__main__":
    unittest.main()
