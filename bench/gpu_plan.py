"""What the GPU benchmark measures, and the folder that takes it to a machine with no compiler."""

import argparse
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import gpu_networks

WHOLE_MODELS = (
    "espcn_x3",
    "jpegai_hyper_scale",
    "jpegai_decoder",
    "synthesis_relu",
    "synthesis_igdn",
    "depth_blocks",
)
LAYERS = ("conv_128", "conv_256")
DECODER = "jpegai_decoder"
A16, W16, DOT = (f"{DECODER}_{suffix}" for suffix in ("a16", "w16", "dot"))
UNTUNED = tuple(gpu_networks.NETWORKS)
NAMES = (*WHOLE_MODELS, *LAYERS, A16, W16, DOT, *UNTUNED)


class BenchError(Exception):
    """A failure whose message says all that the user needs."""


@dataclass(frozen=True)
class Item:
    name: str
    twin: str
    input: str  # relative to the folder
    sides: list[int]  # for a 1080p frame
    digest: str
    digest_sides: list[int] | None  # None: the input file's own


def call(*command: str | Path, timeout: float | None = None, **environment: str) -> str:
    """The command's standard output."""
    program = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env=os.environ | environment,
        )
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"{program} took more than {timeout:g} s") from error
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise BenchError(f"{program} ended with {done.returncode}: {done.stderr.strip()[-600:]}")
    return done.stdout


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def compress(file: Path, folder: Path) -> None:
    # The window spans a bundle, whose variants have much in common.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 16 << 20, "lc": 0, "pb": 0}]
    (folder / f"{file.name}.xz").write_bytes(lzma.compress(file.read_bytes(), filters=filters))


def expand(folder: Path, name: str, scratch: Path) -> Path:
    file = scratch / name
    try:
        file.write_bytes(lzma.decompress((folder / f"{name}.xz").read_bytes()))
    except (OSError, lzma.LZMAError) as error:
        raise BenchError(f"cannot unpack {name}.xz: {error}") from error
    return file


@dataclass(frozen=True)
class Preparer:
    folder: Path
    shared: Path
    programs: Path
    target: str
    tiles: Path | None

    def shared_item(self, name: str) -> Item:
        models = self.shared / "models"
        for row in map(json.loads, (models / "expected_1080p.jsonl").read_text().splitlines()):
            if row["model"] == f"{name}.wai":
                shutil.copyfile(models / row["input"], self.folder / row["input"])
                twin = DECODER if name == A16 else name
                return Item(name, twin, row["input"], row["sides"], row["digest"], row["sides"])
        raise BenchError(f"expected_1080p.jsonl has no line for {name}")

    def interpret(self, graph: Path, sample: str) -> str:
        flags = "--device", "interp", "--digest", "-i"
        return call(self.programs / "waiops", "run", graph, *flags, self.folder / sample).strip()

    def describe(self, name: str, scratch: Path) -> tuple[Item, Path]:
        """The item, and its graph file."""
        models, graph = self.shared / "models", scratch / f"{name}.wai"
        if name == DOT:
            return replace(self.shared_item(DECODER), name=DOT), models / f"{DECODER}.wai"
        if name == W16:
            item = self.shared_item(A16)
            narrow = gpu_networks.unpack((models / f"{A16}.wai").read_bytes())
            graph.write_bytes(gpu_networks.pack(gpu_networks.widen_weights(narrow)))
            digest = self.interpret(graph, item.input)
            return replace(item, name=W16, digest=digest, digest_sides=None), graph
        if name in UNTUNED:
            sample, sides = f"inputs/{name}.json", list(gpu_networks.NETWORKS[name].sides)
            (self.folder / sample).write_text(json.dumps(gpu_networks.sample_input(name)))
            graph.write_bytes(gpu_networks.pack(gpu_networks.build(name)))
            return Item(name, name, sample, sides, self.interpret(graph, sample), None), graph
        return self.shared_item(name), models / f"{name}.wai"

    def compile(self, name: str, graph: Path, scratch: Path) -> None:
        bundle = scratch / f"{name}.waib"
        # With no base variant, a device that lacks the target fails instead of being slow.
        flags = ["--no-base", "--target", "vulkan-dot" if name == DOT else self.target]
        flags += ["--tiles", str(self.tiles)] if self.tiles else []
        call(self.programs / "waiops-translate", graph, "--emit-bundle", *flags, "-o", bundle)
        compress(bundle, self.folder)
        print(f"compiled {name}", file=sys.stderr, flush=True)

    def prepare(self, names: list[str]) -> None:
        if not (self.shared / "models").is_dir():
            raise BenchError(f"{self.shared} has no models; name their folder with --shared")
        for part in "inputs", "peers":
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        (self.folder / "plan.json").unlink(missing_ok=True)
        for peer in (self.shared / "peers").glob("*.py"):
            shutil.copyfile(peer, self.folder / "peers" / peer.name)
        for script in Path(__file__).parent.glob("gpu*.py"):
            shutil.copy(script, self.folder)

        with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
            scratch = Path(temporary)
            call("strip", "-o", scratch / "waiops-run", self.programs / "waiops-run")
            compress(scratch / "waiops-run", self.folder)
            items, compilations = [], []
            for name in names:
                item, graph = self.describe(name, scratch)
                items.append(asdict(item))
                compilations.append(pool.submit(self.compile, name, graph, scratch))
            for compilation in compilations:
                compilation.result()
        write_atomically(self.folder / "plan.json", json.dumps(items, indent=1))
        size = sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())
        print(f"{self.folder}: {len(items)} items, {size / 1e6:.1f} MB", file=sys.stderr)


def read_plan(folder: Path, only: list[str] | None) -> list[Item]:
    if not (folder / "plan.json").is_file():
        raise BenchError(f"{folder} has no plan.json; make it with `prepare`")
    items = [Item(**row) for row in json.loads((folder / "plan.json").read_text())]
    if absent := set(only or ()) - {item.name for item in items}:
        raise BenchError(f"{folder} was prepared without {', '.join(sorted(absent))}")
    return [item for item in items if only is None or item.name in only]


def prepare_or_run(
    arguments: argparse.Namespace,
    prepare: Callable[[Path, Path, Path], None],
    run: Callable[[Path], bool],
) -> int:
    """The exit status of a script that fills a folder here, and runs it on another machine."""
    folder, root = arguments.folder.resolve(), Path(__file__).resolve().parent.parent
    try:
        if arguments.step != "prepare":
            return 0 if run(folder) else 1
        shared = Path(os.environ.get("WAIOPS_SHARED", root.parent / "shared"))
        prepare(folder, shared, root / "build" / "bin")
    except (BenchError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2
    return 0
