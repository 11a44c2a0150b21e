"""Uses an installed package: first with no `waiops` program, then with it on the PATH."""

import os
import pickle
import sys
from importlib.metadata import files, version
from pathlib import Path

import numpy as np

import waiops
from waiops.verify import config_for, verify_data

assert Path(waiops.__file__).is_relative_to(sys.prefix), waiops.__file__
assert waiops.__version__ == version("waiops")
assert {"LICENSE", "nanobind", "robin-map"} <= {file.name for file in files("waiops")}
try:
    waiops.load("blur.json")
    sys.exit("a graph was compiled with no compiler")
except waiops.CompilerNotFound as failure:
    assert "not on the PATH" in str(failure)

os.environ["PATH"] = sys.argv[1]
waiops.load("blur.json", "cpu").bundle.save("blur.waib")
os.environ["PATH"] = "/absent"
model = pickle.loads(pickle.dumps(waiops.load("blur.waib", "cpu")))
assert model([[0, 4, 8, 255]])[0].tolist() == [[[4, 69]]]

config = config_for("ADD", "FP32", name="y")
assert verify_data(np.ones(4), np.ones(4, np.float32), config)
assert not verify_data(np.ones(4), np.zeros(4, np.float32), config)
