"""Every version of each stored format opens, and gives what it gave when it was released.

A sample is named FORMAT-VERSION. It was written by the release that introduced the version, and is
never written again. The bundle, the suite, the state and the tiles are of one graph.
"""

# RUN: env PYTHONPATH=%root/test/tools/Inputs %python -B %s Versions Graphs

import re
import unittest
from pathlib import Path

from programs import ProgramTest

SAMPLES = Path(__file__).resolve().parent / "Inputs"
ROOT = SAMPLES.parents[2]
ARGUMENTS = ["-i", SAMPLES / "x.json", "--scalar", "q=1", "--digest"]

GRAPH_DIGEST = "2e0aa613a39981b01b8ec5c503ba67ec7359cc6be8e3497219d3c50ff349c7c2"
FIRST_FRAME = "1bfeb661fd63ef49114c108f359123a4dc9fc42ada9f4778aeaca6a15ab97b6b"
SECOND_FRAME = "a7921b658a23a23e989590b8c49bf95463b7a67dbc2aa3842861322bd99d833e"
PICTURE_DIGEST = "39a9196e2c7b604e529e8e46626dc5277b8ebdbe179e9c1a109dcc9ad93741b6"

#: Each format's samples, and where its writer states the version.
FORMATS = {
    "graph-{}.json": ("dialect/graph/Writer.h", r'kFormat = "waiops/(\d+)"'),
    "graph-{}.wai": ("dialect/graph/Writer.h", r'kFormat = "waiops/(\d+)"'),
    "bundle-{}.waib": ("runtime/core/Bundle.h", r"kBundleVersion = (\d+)"),
    "suite-{}.wais": ("conformance/SuiteFormat.h", r"kVersion = (\d+)"),
    "state-{}.bin": ("runtime/api/SessionState.cpp", r"uint32_t version = (\d+)"),
    "tiles-{}.json": ("runtime/core/TileTable.cpp", r'kFormat = "waiops-tiles/(\d+)"'),
    "stream-{}.bin": ("examples/codec/coder/Stream.cpp", r"kVersion = (\d+)"),
}


def samples(name):
    source, pattern = FORMATS[name]
    (latest,) = re.findall(pattern, (ROOT / source).read_text())
    return [SAMPLES / name.format(version) for version in range(1, int(latest) + 1)]


class Versions(unittest.TestCase):
    def test_each_has_a_sample(self):
        for name in FORMATS:
            for sample in samples(name):
                self.assertTrue(sample.exists(), f"a new version needs the sample {sample}")


class Sampled(ProgramTest):
    def assert_digest(self, digest, *command):
        self.assertEqual(self.call(*command).stdout.strip(), digest)


class Graphs(Sampled):
    def test_both_spellings(self):
        for graph in samples("graph-{}.json") + samples("graph-{}.wai"):
            self.assert_digest(GRAPH_DIGEST, "waiops", "run", graph, *ARGUMENTS, "--device=interp")

    def test_a_bundles_source(self):
        for bundle in samples("bundle-{}.waib"):
            self.call("waiops-translate", bundle, "--upgrade", "-o", "new.waib")
            run = ["waiops", "run", "new.waib", *ARGUMENTS]
            self.assert_digest(FIRST_FRAME, *run, "--device=interp")

    def test_tiles_are_still_taken(self):
        emit = ["waiops-translate", SAMPLES / "bundle-1.waib", "--emit-bundle"]
        self.call(*emit, "--target=vulkan-base", "-o", "plain.waib")
        for table in samples("tiles-{}.json"):
            self.call(*emit, "--target=vulkan-base", "--tiles", table, "-o", "tuned.waib")
            self.assertNotEqual(Path("tuned.waib").read_bytes(), Path("plain.waib").read_bytes())

    def test_streams(self):
        for stream in samples("stream-{}.bin"):
            decode = ["waiops-codec", "decode", stream, "picture.png", "--digest"]
            self.assert_digest(PICTURE_DIGEST, *decode, "--device", "interp")


class Vulkan(Sampled):
    device = "vulkan"

    def test_bundles(self):
        for bundle in samples("bundle-{}.waib"):
            run = ["waiops-run", "run", bundle, *ARGUMENTS]
            self.assert_digest(FIRST_FRAME, *run, "--device", self.device)


class Native(Vulkan):
    device = "cpu"

    def test_suites(self):
        for suite in samples("suite-{}.wais"):
            tally = self.call("waiops-run", "conform", suite, "--device=cpu", "--json").stdout
            self.assertRegex(tally, r'"decodes": ?3,')


class States(unittest.TestCase):
    def test_a_sequence_goes_on(self):
        import json

        import numpy as np

        import waiops

        x = json.loads((SAMPLES / "x.json").read_text())
        for state in samples("state-{}.bin"):
            sequence = waiops.load(SAMPLES / "bundle-1.waib", device="cpu").sequence()
            sequence.restore(state.read_bytes())
            frame = sequence(np.reshape(x["data"], x["shape"]), q=1)
            self.assertEqual(waiops.digest(frame), SECOND_FRAME)


unittest.main()
