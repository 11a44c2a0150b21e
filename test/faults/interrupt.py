# REQUIRES: native
# RUN: %python %s
"""Long work shows its progress on a terminal, and a signal ends it with no file left.

Each job would take minutes. It is stopped as soon as it has shown what it is doing.
"""

import fcntl
import os
import pty
import re
import select
import signal
import subprocess
import unittest
from pathlib import Path

from failing import ECHO, FailingTest
from layers import conv, graph, op
from programs import png

PATIENCE_S = 300


class Interruptions(FailingTest):
    def start(self, *command, **streams):
        def heed_signals():  # A test runner in the background ignores some.
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)

        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | {"TERM": "xterm"},
            preexec_fn=heed_signals,  # noqa: PLW1509 (there are no threads)
            **streams,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def stop(self, process, number, files):
        process.send_signal(number)
        self.assertEqual(process.wait(PATIENCE_S), -number)
        self.assertEqual(set(Path().rglob("*")), files)
        self.assertFalse(list(self.cache.rglob(".*")))

    def shows(self, pattern, *command):
        files, (ours, theirs) = set(Path().rglob("*")), pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.start(*command, stdout=subprocess.DEVNULL, stderr=theirs)
        shown = ""
        while not re.search(rf"\r{pattern}.* \(\d+ s\)", shown):
            self.assertIsNone(process.poll(), shown)
            if select.select([ours], [], [], 0.2)[0]:
                shown += os.read(ours, 4096).decode()
        self.stop(process, signal.SIGINT, files)
        while select.select([ours], [], [], 0.2)[0]:
            shown += os.read(ours, 4096).decode()
        self.assertTrue(shown.endswith("\r\033[K"), "the line is wiped")

    def slow_model(self):
        """It has some progress to show at once, and 3e11 products for a picture of 1024x1024."""
        ops = [op("abs", "x", "a"), conv("a", "y", 16, 16, (32, 32))]
        return self.write("slow.json", graph(ops, 16))

    def test_one_decode(self):
        model, picture = self.slow_model(), self.frames(1, 1024, 1024, channels=16)
        command = ("waiops", "run", model, *picture, "-o", "out", "--threads", "1")
        self.shows(r"decoding \d+%", *command, "--device", "cpu", "--mode", "wide")
        self.shows("interpreting 50%", *command, "--device", "interp")

    def test_bench_and_compare(self):
        size = (self.slow_model(), "--size", "1024x1024", "--threads", "1", "--device")
        self.shows("interpreting", "waiops", "bench", *size, "interp")
        self.shows("iteration 1 of 2", "waiops", "compare", *size, "interp", "--iterations", "2")

    def test_conform(self):
        corpus = Path(__file__).resolve().parents[2] / "conformance" / "corpus"
        command = ("waiops", "conform", corpus, "--device", "cpu", "--threads", "1")
        self.shows(r"vector \d+ of \d+", *command, "--junit", "results.xml")

    def test_the_compiler(self):
        ops = [conv(f"t{n}", f"t{n + 1}", 1, 1, (1 + n % 9, 1 + n // 9), 0) for n in range(200)]
        model = self.write("long.json", graph([op("abs", "x", "t0"), *ops], 1))
        command = ("waiops-translate", model, "--emit-bundle", "--mode", "tiled", "-o", "b.waib")
        self.shows("compiling", *command, "--target", "x86-64-avx2,x86-64,aarch64")

    def test_the_codec(self):
        self.write("in.png", png([[(9, 9, 9)] * 512] * 512, 2))
        command = ("waiops-codec", "encode", "in.png", "out.bin", "--device", "interp")
        self.shows(r"analysis, tile \d+ of 64", *command, "--tile", "64")

    def test_a_sequence_leaves_none_of_its_frames(self):
        frames = self.frames(999, 1, 1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # The digests fill the pipe, and so the program is still running when it is stopped.
            ours, theirs = os.pipe()
            fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 4096)
            files = set(Path().rglob("*"))
            command = ("waiops", "run", ECHO, *frames, "--digest", "--device", "interp")
            process = self.start(*command, "-o", "new/out", stdout=theirs, stderr=subprocess.PIPE)
            os.close(theirs)
            with open(ours, "rb", buffering=0) as digests:
                digests.read(1)
                self.assertTrue(os.listdir("new/out"))
                self.stop(process, number, files)
            self.assertEqual(process.stderr.read(), b"", "a pipe is shown no progress")


unittest.main()
