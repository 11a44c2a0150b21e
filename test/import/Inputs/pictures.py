"""The sample pictures. Calibration sees two of them, and the other two judge."""

import json
import os
from pathlib import Path

import numpy as np
from importing import SCRATCH, waiops

DATA = Path(os.environ["WAIOPS_SHARED"]) / "data"
SEEN, UNSEEN = ("astronaut", "camera"), ("chelsea", "coffee")


def picture(name):
    """As (3, H, W), from 0 to 255. A graph with no operators reads the PNG."""
    port = {"name": "x", "lo": 0, "hi": 255, "channels": 1 if name == "camera" else 3}
    copy, pixels = SCRATCH / "copy.json", SCRATCH / "pixels.npy"
    graph = {"format": "waiops/1", "inputs": [port], "ops": [], "outputs": ["x"]}
    copy.write_text(json.dumps(graph))
    waiops("run", copy, "--device", "interp", "-i", DATA / f"images/{name}.png", "-o", pixels)
    x = np.load(pixels).astype(np.int64)
    return np.broadcast_to(x, (3, *x.shape[1:]))
