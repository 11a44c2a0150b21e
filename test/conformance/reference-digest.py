# The reference gives a whole model the digest that was computed elsewhere.
#
# REQUIRES: shared, full
# RUN: %python %s %shared/models

import array
import ast
import json
import sys
from pathlib import Path

from reference.decode import Sequence
from reference.graph import load
from reference.tensor import Shape, Tensor, digest

models = Path(sys.argv[1])
lines = map(json.loads, (models / "expected.jsonl").read_text().splitlines())
line = next(line for line in lines if line["model"] == "jpegai_hyper_scale.wai")

header, _, body = (models / line["input"]).read_bytes()[10:].partition(b"\n")
layout = ast.literal_eval(header.decode())
data = array.array({"|i1": "b", "<i2": "h"}[layout["descr"]], body)
graph = load((models / line["model"]).read_bytes())
outputs = Sequence(graph).decode([Tensor(Shape(*layout["shape"]), list(data))], [])
assert digest(outputs) == line["digest"], digest(outputs)
