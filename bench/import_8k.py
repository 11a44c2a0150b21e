#!/usr/bin/env python3
"""Runs ESPCN, which was exported at 224x224, to a picture of 4320x7680, and checks the result.

    import_8k.py prepare DIR    imports and compiles; needs the build and NumPy
    import_8k.py check DIR      needs a Vulkan loader and NumPy, but no compiler

The GPU and the CPU must give one digest, and the picture's far corner must be the interpreter's.
"""

import argparse
import json
import shutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from gpu_plan import call, prepare_or_run

HERE = Path(__file__).resolve().parent
SEED, FACTOR, SIDES = 6, 3, (1440, 2560)
CORNER, REACH = 64, 5  # in pixels of the input: the crop, and how far its cut edges are felt


def prepare(folder: Path, shared: Path, programs: Path) -> None:
    numpy: Any = import_module("numpy")
    folder.mkdir(parents=True, exist_ok=True)
    waiops, data, graph = programs / "waiops", shared / "data", folder / "espcn.wai"
    flags = "--calibrate", data / "images" / "camera.png", "--bits", "8", "-o", graph
    print(call(waiops, "import", data / "sr" / "espcn_x3_opset10.onnx", *flags))
    print("seed", SEED)
    rows, columns = numpy.indices(SIDES)
    waves = 128 + 90 * numpy.sin(rows / 23) * numpy.cos(columns / 41)
    picture = (waves + numpy.random.default_rng(SEED).integers(-20, 21, SIDES)).astype("uint8")
    numpy.save(folder / "small.npy", picture)
    numpy.save(folder / "crop.npy", picture[-CORNER:, -CORNER:])
    files = "-i", folder / "crop.npy", "-o", folder / "corner.npy"
    call(waiops, "run", graph, "--device", "interp", *files)
    emit = "--emit-bundle", "--no-base", "--target", "vulkan-matrix,x86-64-avx2"
    call(programs / "waiops-translate", graph, *emit, "-o", folder / "espcn.waib")
    call("strip", "-o", folder / "waiops-run", programs / "waiops-run")
    for script in *HERE.glob("gpu*.py"), Path(__file__):
        shutil.copyfile(script, folder / script.name)


def check(folder: Path, devices: list[str]) -> bool:
    numpy: Any = import_module("numpy")
    runner, large, kept = folder / "waiops-run", folder / "large.npy", (CORNER - REACH) * FACTOR
    expected = numpy.load(folder / "corner.npy")[:, -kept:, -kept:]
    digests, right = set(), len(numpy.unique(expected)) > 100
    for device in devices:
        flags = folder / "espcn.waib", "--device", device, "-i", folder / "small.npy"
        digest = call(runner, "run", *flags, "-o", large, "--digest").strip()
        result = numpy.load(large)
        same = numpy.array_equal(result[:, -kept:, -kept:], expected)
        row = {"device": device, "shape": result.shape, "digest": digest, "corner": bool(same)}
        print(json.dumps(row), flush=True)
        digests.add(digest)
        right &= same and result.shape == (1, *(side * FACTOR for side in SIDES))
    return right and len(digests) == 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=["prepare", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--devices", nargs="+", default=["vulkan", "cpu"])
    arguments = parser.parse_args()
    return prepare_or_run(arguments, prepare, lambda folder: check(folder, arguments.devices))


if __name__ == "__main__":
    sys.exit(main())
