# REQUIRES: matrix, native
# RUN: %python %s
# RUN: %if full %{ env STRIDE=2 %python %s Fallbacks.test_auto_outlasts_each_fault %}
"""What the programs do when the device fails, or gives a wrong answer."""

import os
import re
import shutil
import subprocess
import unittest
from collections import Counter
from itertools import count
from pathlib import Path

from failing import ECHO, FailingTest

AUTO = ("--accept-software", "--digest")
WRONG = "it fails the known-answer test"


class Fallbacks(FailingTest):
    def setUp(self):
        super().setUp()
        self.sequence = self.frames(3, 5, 37)
        self.right = self.interpreted(ECHO, *self.sequence)

    def bundle(self, targets):
        self.call("waiops-translate", ECHO, "--emit-bundle", "--target", targets, "-o", "b.waib")
        return "b.waib"

    def outcome_of(self, fault):
        """None once the fault comes too late to strike."""
        done = subprocess.run(
            ["waiops-run", "run", "b.waib", *self.sequence, *AUTO, "-o", "out"],
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | self.layer(fault),
        )
        story = f"{fault}: {done.stderr}"
        self.assertEqual(done.returncode, 0, story)
        self.assertEqual(done.stdout, self.right, story)
        self.assertEqual(len(os.listdir("out")), 3, story)
        shutil.rmtree("out")
        if fault.startswith("device-lost"):
            self.ledger()
        if re.search(r"\d of 3 decodes went to the CPU", done.stderr):
            return "counted"
        if "passed over" in done.stderr or "device: cpu" in done.stderr:
            return "passed over"
        return "borne" if self.ledger()["failed_call"] else None

    def test_auto_outlasts_each_fault(self):
        self.bundle("vulkan-dot,x86-64" if os.uname().machine == "x86_64" else "vulkan-dot,aarch64")
        stride = int(os.environ.get("STRIDE", "13"))
        for fault in ("host-memory", "device-lost", "timeout"):
            outcomes = Counter()
            for nth in count(1, stride if fault == "host-memory" else (stride + 2) // 3):
                if not (outcome := self.outcome_of(f"{fault} {nth}")):
                    break
                outcomes[outcome] += 1
            print(fault, outcomes)
            self.assertIn("counted", outcomes)

    def test_no_destructor_runs_under_a_driver_that_is_still_at_work(self):
        command = ("waiops-run", "run", self.bundle("vulkan-dot"), *self.sequence, "--digest")
        stuck = self.layer("timeout 4", MESA_SHADER_CACHE_DISABLE="true")
        self.fails(4, "did not finish", *command, "--device", "vulkan", env=stuck)
        self.assertFalse(Path(stuck["FAILING_LEDGER"]).exists())  # which one of them writes

    def test_a_named_device_that_is_lost_is_an_error(self):
        command = ("waiops-run", "run", self.bundle("vulkan-dot"), *self.sequence, "-o", "out")
        self.call(*command[:-2], "--digest", "--device", "vulkan", env=self.layer())
        # The calls that can lose a device are opening it, and each submission and its wait.
        lost = self.layer(f"device-lost {2 * self.ledger()['submissions']}")
        self.fails(4, "lost", *command, "--device", "vulkan", env=lost)
        self.assertFalse(Path("out").exists())
        self.ledger()

    def test_a_wrong_answer_passes_to_the_next_variant(self):
        bundle = self.bundle("vulkan-dot")
        for program, model in (("waiops-run", bundle), ("waiops", bundle), ("waiops", ECHO)):
            command = (program, "run", model, *self.sequence, "--digest", "--device", "vulkan")
            done = self.call(*command, env=self.layer("wrong-result 1"))
            self.assertEqual(done.stdout, self.right)
            self.assertRegex(done.stderr, f"passed over vulkan-.*{WRONG}")
        command = ("waiops-run", "bench", bundle, "--size", "4x4", "--time", "0")
        done = self.call(*command, "--device", "vulkan", env=self.layer("wrong-result 1"))
        self.assertIn(f"passed over vulkan-dot: {WRONG}", done.stderr)
        self.assertIn("vulkan-base", done.stdout)

    def test_a_device_that_is_always_wrong(self):
        command, broken = ("waiops", "run", ECHO, *self.sequence), self.layer("wrong-results 1")
        self.fails(4, WRONG, *command, "--device", "vulkan", "-o", "out", env=broken)
        done = self.call(*command, *AUTO, env=broken)
        self.assertEqual(done.stdout, self.right)
        self.assertRegex(done.stderr, f"device: cpu.*\n.*passed over vulkan:0.*{WRONG}")


unittest.main()
