# REQUIRES: native
# RUN: env PYTHONPATH=%S/Inputs:%S/../tools/Inputs %python %s
import json
import unittest

from layers import LAYERS, SEED
from programs import BLUR, ROW, ProgramTest, npy

NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent", "VK_ICD_FILENAMES": "/nonexistent"}


class CpuTest(ProgramTest):
    def cpu(self):
        devices = json.loads(self.call("waiops-run", "devices", "--json").stdout)["devices"]
        return next(device for device in devices if device["device"] == "cpu")

    def digest(self, *arguments):
        return self.call("waiops", "run", *arguments, "--digest").stdout


class Layers(CpuTest):
    """Planes of several blocks, which the corpus's small ones never reach."""

    def bench(self, *flags):
        command = ("waiops", "bench", "g.json", "--size", "19x53", "--time", "0", "--json")
        return json.loads(self.call(*command, *flags).stdout)["digest"]

    def test_no_method_and_no_count_of_threads_changes_the_bits(self):
        for name, graph in LAYERS.items():
            with self.subTest(name, seed=SEED):
                self.write("g.json", graph)
                wanted = self.bench("--device", "interp")
                for flags in ("--threads", "1"), ("--threads", "5", "--mode", "tiled"):
                    self.assertEqual(self.bench("--device", "cpu", *flags), wanted)

    def test_the_largest_sums_on_either_side_of_winograds_bound(self):
        self.write("x.npy", npy("|i1", (240, 6, 6), [-128] * 240 * 36))
        for name in "last-for-winograd", "first-past-winograd":
            run = (self.write("g.json", LAYERS[name]), "-i", "x.npy", "--mode", "tiled", "--device")
            self.assertEqual(self.digest(*run, "cpu"), self.digest(*run, "interp"))

    def test_the_largest_transformed_inputs_and_weights(self):
        signs = [1, 1, -1, -1, 1, 1]
        plane = [-128 if down * across > 0 else 127 for down in signs for across in signs]
        self.write("x.npy", npy("|i1", (240, 6, 6), plane * 240))
        graph = json.loads(json.dumps(LAYERS["last-for-winograd"]))
        graph["ops"][0]["pad"] = [0, 0, 0, 0]
        run = (self.write("g.json", graph), "-i", "x.npy", "--mode", "tiled", "--device")
        self.assertEqual(self.digest(*run, "cpu"), self.digest(*run, "interp"))


class Choice(CpuTest):
    RUN = ("waiops-run", "run", "b.waib", "-i", ROW, "--digest")

    def bundle(self, targets):
        flags = ("--emit-bundle", "--no-base", "-o", "b.waib", "--target", targets)
        self.call("waiops-translate", BLUR, *flags)

    def test_the_runtime_takes_the_best_native_variant_with_no_driver(self):
        self.bundle("vulkan-base,x86-64,aarch64,x86-64-vnni,x86-64-avx2")
        done = self.call(*self.RUN, env=NO_DRIVER)
        self.assertRegex(done.stderr, f"device: cpu .*variant {self.cpu()['best_target']},")
        self.assertEqual(done.stdout, self.digest(BLUR, "-i", ROW, "--device", "interp"))

    def test_code_for_another_processor_is_refused(self):
        other = "x86-64" if self.cpu()["best_target"] == "aarch64" else "aarch64"
        self.bundle(other)
        self.fails(4, "processor", *self.RUN, "--device", "cpu")
        self.fails(4, "processor", "waiops", "run", BLUR, "-i", ROW, "--digest", "--target", other)

    def test_the_compiler_adds_the_native_code_that_a_bundle_lacks(self):
        self.bundle("vulkan-base")
        self.assertEqual(
            self.digest("b.waib", "-i", ROW, "--device", "cpu"),
            self.digest(BLUR, "-i", ROW, "--device", "interp"),
        )
        self.fails(4, "no variant", *self.RUN, "--device", "cpu")

    def test_limits(self):
        bench = ("waiops", "bench", BLUR, "--size", "300x300", "--device", "cpu")
        self.call(*bench, "--max-buffer", "64K")
        self.fails(4, "thinnest bands, a buffer needs", *bench, "--max-buffer", "1K")

    def test_native_code_is_not_spirv(self):
        flags = ("--emit-spirv", "--target", "x86-64", "-o", "kernels")
        self.fails(2, "not SPIR-V", "waiops-translate", BLUR, *flags)


unittest.main()
