#!/usr/bin/env python3
"""Times the sample models on waiops's CPU back end and on ONNX Runtime, from host to host.

Both take and give (C, H, W) tensors of one 1080p frame. The peer is the fastest of its correct
configurations: fp32, and int8 that does not saturate. It needs onnx and onnxruntime, and
PyTorch to write the peer's networks.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

import onnxruntime

HERE = Path(__file__).resolve().parent
SHARED = Path(os.environ.get("WAIOPS_SHARED", HERE.parent.parent / "shared"))
# Each configuration's suffix, and its further arguments.
PEERS = {"int8": (".int8.onnx", ["exact"]), "fp32": (".onnx", []), "default": (".int8.onnx", [])}
MODELS = (
    *("espcn_x3", "jpegai_hyper_scale", "jpegai_decoder", "synthesis_relu", "synthesis_igdn"),
    *("depth_blocks", "conv_128", "conv_256"),
)


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def bench(*command: object) -> dict[str, Any]:
    """Adds the whole process's peak memory, which can be read only while that is running."""
    peak = 0
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if "VmHWM:" in status:
                peak = int(status.split("VmHWM:")[1].split()[0]) << 10
            time.sleep(0.05)
        result = json.loads(process.communicate()[0])
    return result | {"ms": result["end_to_end_us"] / 1e3, "bytes": peak}


def prepare(name: str, work: Path, options: argparse.Namespace) -> str:
    """Makes the files that `work` lacks, and gives the seconds that compiling took."""
    if not (twin := work / f"{name}.onnx").exists():
        output(sys.executable, SHARED / "peers" / "model_peers.py", "--onnx", work)
    if not (quantised := work / f"{name}.int8.onnx").exists():
        output(sys.executable, HERE / "cpu_quantise.py", twin, quantised)
    if (bundle := work / f"{name}.waib").exists():
        return "-"
    flags = ("--emit-bundle", "--target", options.target, "--no-base", "-o", bundle)
    start = time.perf_counter()
    output(options.bin / "waiops-translate", options.models / f"{name}.wai", *flags)
    return f"{time.perf_counter() - start:.1f}"


def measure(name: str, work: Path, options: argparse.Namespace) -> dict[int, dict[str, Any]]:
    """By threads, each contender's best median, over rounds in which they all take turns."""
    twin = onnxruntime.InferenceSession(work / f"{name}.onnx")
    size = "x".join(map(str, twin.get_inputs()[0].shape[2:]))

    def time_once(who: str, threads: int) -> dict[str, Any]:
        if who == "waiops":
            flags = ("--device", "cpu", "--threads", threads, "--size", size, "--json")
            return bench(options.bin / "waiops-run", "bench", work / f"{name}.waib", *flags)
        suffix, extra = PEERS[who]
        given = (work / f"{name}{suffix}", threads, options.runs, *extra)
        return dict(json.loads(output(sys.executable, HERE / "cpu_onnxruntime.py", *given)))

    best: dict[int, dict[str, Any]] = {threads: {} for threads in options.threads}
    for _, who, threads in product(range(options.rounds), ["waiops", *options.peers], best):
        result = time_once(who, threads)
        best[threads][who] = min(best[threads].get(who, result), result, key=itemgetter("ms"))
    return best


def report(work: Path, options: argparse.Namespace) -> None:
    heads = ["model", "threads", "waiops ms", "gain", *(f"{peer} ms" for peer in options.peers)]
    heads += ["ratio", "waiops MiB", "peer MiB", "compile s"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    ratios: dict[int, list[float]] = {threads: [] for threads in options.threads}
    notes = []
    for name in options.only:
        seconds = prepare(name, work, options)
        results = measure(name, work, options)
        for threads, times in results.items():
            correct = (times[peer] for peer in options.peers if peer != options.saturating)
            ours, peer = times["waiops"], min(correct, key=lambda each: each["ms"])
            ratios[threads].append(peer["ms"] / ours["ms"])
            gain = results[options.threads[0]]["waiops"]["ms"] / ours["ms"]
            cells = [name, str(threads), f"{ours['ms']:.1f}", f"{gain:.2f}"]
            cells += [f"{times[peer]['ms']:.1f}" for peer in options.peers]
            cells += [f"{ratios[threads][-1]:.2f}", ours["bytes"] >> 20, peer["bytes"] >> 20]
            print("|", " | ".join(map(str, [*cells, seconds])), "|", flush=True)
            if name.startswith("conv_") and threads == 1:
                rate = 2e-3 * ours["kernels"][0]["multiply_adds"] / ours["median_us"]
                notes.append(f"{name} on one thread, counted as a direct sum: {rate:.0f} GOP/s")
    print()
    for threads, each in ratios.items():
        print(f"geometric mean on {threads} thread(s): {statistics.geometric_mean(each):.2f}")
    print(*notes, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build" / "bin")
    parser.add_argument("--models", type=Path, default=SHARED / "models")
    parser.add_argument("--work", type=Path, help="keeps bundles and ONNX files, and reuses them")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--runs", type=int, default=3, help="of the peer, in each round")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()

    devices = json.loads(output(options.bin / "waiops-run", "devices", "--json"))["devices"]
    cpu = next(device for device in devices if device["device"] == "cpu")
    options.target = cpu["best_target"]
    options.saturating = "default" if options.target in ("x86-64", "x86-64-avx2") else None
    print(f"{cpu['name']}, {options.target}; ONNX Runtime {onnxruntime.__version__}\n")
    with tempfile.TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        report(work, options)


if __name__ == "__main__":
    main()
