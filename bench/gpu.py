#!/usr/bin/env python3
"""Times waiops on a GPU against PyTorch and cuDNN, and checks its digests (docs/performance.md).

With no command, does `all`. Exit status: 0 success, whether or not the targets are met;
1 a wrong digest; 2 a usage or file error; 4 something could not be measured.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from pathlib import Path

from gpu_measure import Settings, measure
from gpu_plan import NAMES, BenchError, Preparer, read_plan
from gpu_report import summary, update_manual
from gpu_results import Results

ROOT = Path(__file__).resolve().parent.parent
#: An H100's, as measured through Vulkan.
LIMITS = {
    "matrix_tops": (1255, "the device's peak in int8 matrices, in TOP/s"),
    "dot_tops": (104, "its peak in packed dot products, in TOP/s"),
    "memory_gbs": (2900, "its memory's speed, in GB/s"),
}


def item_names(text: str) -> list[str]:
    if unknown := [name for name in text.split(",") if name not in NAMES]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(NAMES)}")
    return [name for name in NAMES if name in text.split(",")]


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def parse(words: list[str]) -> argparse.Namespace:
    choosing, preparing, measuring = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    choosing.add_argument(
        "--only", type=item_names, metavar="NAME,...", help=f"some of {', '.join(NAMES)}"
    )
    add = preparing.add_argument
    shared = os.environ.get("WAIOPS_SHARED", ROOT.parent / "shared")
    add("--shared", type=Path, default=shared, metavar="DIR", help="holds models/ and peers/")
    add("--bin", type=Path, default=ROOT / "build/bin", metavar="DIR", help="holds the programs")
    add("--target", default="vulkan-matrix", help="for all but the vulkan-dot item")
    add("--tiles", type=Path, metavar="TABLE", help="a table from `waiops tune`")
    add = measuring.add_argument
    add("-o", "--output", type=Path, default="results.json", help="rewritten after each timing")
    add("--no-peers", action="store_true", help="time waiops alone")
    add("--device", default="vulkan", help="vulkan[:N]; the peers take CUDA's first device")
    add("--time", type=positive, default=100, metavar="MS", help="as for `waiops bench`")
    add("--timeout", type=positive, default=120, metavar="S", help="for each step of each item")
    for name, (default, meaning) in LIMITS.items():
        add(
            f"--{name.replace('_', '-')}", type=positive, default=default, metavar="N", help=meaning
        )

    parser = argparse.ArgumentParser(description=__doc__)
    command = parser.add_subparsers(dest="command", required=True).add_parser
    command("all", parents=[choosing, preparing, measuring], help="prepare, then measure")
    for name, parent, meaning in (
        ("prepare", preparing, "put all that `measure` needs in a folder"),
        ("measure", measuring, "measure a prepared folder; needs no compiler"),
    ):
        command(name, parents=[choosing, parent], help=meaning).add_argument("folder", type=Path)
    report = command("report", help="rewrite the manual's tables and chart")
    report.add_argument("results", type=Path)
    report.add_argument("--page", type=Path, default=ROOT / "docs/performance.md")
    implied = not words or (words[0].startswith("-") and words[0] not in ("-h", "--help"))
    return parser.parse_args(["all", *words] if implied else words)


def run_prepare(options: argparse.Namespace, folder: Path) -> int:
    preparer = Preparer(
        folder.resolve(), options.shared, options.bin.resolve(), options.target, options.tiles
    )
    preparer.prepare(options.only or list(NAMES))
    return 0


def run_measure(options: argparse.Namespace, folder: Path) -> int:
    limits = {name: getattr(options, name) for name in LIMITS}
    settings = Settings(
        options.device, math.ceil(options.time), options.timeout, not options.no_peers, limits
    )
    results = Results(measure(folder, read_plan(folder, options.only), settings, options.output))
    print(summary(results))
    return 1 if results.wrong() else 4 if results.failures() else 0


def run_report(options: argparse.Namespace) -> int:
    try:
        results = Results(json.loads(options.results.read_text()))
        text = summary(results)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchError(f"{options.results} is not a file of results: {error!r}") from error
    print(text)
    if results.wrong():
        print("gpu.py: a digest is wrong, so the manual is left as it was", file=sys.stderr)
        return 1
    update_manual(results, options.page)
    return 0


def main() -> int:
    options = parse(sys.argv[1:])
    try:
        if options.command == "prepare":
            return run_prepare(options, options.folder)
        if options.command == "measure":
            return run_measure(options, options.folder)
        if options.command == "report":
            return run_report(options)
        with tempfile.TemporaryDirectory() as folder:
            return run_prepare(options, Path(folder)) or run_measure(options, Path(folder))
    except (BenchError, OSError) as error:
        print(f"gpu.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
