#!/usr/bin/env python3
"""Times JPEG AI's decoder_y, as `waiops import` makes it, beside PyTorch fp16 on the same GPU.

    import_decoder.py prepare DIR    imports and compiles; needs the build and NumPy
    import_decoder.py measure DIR    needs a Vulkan loader and PyTorch, but no compiler

test/import/models.py measures the quality of the same imports.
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
SETTINGS = {
    "bits-8": ("--bits", "8"),
    "auto-40": (),
}
LATENTS = 128, 68, 120  # of a 1080p frame


def prepare(folder: Path, shared: Path, programs: Path) -> None:
    numpy: Any = import_module("numpy")
    data, samples, sample = shared / "data" / "jpegai", folder / "samples", folder / "chelsea.npy"
    samples.mkdir(parents=True, exist_ok=True)
    for path in samples / "astronaut.npy", samples / "camera.npy", sample:
        numpy.save(path, numpy.load(data / f"{path.stem}_y_q8.npy").astype("float32") / 256)
    waiops, model, digests = programs / "waiops", data / "decoder_y.onnx", {}
    for name, flags in SETTINGS.items():
        graph, bundle = folder / f"{name}.wai", folder / f"{name}.waib"
        print(call(waiops, "import", model, "--calibrate", samples, *flags, "-o", graph))
        digests[name] = call(waiops, "run", graph, "--device", "interp", "--digest", "-i", sample)
        emit = "--emit-bundle", "--no-base", "--target", "vulkan-matrix", "-o", bundle
        call(programs / "waiops-translate", graph, *emit)
    (folder / "digests.json").write_text(json.dumps(digests))
    call("strip", "-o", folder / "waiops-run", programs / "waiops-run")
    for script in *(shared / "peers").glob("*.py"), *HERE.glob("gpu*.py"), Path(__file__):
        shutil.copyfile(script, folder / script.name)


def time_peer(folder: Path) -> float:
    """The better of eager and compiled, without the last shuffle, which decoder_y does not have."""
    sys.path.append(str(folder))
    torch: Any = import_module("torch")
    peers: Any = import_module("model_peers")
    torch.set_grad_enabled(False)
    row = peers.measure("decoder_y", lambda: peers.jpegai_decoder()[:-1], LATENTS)
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}: {row}", flush=True)
    return row["us"]


def measure(folder: Path) -> bool:
    """Whether every import gave the interpreter's digest."""
    runner, times, agreed = folder / "waiops-run", {}, True
    flags = "--device", "vulkan", "-i", folder / "chelsea.npy"
    size = f"{LATENTS[1]}x{LATENTS[2]}"
    for name, digest in json.loads((folder / "digests.json").read_text()).items():
        bundle = folder / f"{name}.waib"
        same = call(runner, "run", bundle, "--digest", *flags) == digest
        row = json.loads(call(runner, "bench", bundle, "--json", "--size", size, *flags))
        print(name, "same digest" if same else "WRONG DIGEST", json.dumps(row), flush=True)
        times[name], agreed = row["median_us"], agreed and same
    peer = time_peer(folder)
    for name, time in times.items():
        print(f"{name:8} {time:6.1f} us; fp16 {peer:6.1f} us; ratio {peer / time:.2f}")
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=["prepare", "measure"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    return prepare_or_run(arguments, prepare, measure)


if __name__ == "__main__":
    sys.exit(main())
