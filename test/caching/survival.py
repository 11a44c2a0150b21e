"""Whatever happens to the cache, a run gives the right digest and the next one mends it.

The Python package and the codec keep their bundles and pipelines through the same code.
"""

# REQUIRES: native
# UNSUPPORTED: sanitized
# RUN: env PYTHONPATH=%root/test/tools/Inputs DISK=%build/lib/libfailing-disk.so \
# RUN:   %python -B %s Bundles

import os
import resource
import signal
import subprocess
import unittest

from programs import ACCUMULATE, ProgramTest, row


class Bundles(ProgramTest):
    entries = "*.waib-cache"
    options = (ACCUMULATE, "--device=cpu")

    def setUp(self):
        super().setUp()
        self.write("x.json", row(1, 2, 3))
        self.arguments = ["-i", "x.json", "--digest"]
        interpret = ["waiops", "run", ACCUMULATE, *self.arguments, "--device=interp"]
        self.digest = self.call(*interpret).stdout

    def start(self, way="", **more):
        disk = {"LD_PRELOAD": os.environ["DISK"], "FAILING_FOLDER": str(self.cache)}
        return subprocess.Popen(
            ["waiops", "run", *self.options, *self.arguments],
            env=os.environ | disk | {"FAILING_WAY": way},
            stdout=subprocess.PIPE,
            text=True,
            **more,
        )

    def finish(self, run):
        self.assertEqual(run.communicate()[0], self.digest)
        self.assertEqual(run.returncode, 0)

    def temporaries(self):
        return list(self.cache.glob(".waiops-*"))

    def assert_mends(self):
        """A run leaves one entry, which the next run takes and does not write again."""
        self.finish(self.start())
        (entry,) = self.cache.glob(self.entries)
        self.finish(self.start("kill"))
        self.assertEqual(self.temporaries(), [])
        return entry

    def test_damage(self):
        entry = self.assert_mends()
        sound = entry.read_bytes()
        middle = len(sound) // 2
        flipped = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]
        for damaged in b"", sound[:middle], flipped:
            entry.write_bytes(damaged)
            self.assertNotEqual(self.assert_mends().read_bytes(), damaged)
        os.truncate(entry, 1 << 36)
        self.assertLess(self.assert_mends().stat().st_size, 1 << 30)

    def test_an_entry_that_is_no_file(self):
        entry = self.assert_mends()
        entry.unlink()
        os.mkfifo(entry)
        self.assertTrue(self.assert_mends().is_file())
        entry.unlink()
        entry.symlink_to(os.path.abspath("x.json"))
        self.assertFalse(self.assert_mends().is_symlink())
        self.assertEqual(self.data("x.json"), [1, 2, 3])
        entry.unlink()
        (entry / "inner").mkdir(parents=True)
        self.finish(self.start())
        self.assertEqual(self.temporaries(), [])

    def test_a_file_in_place_of_the_folder(self):
        self.cache.write_text("mine")
        self.finish(self.start())
        self.assertEqual(self.cache.read_text(), "mine")

    def test_a_full_or_read_only_disk(self):
        for way in "full", "read-only":
            self.finish(self.start(way))
            self.assertEqual(list(self.cache.iterdir()), [])
        self.assert_mends()
        self.finish(self.start("read-only"))

    def test_a_limit_on_file_sizes(self):
        if self.entries != Bundles.entries:
            self.skipTest("the driver writes files of its own")
        self.finish(
            self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
        )
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_kills_leave_one_temporary_file_at_most(self):
        for _ in range(3):
            run = self.start("kill")
            run.communicate()
            self.assertEqual(run.returncode, -signal.SIGKILL)
            self.assertEqual(len(self.temporaries()), 1)
            self.assertEqual(list(self.cache.glob(self.entries)), [])
        self.assert_mends()

    def test_a_second_process_during_a_write(self):
        first = self.start("stop")
        self.addCleanup(first.kill)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1]))
        unfinished = self.temporaries()
        self.finish(self.start())
        self.assertEqual(self.temporaries(), unfinished)
        self.assertEqual(len(unfinished), 1)
        first.send_signal(signal.SIGCONT)
        self.finish(first)
        self.assert_mends()

    def test_processes_at_once(self):
        for run in [self.start() for _ in range(4)]:
            self.finish(run)
        self.assert_mends()


class Pipelines(Bundles):
    entries = "pipelines-*.bin"
    options = ("model.waib", "--device=vulkan")

    def setUp(self):
        super().setUp()
        emit = ["waiops-translate", ACCUMULATE, "--emit-bundle", "--target=vulkan-base"]
        self.call(*emit, "-o", "model.waib")


unittest.main()
