# RUN: env PYTHONPATH=%root/bench %python %s
import json
import lzma
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import gpu
from gpu_plan import WHOLE_MODELS
from gpu_results import Results

# Stands in for waiops-run. A bundle is the digest to give, and the time grows with the rows alone.
RUNNER = f"""#!{sys.executable} -S
import json, sys
digest = open(sys.argv[2]).read() or sys.exit("device lost")
size = [int(side) for side in sys.argv[sys.argv.index("--size") + 1].split("x")]
kernel = dict(name="a|<b>", median_us=40, multiply_adds=1255e7, bytes_moved=29e6)
print(json.dumps(dict(
    device="R&D <GPU>", driver="1", variant="vulkan-matrix", size=size, digest=digest,
    median_us=size[0], end_to_end_us=500, device_bytes=1e6, kernels=[kernel])))
"""


def results(*peer_times):
    """Each whole model takes 100 us."""
    run = {"digest": "d", "median_us": 100, "size": [10, 10], "device_bytes": 1}
    item = {"expected": "d", "expected_at_1080p": True}
    return Results({
        "limits": {},
        "items": {n: item | {"twin": n, "runs": {"1080p": dict(run)}} for n in WHOLE_MODELS},
        "peers": {n: {"us": us} for n, us in zip(WHOLE_MODELS, peer_times, strict=False)},
    })  # fmt: skip


class Targets(unittest.TestCase):
    def verdicts(self, measured):
        return [target.verdict() for target in measured.targets()[:2]]

    def test_thresholds(self):
        self.assertAlmostEqual(results(100, 400, 100, 400, 100, 400).mean_ratio(WHOLE_MODELS), 2)
        self.assertEqual(self.verdicts(results(130, *[300] * 5)), ["met", "met"])
        self.assertEqual(self.verdicts(results(129, *[300] * 5)), ["met", "missed"])
        self.assertEqual(self.verdicts(results(*[199] * 6)), ["missed", "met"])

    def test_an_absent_peer_or_a_wrong_digest_meets_nothing(self):
        self.assertEqual(self.verdicts(results(*[300] * 5)), ["not measured"] * 2)
        measured = results(*[300] * 6)
        measured.items["espcn_x3"]["runs"]["1080p"]["digest"] = "e"
        self.assertEqual(self.verdicts(measured), ["not measured"] * 2)


class Commands(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = Path(shutil.copy(gpu.ROOT / "docs/performance.md", self.folder))
        self.results = self.folder / "results.json"

    def gpu(self, status, *words):
        done = subprocess.run(
            [sys.executable, gpu.__file__, *words], capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def measure(self, status, **digests):
        (self.folder / "waiops-run.xz").write_bytes(lzma.compress(RUNNER.encode()))
        for name, digest in digests.items():
            (self.folder / f"{name}.waib.xz").write_bytes(lzma.compress(digest.encode()))
        item = {"input": "x.npy", "sides": [50, 80], "digest": "d", "digest_sides": [50, 80]}
        plan = [item | {"name": name, "twin": name} for name in digests]
        (self.folder / "plan.json").write_text(json.dumps(plan))
        return self.gpu(status, "measure", self.folder, "--no-peers", "-o", self.results)

    def report(self, status):
        self.gpu(status, "report", self.results, "--page", self.page)
        return self.page.read_text()

    def test_a_failure_loses_nothing_else(self):
        printed = self.measure(4, conv_128="", espcn_x3="d")
        self.assertRegex(printed, "FAILED conv_128 check: .*device lost")
        self.assertRegex(printed, r"100x160 \| +100.0 \| +0.50 \| +47x77 \| +47.0 \| +1.04")
        self.assertRegex(printed, r"compute \| +40.0 \| +100% \| +50%")

    def test_a_wrong_digest_fails_and_is_not_published(self):
        self.assertIn("WRONG DIGEST conv_128", self.measure(1, conv_128="e"))
        before = self.page.read_text()
        self.assertEqual(self.report(1), before)

    def test_report_rewrites_the_tables_and_keeps_text_as_text(self):
        self.measure(0, conv_128="d")
        data = json.loads(self.results.read_text())
        self.results.write_text(json.dumps(data | {"peers": {"conv_128": {"us": 75}}}))
        text = self.report(0)
        self.assertRegex(text, r"conv_128 \| 50x80 \| 1080p +\| +50.0 \| +75.0 \| +1.50")
        self.assertIn(r"a\|\<b>", text)
        self.assertIn("## Method", text)
        self.assertEqual(self.report(0), text)
        words = list(ElementTree.parse(self.page.with_suffix(".svg")).getroot().itertext())
        self.assertIn("R&D <GPU>; 1", words)
        self.assertIn("1.50×", words)

    def test_bad_files_are_usage_errors(self):
        self.gpu(2, "measure", self.folder)
        self.results.write_text("[]")
        self.report(2)


unittest.main()
