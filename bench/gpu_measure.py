"""Measures a prepared folder: everything is compiled at once, and then timed one thing at a time.

The results hold `items`, each with the line of `waiops-run bench --json` for each of its `runs`,
and `peers`, by job. Whatever failed is `{"error": why}` in its place.
"""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_plan import LAYERS, WHOLE_MODELS, BenchError, Item, call, expand, write_atomically

Json = dict[str, Any]

PEER_SCRIPT = Path(__file__).with_name("gpu_peers.py")


@dataclass(frozen=True)
class Settings:
    device: str
    time_ms: int
    timeout_s: float
    peers: bool
    limits: dict[str, float]


def sizes_of(item: Item) -> dict[str, list[int]]:
    sizes = {"1080p": item.sides}
    if item.name in WHOLE_MODELS:
        sizes["4k"] = [2 * side for side in item.sides]
        sizes["odd"] = [(side - 3) | 1 for side in item.sides]
    return sizes


class PeerProcess:
    """Keeps PyTorch loaded between jobs. A failure may spoil CUDA, so it ends the process."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = os.environ | environment
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        self.process = self.process or subprocess.Popen(
            [sys.executable, PEER_SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=self.environment,
        )
        return self.process

    def stop(self) -> None:
        if self.process:
            with self.process:
                self.process.kill()
        self.process = None

    def ask(self, job: str, timeout_s: float) -> Json:
        process = self.start()
        assert process.stdin and process.stdout
        answer: Json = {"error": "the peers' process ended; its messages are on standard error"}
        try:
            process.stdin.write(f"{job}\n".encode())
            if not select.select([process.stdout], [], [], timeout_s)[0]:
                answer = {"error": f"no answer in {timeout_s:g} s"}
            elif line := process.stdout.readline():
                answer = json.loads(line)
        except BrokenPipeError:
            pass
        if "error" in answer:
            self.stop()
        return answer


class Measurement:
    def __init__(self, folder: Path, scratch: Path, settings: Settings) -> None:
        self.folder, self.scratch, self.settings = folder, scratch, settings
        self.began = time.monotonic()
        self.runner = expand(folder, "waiops-run", scratch)
        self.runner.chmod(0o755)
        search_path = [str(folder / "peers"), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.peer_environment = {
            "PYTHONPATH": os.pathsep.join(search_path),
            "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # the jobs already fill the cores
        }

    def log(self, text: str) -> None:
        print(f"[{time.monotonic() - self.began:4.0f} s] {text}", file=sys.stderr, flush=True)

    def log_run(self, label: str, run: Json, key: str) -> None:
        self.log(f"{label}: " + (run["error"] if "error" in run else f"{run[key]:.1f} us"))

    def bench(self, item: Item, sides: list[int] | None, time_ms: int) -> Json:
        flags = ["--json", "--time", str(time_ms), "--device", self.settings.device]
        flags += ["--cache-dir", str(self.scratch / "pipelines")]
        flags += ["-i", f"x={self.folder / item.input}"]
        flags += ["--size", f"{sides[0]}x{sides[1]}"] if sides else []
        bundle = self.scratch / f"{item.name}.waib"
        try:
            if not bundle.exists():
                expand(self.folder, bundle.name, self.scratch)
            output = call(self.runner, "bench", bundle, *flags, timeout=self.settings.timeout_s)
            return json.loads(output)
        except (BenchError, ValueError) as error:
            return {"error": str(error)}

    def warm_item(self, item: Item) -> Json:
        """Fills the pipeline cache, with the decode whose digest is known."""
        check = self.bench(item, item.digest_sides, 0)
        return {
            "twin": item.twin,
            "expected": item.digest,
            "expected_at_1080p": item.digest_sides == item.sides,
            "runs": {"check": check},
        }

    def warm_peer(self, job: str) -> None:
        try:
            timeout = self.settings.timeout_s
            call(sys.executable, PEER_SCRIPT, job, timeout=timeout, **self.peer_environment)
            self.log(f"peer {job} is warm")
        except BenchError as error:  # timing it will only take longer, or fail and say so
            self.log(f"peer {job} is not warm: {error}")

    def warm(self, items: list[Item], jobs: list[str]) -> dict[str, Json]:
        cores = len(os.sched_getaffinity(0))
        with ThreadPoolExecutor(cores) as theirs, ThreadPoolExecutor(cores // 2 + 1) as ours:
            warmed = theirs.map(self.warm_peer, jobs)
            rows = list(ours.map(self.warm_item, items))
            self.log("waiops is warm")
            list(warmed)
        # Inductor chose these while the GPU was crowded. The peers deserve a quiet choice.
        for choice in (self.scratch / "inductor").rglob("*.best_config"):
            choice.unlink()
        return {item.name: row for item, row in zip(items, rows, strict=True)}

    def run(self, items: list[Item], output: Path) -> Json:
        results: Json = {"limits": self.settings.limits, "items": {}, "peers": {}}

        def save() -> None:
            write_atomically(output, json.dumps(results, indent=1) + "\n")

        save()
        jobs = list(dict.fromkeys(item.twin for item in items))
        jobs += [f"int8:{item.name}" for item in items if item.name in LAYERS]
        jobs = jobs if self.settings.peers else []
        peers = PeerProcess(self.peer_environment)
        try:
            if jobs:
                peers.start()  # it loads PyTorch meanwhile, and leaves the GPU alone until asked
            results["items"] = self.warm(items, jobs)
            save()
            for item in items:
                runs = results["items"][item.name]["runs"]
                if "error" in runs["check"]:
                    self.log(f"{item.name}: {runs['check']['error']}")
                    continue
                for size, sides in sizes_of(item).items():
                    runs[size] = self.bench(item, sides, self.settings.time_ms)
                    self.log_run(f"{item.name} {size}", runs[size], "median_us")
                    save()
            for job in jobs:
                results["peers"][job] = peers.ask(job, self.settings.timeout_s)
                self.log_run(f"peer {job}", results["peers"][job], "us")
                save()
        finally:
            peers.stop()
        return results


def measure(folder: Path, items: list[Item], settings: Settings, output: Path) -> Json:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        return Measurement(folder.resolve(), Path(scratch), settings).run(items, output)
