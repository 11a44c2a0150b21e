# REQUIRES: lavapipe
# RUN: env PYTHONPATH=%S/Inputs %python %s
import json
import shutil
import subprocess
import unittest
from pathlib import Path

from programs import ACCUMULATE, BLUR, ROW, ProgramTest, identity, npy, row, vector

TRANSLATE = "waiops-translate"
BASE = ("--device", "vulkan", "--target", "vulkan-base")


class DeviceTest(ProgramTest):
    def interpreted(self, *arguments):
        return self.call("waiops", "run", *arguments, "--device", "interp", "--digest").stdout

    def damage(self, path):
        content = bytearray(Path(path).read_bytes())
        content[len(content) // 2] ^= 1
        Path(path).write_bytes(content)


class Cache(DeviceTest):
    COMMAND = ("run", "-i", ROW, "--digest", "--verbose", *BASE)

    def outcome(self, *flags, graph=BLUR, program="waiops"):
        done = self.call(program, *self.COMMAND, graph, *flags)
        self.assertEqual(done.stdout, self.interpreted(graph, "-i", ROW))
        return [word for word in ("hit", "miss", "compiled", "not cached") if word in done.stderr]

    def test_the_key_is_content_and_mode(self):
        self.assertEqual(self.outcome(), ["miss", "compiled"])
        self.assertEqual(self.outcome(graph=self.write("copy.json", BLUR.read_text())), ["hit"])
        self.write("copy.json", BLUR.read_text().replace("1, 2, 1", "2, 1, 1"))
        self.assertEqual(self.outcome(graph="copy.json"), ["miss", "compiled"])
        self.assertEqual(self.outcome("--mode", "wide"), ["miss", "compiled"])

    def test_another_build_of_the_compiler_has_its_own_entries(self):
        program = Path(shutil.which("waiops"))
        notes = self.call("llvm-readelf", "--notes", program).stdout
        build = bytes.fromhex(notes.split("Build ID: ")[1].split()[0])
        Path(self.write("rebuilt", program.read_bytes().replace(build, build[::-1]))).chmod(0o755)
        self.outcome()
        self.assertEqual(self.outcome(program="./rebuilt"), ["miss", "compiled"])

    def test_damage_is_mended(self):
        self.outcome()
        for entry in filter(Path.is_file, self.cache.rglob("*")):
            self.damage(entry)
        self.assertEqual(self.outcome(), ["miss", "compiled"])
        self.assertEqual(self.outcome(), ["hit"])

    def test_it_can_be_moved_turned_off_or_unwritable(self):
        self.assertEqual(self.outcome("--no-cache"), ["compiled"])
        self.outcome("--cache-dir", "here")
        self.assertEqual(self.outcome("--cache-dir", "here"), ["hit"])
        self.assertFalse(self.cache.exists())
        blocked = self.write("file", "") + "/cache"
        self.assertEqual(self.outcome("--cache-dir", blocked), ["miss", "compiled", "not cached"])

    def test_processes_share_it(self):
        command = ["waiops", *self.COMMAND, BLUR]
        running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
        digests = {process.communicate()[0] for process in running}
        self.assertEqual(digests, {self.interpreted(BLUR, "-i", ROW)})
        self.assertEqual(self.outcome(), ["hit"])


class Bundles(DeviceTest):
    def bundle(self, *flags, graph=BLUR):
        self.call(TRANSLATE, graph, "--emit-bundle", "-o", "b.waib", *flags)
        return "b.waib"

    def test_base_is_there_unless_declined(self):
        command = ("waiops-run", "run", "b.waib", "-i", ROW, "--digest", *BASE)
        self.bundle("--target", "vulkan-matrix")
        self.assertEqual(self.call(*command).stdout, self.interpreted(BLUR, "-i", ROW))
        self.bundle("--target", "vulkan-matrix", "--no-base")
        self.fails(4, "vulkan-matrix", *command)

    def test_the_best_variant_is_taken_unless_one_is_named(self):
        self.write("device.json", self.call("waiops-run", "devices", "--json").stdout)
        command = (
            "waiops-run",
            "run",
            self.bundle("--target", "vulkan-base,device.json"),
            "-i",
            ROW,
        )
        self.assertRegex(self.call(*command).stderr, "device: vulkan:0 .*variant (?!vulkan-base)")
        self.assertIn("variant vulkan-base", self.call(*command, "--variant", "vulkan-base").stderr)

    def test_a_bundle_holds_its_graph(self):
        bundle = self.bundle("--target", "vulkan-dot")
        self.assertEqual(self.interpreted(bundle, "-i", ROW), self.interpreted(BLUR, "-i", ROW))
        self.call(TRANSLATE, bundle, "--upgrade", "-o", "again.waib")
        self.assertEqual(Path("again.waib").read_bytes(), Path(bundle).read_bytes())

    def test_errors_and_refusals(self):
        run = ("waiops-run", "run", self.bundle("--target", "vulkan-base"), "-o", "y.npy", "-i")
        self.fails(3, "field_range at input:0", *run, self.write("x.json", row(0, 0, 256)))
        self.fails(3, "geometry_mismatch at op:0", *run, self.write("x.json", row(0, 0)))
        self.fails(2, "compiled already", *run, ROW, "--mode", "wide")
        self.fails(2, "is not a bundle", "waiops-run", "run", BLUR)
        self.damage("b.waib")
        self.fails(2, "'b.waib': .*checksum", *run, ROW)

    def test_the_memory_cap_is_on_peak_bytes(self):
        graph = json.loads(BLUR.read_text())
        # Two values between kernels are alive at once, so neither can be an input or an output.
        graph["ops"] += [graph["ops"][0] | {"in": [a], "out": [b]} for a, b in ("ya", "ab", "bc")]
        graph["outputs"] = ["c"]
        bundle = self.bundle("--target", "vulkan-base", graph=self.write("g.json", graph))
        bench = ("waiops-run", "bench", bundle, "--size", "64x64", "--time", "1", "--json")
        peak = json.loads(self.call(*bench).stdout)["peak_bytes"]
        whole, banded = (
            json.loads(self.call(*bench, "--memory", n).stdout) for n in (peak, peak - 1)
        )
        self.assertEqual((whole["bands"], whole["digest"]), (1, banded["digest"]))
        self.assertGreater(banded["bands"], 1)
        self.assertLess(banded["peak_bytes"], peak)
        self.fails(4, "even in the thinnest bands, .* the cap is 64", *bench, "--memory", 64)

    def test_kernels_are_written_as_valid_spirv(self):
        graph = self.write("g.json", BLUR.read_text().replace('"y"', '"../../y"'))
        self.call(TRANSLATE, graph, "--emit-spirv", "--target", "vulkan-base", "-o", "kernels")
        kernels = list(Path().rglob("*.spv"))
        self.assertEqual({kernel.parent.name for kernel in kernels}, {"kernels"})
        for kernel in kernels:
            self.call("spirv-val", "--target-env", "vulkan1.3", kernel)

    def test_bench_goes_on_past_a_bundle_that_fails(self):
        bundle = self.bundle("--target", "vulkan-base")
        flags = ("--size", "8x8", "--time", "1", "--json")
        done = self.call("waiops-run", "bench", bundle, "absent.waib", bundle, *flags, status=2)
        slow = json.loads(self.call("waiops", "bench", BLUR, "--device", "interp", *flags).stdout)
        reports = list(map(json.loads, done.stdout.splitlines()))
        self.assertEqual([report["digest"] for report in reports], [slow["digest"]] * 2)
        self.assertEqual(reports[0]["variant"], "vulkan-base")
        self.assertGreater(reports[0]["device_bytes"], reports[0]["peak_bytes"])
        self.assertTrue(any(kernel["workgroups"] for kernel in reports[0]["kernels"]))


class Sequences(DeviceTest):
    def frames(self, widths):
        for index, width in enumerate(widths):
            values = [(index + place) % 10 for place in range(width)]
            self.write(f"in/{index}.npy", npy("|u1", (1, width), values))
        return ("--sequence", "in")

    def test_overlapped_frames_and_carried_state(self):
        for graph, widths in (BLUR, [5, 9, 5, 70, 3]), (ACCUMULATE, [7] * 5):
            frames = self.frames(widths)
            done = self.call("waiops", "run", graph, *frames, "--digest", *BASE)
            self.assertEqual(done.stdout, self.interpreted(graph, *frames))

    def test_the_cpu_takes_what_the_device_cannot_hold_with_the_state(self):
        graph = json.loads(ACCUMULATE.read_text())
        graph["inputs"][1]["state"]["next"] = "kept"
        window = {"y": 0, "x": 0, "h": 1, "w": 4}
        graph["ops"][:0] = [{"op": "crop", "in": ["x"], "out": ["head"], **window}]
        graph["ops"][1]["in"][0] = "head"
        graph["ops"].append({"op": "abs", "in": ["y"], "out": ["kept"]})
        arguments = (self.write("g.json", graph), *self.frames([4, 200000, 4, 200000, 200000, 4]))
        command = ("waiops", "run", *arguments, "--digest", "--max-buffer", "64K")
        done = self.call(*command, "--accept-software")
        self.assertEqual(done.stdout, self.interpreted(*arguments))
        self.assertIn("3 of 6 decodes went to the CPU", done.stderr)
        self.fails(4, r"\(frame '1'\)", *command, "--device", "vulkan")


class Suites(DeviceTest):
    def suite(self, *vectors, flags=("--target", "vulkan-base")):
        self.write("v.jsonl", "\n".join(map(json.dumps, vectors)))
        return self.call(TRANSLATE, "v.jsonl", "--emit-bundle", "-o", "s.wais", *flags)

    def test_a_suite_replays_as_its_vectors_run(self):
        self.suite(vector(), {"id": "broken", "graph": "00", "load": "malformed"})
        replayed = json.loads(self.call("waiops-run", "conform", "s.wais", "--json").stdout)
        direct = json.loads(self.call("waiops", "conform", "v.jsonl", "--json", *BASE).stdout)
        self.assertEqual(replayed, direct)
        self.assertEqual((replayed["decodes"], replayed["load_refused"]), (15, 1))

    def test_a_wrong_expectation_fails_on_the_interpreter_and_on_the_device(self):
        wrong = vector()
        wrong["decodes"][2]["expect"] = {"outputs": [row(2, 3, 5)]}
        self.assertIn("warning: mismatch: sums, interpreter: decode 2", self.suite(wrong).stderr)
        done = self.call("waiops-run", "conform", "s.wais", "--modes", "wide", status=1)
        self.assertIn("sums, interpreter: decode 2", done.stderr)
        self.assertIn("sums, mode wide, variant vulkan-base: decode 2", done.stderr)

    def test_hand_offs_are_counted_under_auto_and_are_errors_otherwise(self):
        large = row(*[1] * 100000)
        decodes = [{"inputs": [large], "expect": {"outputs": [large]}}]
        self.write(
            "v.jsonl", {"id": "a", "graph": identity(1, 0, 9), "load": "ok", "decodes": decodes}
        )
        command = (
            "waiops",
            "conform",
            "v.jsonl",
            "--modes",
            "wide",
            "--max-buffer",
            "64K",
            "--json",
        )
        self.assertEqual(json.loads(self.call(*command, "--accept-software").stdout)["cpu"], 1)
        self.assertEqual(json.loads(self.call(*command, *BASE, status=4).stdout)["errors"], 1)

    def test_errors(self):
        self.suite(vector(), flags=("--target", "vulkan-matrix", "--no-base", "--mode", "wide"))
        conform = ("waiops-run", "conform", "s.wais")
        self.fails(4, "supports none of the suite's targets", *conform, *BASE)
        self.fails(2, "lacks the mode tiled", *conform, "--modes", "tiled")
        self.fails(2, "not a suite", "waiops-run", "conform", "v.jsonl")
        self.damage("s.wais")
        self.fails(2, "checksum", *conform)


unittest.main()
