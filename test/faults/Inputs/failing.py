"""Runs the programs over the layer of FailingLayer.h."""

import json
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "lowering" / "Inputs"))
from layers import SEED, LoweringTest
from programs import npy

ECHO = Path(__file__).resolve().parent / "echo.json"


class FailingTest(LoweringTest):
    def frames(self, count, height, width, channels=2):
        """The flags for a new sequence."""
        folder = f"frames-{count}-{height}-{width}"
        header = npy("|u1", (channels, height, width), [])
        for number in range(count):
            noise = random.Random(SEED + number).randbytes(channels * height * width)
            elements = noise.translate(bytes(value % 100 for value in range(256)))
            self.write(f"{folder}/{number:03}.npy", header + elements)
        return ("--sequence", folder)

    def layer(self, fault="none 0", **more):
        """The environment. Under validation the runtime would never fall back."""
        if fault != "none 0":
            more["WAIOPS_VALIDATE"] = "0"
        return {
            "VK_INSTANCE_LAYERS": "VK_LAYER_WAIOPS_failing",
            "FAILING_CALL": fault,
            "FAILING_LEDGER": str(self.cache.parent / "ledger.json"),
        } | more

    def ledger(self):
        """Of the last run, which must have released all that it made, and safely."""
        ledger = json.loads((self.cache.parent / "ledger.json").read_text())
        self.assertEqual((ledger["live_objects"], ledger["misuses"]), (0, 0), ledger)
        return ledger

    def interpreted(self, model, *frames):
        return self.call("waiops", "run", model, *frames, "--digest", "--device", "interp").stdout
