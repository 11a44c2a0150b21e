"""models.py CHECK [--only MODEL...] FLAG...: holds the sample models to one of the checks below."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

MODELS = Path(os.environ["WAIOPS_SHARED"]) / "models"


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def digests(model, line, flags):
    got = output("waiops", "run", model, "-i", MODELS / line["input"], "--digest", *flags).strip()
    if got != line["digest"]:
        yield f"digest {got}, expected {line['digest']}"


def sides(model, line, flags):
    """Sides that fill no tile, and that leave part of the last one empty."""
    for size in "1x1", "37x53":
        bench = ("waiops", "bench", model, "-i", MODELS / line["input"], "--size", size)
        got, wanted = (
            json.loads(output(*bench, "--time", "0", "--json", *device))["digest"]
            for device in (flags, ["--device", "interp"])
        )
        if got != wanted:
            yield f"at {size}, the digest is not the interpreter's"


def matrices(model, _line, flags):
    """Every convolution that sums over 32 channels or more runs on the matrix units."""
    graph = json.loads(output("waiops-translate", model, "--export-graph"))
    reports = json.loads(output("waiops", "check", model, "--json", *flags))["ops"]
    checked = 0
    for op, report in zip(graph["ops"], reports, strict=True):
        if op["op"] in ("conv", "conv_transpose"):
            taps = op["kernel"][0] * op["kernel"][1]
            if len(op["weights"]) // (op["channels"] * taps) >= 32:
                checked += 1
                if report["form"] != "tiled.matrix":
                    yield f"{op['out'][0]} is {report['form']}: {report['reason']}"
    if not checked:
        yield "no convolution was checked"


CHECKS = {check.__name__: check for check in (digests, sides, matrices)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("check", choices=CHECKS)
parser.add_argument("--only", nargs="+")
arguments, waiops_flags = parser.parse_known_args()
expected = map(json.loads, (MODELS / "expected.jsonl").read_text().splitlines())
lines = {Path(line["model"]).stem: line for line in expected}
faults = [
    f"{name}: {fault}"
    for name in arguments.only or lines
    for fault in CHECKS[arguments.check](MODELS / lines[name]["model"], lines[name], waiops_flags)
]
sys.exit("\n".join(faults) or 0)
