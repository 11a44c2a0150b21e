# RUN: env PYTHONPATH=%S/Inputs %python %s
import hashlib
import json
import struct
import unittest
from pathlib import Path

from programs import ACCUMULATE, BLUR, DIFFERENCE, ROW, ProgramTest, identity, row

RUN = ("waiops", "run", "--device", "interp")
NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent.json", "VK_ICD_FILENAMES": "/nonexistent.json"}


def digest(*rows):
    words = [word for values in rows for word in (1, 1, len(values), *values)]
    return hashlib.sha256(struct.pack(f"<{len(words)}q", *words)).hexdigest() + "\n"


class OneDecode(ProgramTest):
    def test_the_digest_is_alone_on_standard_output(self):
        done = self.call(*RUN, BLUR, "-i", ROW, "--digest")
        self.assertEqual((done.stdout, done.stderr), (digest([4, 69], [16, 275]), ""))

    def test_arguments_go_by_name_or_in_order(self):
        self.call(*RUN, "-i", ROW, BLUR, "-o", "first.json", "-o", "y=./a=b.json")
        self.assertEqual((self.data("a=b.json"), self.data("first.json")), ([4, 69], [16, 275]))
        inputs = (self.write("p.json", row(1, 2, 3)), self.write("q.json", row(9, 9, 9)))
        for given, wanted in (inputs, [-8, -7]), (("b=p.json", "q.json"), [8, 7]):
            self.call(*RUN, DIFFERENCE, "-i", *given, "--scalar", "width=2", "-o", "y.json")
            self.assertEqual(self.data("y.json"), wanted)

    def test_refusals(self):
        pair = (*RUN, DIFFERENCE, "-o", "y.npy", "-i", self.write("p.json", row(1, 2)))
        self.fails(3, "model_mismatch at input:1: .*'b' needs -i", *pair, "--scalar", "1")
        self.fails(3, "model_mismatch at input:3: ", *pair, "p.json", "p.json", "--scalar", "1")
        self.fails(3, "model_mismatch at scalar:0: .*'width' needs --scalar", *pair, "p.json")
        self.fails(3, "field_range at scalar:0: ", *pair, "p.json", "--scalar", "width=-1")
        self.fails(3, "field_range at scalar:0: ", *pair, "p.json", "--scalar", f"width={2**63}")
        self.fails(3, "geometry_mismatch at op:1: ", *pair, "p.json", "--scalar", "width=3")
        bright = self.write("bright.json", row(0, 256, 0))
        self.fails(3, "field_range at input:0: .*256", "waiops", "run", BLUR, "-i", bright)
        self.fails(3, "malformed at load:1: ", "waiops", "run", self.write("g.json", "{"))
        wide = self.write("g.json", identity(1, 0, 2**31))
        self.call(*RUN, wide, "-i", ROW)
        self.fails(3, "overflow at load:8: ", *RUN, wide, "-i", ROW, "--mode", "acc32")

    def test_a_graph_past_the_size_limit_is_refused_unread(self):
        with Path("huge.wai").open("wb") as sparse:
            sparse.truncate(2**31 + 1)
        self.assertIn("too_large at load:1", self.call(*RUN, "huge.wai", status=3).stderr)

    def test_usage_and_file_errors(self):
        blur = (*RUN, BLUR, "-i", ROW)
        self.fails(2, "no command", "waiops")
        self.fails(2, "MODEL is required; see `waiops run --help`", *RUN)
        self.fails(2, "--fast", *blur, "--fast")
        self.fails(2, "unknown mode 'fast'", *blur, "--mode", "fast")
        self.fails(2, "unknown target 'fast'", *blur, "--target", "fast")
        self.fails(2, "unknown device 'vulkan:x'", "waiops", "run", BLUR, "--device", "vulkan:x")
        self.fails(2, "not a whole number", *blur, "--threads", "-1")
        self.fails(2, "not a positive size", *blur, "--memory", "1x")
        self.fails(2, "no output is called 'z'; the model has 'y', 'sum'", *blur, "-o", "z=z.npy")
        self.fails(2, "'x' is given twice", *RUN, BLUR, "-i", "x=a.npy", "-i", "x=b.npy")
        self.fails(2, "written twice", *blur, "-o", "y.npy", "./y.npy")
        self.fails(2, "-o names 3 files", *blur, "-o", "a.npy", "b.npy", "c.npy")
        self.fails(2, "a scalar is an integer", *RUN, DIFFERENCE, "--scalar", "width=1.5")
        self.fails(2, "cannot read 'absent.json': No such file", *RUN, "absent.json")
        self.fails(2, "cannot read 'absent.npy': No such file", *RUN, BLUR, "-i", "absent.npy")
        self.fails(2, "'empty.waib': .*bundle", *RUN, self.write("empty.waib", b""))

    def test_device_errors(self):
        blur = ("run", BLUR, "-i", ROW, "-o", "y.npy", "--device")
        self.fails(4, "Vulkan", "waiops", *blur, "vulkan", env=NO_DRIVER)
        self.fails(4, "Vulkan", "waiops", *blur, "vulkan:99")
        self.fails(4, "another back end", "waiops", *blur, "cpu", "--target", "vulkan-base")
        self.fails(4, "--memory", "waiops", *blur, "interp", "--memory", "1M")
        self.fails(4, "no interpreter", "waiops-run", *blur, "interp")

    def test_auto_says_what_it_took(self):
        done = self.call("waiops", "run", BLUR, "-i", ROW, "--digest", env=NO_DRIVER)
        self.assertRegex(done.stderr, "^waiops: device: (cpu .*|interp), as .*\n$")
        self.assertEqual(done.stdout, digest([4, 69], [16, 275]))

    def test_one_output_that_fails_takes_the_others_with_it(self):
        blur = (*RUN, BLUR, "-i", ROW, "-o", self.write("old.npy", "kept"))
        self.fails(2, "cannot write 'absent/sum.npy': No such file", *blur, "absent/sum.npy")
        Path("folder.npy").mkdir()
        self.fails(2, "cannot write 'folder.npy'", *blur, "folder.npy")
        full = ("sh", "-c", '"$@" --digest >/dev/full', "sh")
        self.fails(2, "standard output", *full, *blur)

    def test_a_link_is_written_through(self):
        Path("link.json").symlink_to(self.write("real/y.json", "old"))
        self.call(*RUN, BLUR, "-i", ROW, "-o", "link.json")
        self.assertEqual(self.data("real/y.json"), [4, 69])

    def test_names_cannot_drive_the_terminal(self):
        graph = json.dumps(identity(1, 0, 1)).replace('"x"', '"\\u001b[2J\\n"')
        done = self.fails(3, "needs -i", *RUN, self.write("g.json", graph))
        self.assertIn(r"'\x1b[2J\x0a' needs", done.stderr)
        self.assertNotIn("\x1b", done.stderr)

    def test_help(self):
        for command in "run", "check", "conform", "bench", "devices":
            self.assertIn(command, self.call("waiops", "--help").stdout)
            self.assertIn("Exit status", self.call("waiops", command, "--help").stdout)
        self.assertNotIn("check", self.call("waiops-run", "--help").stdout)
        self.assertRegex(self.call("waiops-translate", "--version").stdout, r"\d+\.\d+\.\d+")


class Sequences(ProgramTest):
    def frames(self, folder, **rows):
        for name, values in rows.items():
            self.write(f"{folder}/{name}.json", row(*values))
        return folder

    def test_state_is_carried_in_the_order_of_the_numbers(self):
        self.frames("in", f10=[5, 5], f2=[3, 4], f1=[1, 2])
        self.write("in/notes.txt", "not a frame")
        done = self.call(*RUN, ACCUMULATE, "--sequence", "in", "-o", "out/y_{}.json", "--digest")
        self.assertEqual(done.stdout, digest([1, 2]) + digest([4, 6]) + digest([9, 11]))
        self.assertEqual(self.data("out/y_f2.json"), [4, 6])
        self.call(*RUN, ACCUMULATE, "--sequence", "in", "-o", "new/npy")
        names = sorted(path.name for path in Path("new/npy").iterdir())
        self.assertEqual(names, ["f1.npy", "f10.npy", "f2.npy"])

    def test_several_inputs_and_a_scalar_for_each_frame(self):
        self.frames("in/a", f1=[5, 6], f2=[7, 8], f3=[9, 9])
        command = (*RUN, DIFFERENCE, "--sequence", "in", "--digest", "--scalar")
        self.fails(2, "has no folder 'b'", *command, "width=1")
        fixed = self.call(*command, "width=1", "-i", "b=in/a/f1.json")
        self.assertEqual(fixed.stdout, digest([0]) + digest([2]) + digest([4]))
        self.frames("in/b", f1=[1, 1], f2=[2, 2])
        self.fails(2, "not hold the same frames", *command, "width=1")
        self.frames("in/b", f3=[3, 3])
        varied = self.call(*command, "width=2,1,2")
        self.assertEqual(varied.stdout, digest([4, 5]) + digest([5]) + digest([6, 6]))
        self.fails(2, "2 values for 3 frames", *command, "width=1,2")

    def test_a_late_failure_leaves_nothing(self):
        self.frames("in", f1=[1, 1, 1], f2=[1, 1, 1], f3=[1, 1, 999])
        for graph in ACCUMULATE, BLUR:
            command = (*RUN, graph, "--sequence", "in", "-o", "new/out", "--digest")
            done = self.fails(3, r"field_range at input:0: .*\(frame 'f3'\)", *command)
            self.assertEqual(len(done.stdout.split()), 2)

    def test_usage_and_file_errors(self):
        Path("empty").mkdir()
        self.fails(2, "holds no .npy", *RUN, BLUR, "--sequence", "empty")
        self.fails(2, "cannot list 'absent'", *RUN, BLUR, "--sequence", "absent")
        self.frames("in", f1=[1, 1, 1])
        self.fails(2, "is one file", *RUN, BLUR, "--sequence", "in", "-o", "y.npy")
        self.fails(2, "leaves none", *RUN, BLUR, "--sequence", "in", "-i", ROW)


class Benchmarks(ProgramTest):
    BENCH = ("waiops", "bench", "--device", "interp", "--time", "1")

    def test_an_input_is_repeated_to_each_models_size(self):
        graph = self.write("g.json", identity(1, 0, 255))
        sizes = ("--size", "1x6", "--size", "1x2")
        done = self.call(*self.BENCH, graph, graph, *sizes, "-i", ROW, "--json")
        longer, shorter = map(json.loads, done.stdout.splitlines())
        self.assertEqual(longer["digest"] + "\n", digest([0, 4, 8, 255, 0, 4]))
        self.assertEqual(shorter["digest"] + "\n", digest([0, 4]))
        keys = {"device", "median_us", "p95_us", "end_to_end_us", "peak_bytes", "kernels"}
        self.assertLessEqual(keys, set(longer))

    def test_random_inputs_are_in_range_and_the_same_each_time(self):
        def once():
            return self.call(*self.BENCH, DIFFERENCE, "--size", "9x9").stdout.splitlines()[2]

        self.assertRegex(once(), "^digest +[0-9a-f]{64}$")
        self.assertEqual(once(), once())

    def test_bad_sizes(self):
        self.fails(2, "give --size", *self.BENCH, BLUR)
        self.fails(2, "--size is HxW", *self.BENCH, BLUR, "--size", "9")
        self.fails(3, "too_large at input:0", *self.BENCH, BLUR, "--size", "9999999x9999999")


unittest.main()
