#!/usr/bin/python3
"""Runs libFuzzer targets: each on its seeds, and then on mutations of them.

It needs ./setup.sh's build, which makes some seeds, and the target `fuzzers` of the preset
`sanitized`. A crash, a leak, a hang or a large allocation is a finding; its input is kept.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path += [str(ROOT / "conformance"), str(ROOT / "scripts")]

from lint import write_junit  # noqa: E402
from seeds import TARGETS, dictionary  # noqa: E402

# docs/limits.md promises a refusal within 256 MiB. The time allows for the sanitisers and for load.
LIMITS = ["-malloc_limit_mb=256", "-rss_limit_mb=2048", "-timeout=30"]
SHORT_RUN = 2000  # mutations


def prepare(name, folder):
    """Writes the seeds and the dictionary, and gives the number of seeds."""
    target = TARGETS[name]
    for part in "seeds", "scratch":
        shutil.rmtree(folder / part, ignore_errors=True)
        (folder / part).mkdir(parents=True)
    made = {seed for seed in target.seeds(folder / "scratch") if len(seed) <= target.most_bytes}
    found = [path.read_bytes() for path in sorted((HERE / "Inputs" / name).glob("*"))]
    for number, seed in enumerate(sorted(made) + found):
        (folder / "seeds" / str(number)).write_bytes(seed)
    (folder / "words").write_text(dictionary(target))
    return len(made) + len(found)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(name, arguments):
    folder = arguments.work / name
    seeds = prepare(name, folder)
    command = [arguments.fuzzers / f"fuzz-{name}", f"-seed={arguments.seed}", *LIMITS]
    command += [f"-max_len={TARGETS[name].most_bytes}", f"-dict={folder / 'words'}"]
    command += [f"-artifact_prefix={folder}/", "-print_final_stats=1", "-print_funcs=0"]
    if arguments.seconds:
        corpus = folder / "corpus"  # a long run goes on from the last
    else:
        corpus = folder / "scratch" / "corpus"
        command.append(f"-runs={seeds + SHORT_RUN}")
    corpus.mkdir(exist_ok=True)

    environment = os.environ | {"TMPDIR": str(folder / "scratch")}
    command += [corpus, folder / "seeds"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stderr=log, env=environment)
    # libFuzzer's own limit is on the clock's time, of which a loaded machine would give it little.
    while arguments.seconds and process.poll() is None:
        if cpu_seconds(process) >= arguments.seconds:
            process.send_signal(signal.SIGUSR1)
            break
        time.sleep(1)
    passed = process.wait() == 0

    log = (folder / "log").read_text(errors="replace")
    if passed:
        runs = re.findall(r"number_of_executed_units: (\d+)", log)[-1]
        edges = re.findall(r" cov: (\d+)", log)[-1]
        report = f"passed: {seeds} seeds, {runs} runs, {edges} edges"
    else:
        report = "FAILED:\n" + re.sub(r"(?m)^#\d+\t.*\n", "", log)[-12000:]
    print(f"fuzz: {name} {report}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="TARGET", help=f"all by default: {', '.join(TARGETS)}")
    add("--seconds", type=int, help=f"CPU time for each; by default, {SHORT_RUN} mutations")
    add("--seed", type=int, default=1, help="for the mutations; 0 lets libFuzzer choose")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--junit", type=Path, metavar="FILE", help="write a JUnit report")
    folders = {
        "--fuzzers": ("build-sanitized/bin", "where the targets are"),
        "--programs": ("build/bin", "where waiops-translate is"),
        "--work": ("build-sanitized/fuzz", "for seeds, logs and findings"),
    }
    for flag, (default, text) in folders.items():
        add(flag, type=Path, metavar="DIR", default=ROOT / default, help=f"{text}; {default}")
    arguments = parser.parse_args()
    names = arguments.names or list(TARGETS)
    for name in names:
        if name not in TARGETS or not (arguments.fuzzers / f"fuzz-{name}").exists():
            parser.error(f"there is no fuzz-{name} in {arguments.fuzzers}")
    os.environ["PATH"] = f"{arguments.programs}{os.pathsep}{os.environ['PATH']}"

    print(f"fuzz: seed {arguments.seed}", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = dict(zip(names, pool.map(lambda name: fuzz(name, arguments), names), strict=True))
    if arguments.junit:
        write_junit(arguments.junit, results, "fuzz")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
