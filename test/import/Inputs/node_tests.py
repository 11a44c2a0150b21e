"""Holds the importer to the ONNX package's own tests: each one passes, or is refused.

The data is Debian's libonnx-testdata, unless DATA names an `onnx/backend/test/data` folder.

usage: node_tests.py SCRATCH LEAST PATTERN [DATA]
"""

import re
import sys
from pathlib import Path

import numpy as np
import onnx
from importing import Import
from onnx import numpy_helper

# Their operands are all activations. Any other operator's, after the first, are its weights.
SYMMETRIC = {"Add", "Concat", "Div", "Max", "Mean", "Min", "Mul", "Sub", "Sum"}
# The element types that NumPy and a graph can both hold. The last two have 4 bits.
NUMERIC = {*range(1, 14), 21, 22} - {onnx.TensorProto.STRING}


def tensors(folder, stem):
    files = sorted(folder.glob(f"test_data_set_0/{stem}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(file))) for file in files]


def frozen(model, arrays):
    """Makes the weights constants, and gives what is left to feed."""
    known = {each.name for each in model.graph.initializer}
    names = [each.name for each in model.graph.input if each.name not in known]
    symmetric = all(node.op_type in SYMMETRIC for node in model.graph.node)
    feeds = {}
    for name, array in zip(names, arrays, strict=True):
        if not feeds or (symmetric and array.shape == arrays[0].shape):
            feeds[name] = array.view(array.dtype.str)  # 4-bit integers come as marked bytes
        else:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
    return feeds


def verdict(folder):
    model = onnx.load(str(folder / "model.onnx"))
    ports = [*model.graph.input, *model.graph.output]
    numeric = all(port.type.tensor_type.elem_type in NUMERIC for port in ports)
    feeds = frozen(model, tensors(folder, "input")) if numeric else {}
    real = [feeds] if any(x.dtype.kind == "f" for x in feeds.values()) else []
    imported = Import(model, "--bits", 16, samples=real)
    if imported.status in (1, 2, 3) and imported.errors and not imported.path.exists():
        return "refused", imported.errors.splitlines()[-1]
    if imported.status != 0 or not numeric:
        return "wrong", f"status {imported.status}: {imported.errors}"
    for expected, actual in zip(tensors(folder, "output"), imported(**feeds), strict=True):
        if expected.shape != actual.shape:
            return "wrong", f"shape {actual.shape}, not {expected.shape}"
        span = float(expected.max()) - float(expected.min()) or abs(float(expected.max()))
        error = np.abs(expected.astype(np.float64) - actual).max()
        if not error <= (0.001 * span if expected.dtype.kind == "f" else 0):
            return "wrong", f"off by {error} in a range of {span}"
    return ("passed" if imported.graph["ops"] else "viewed"), ""


def main():
    least, pattern = int(sys.argv[2]), sys.argv[3]
    data = Path(sys.argv[4] if len(sys.argv) > 4 else "/usr/share/libonnx-testdata/data")
    counts = dict.fromkeys(["passed", "viewed", "refused", "wrong"], 0)
    for folder in sorted([*data.glob("node/*"), *data.glob("pytorch-*/*")]):
        if re.search(pattern, folder.name):
            outcome, reason = verdict(folder)
            counts[outcome] += 1
            print(outcome, folder.name, reason, flush=True)
    print(counts, "(the viewed pass too, but need no operator)")
    sys.exit(counts["wrong"] > 0 or counts["passed"] < least)


main()
