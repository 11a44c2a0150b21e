#!/usr/bin/env python3
"""Decodes every .npy file of a folder over Dask workers, and prints each one's digest.

A graph is compiled once, here: for each --target, or else for this machine. Workers get the model
as a pickle, and must see the folders at the same paths. They need the compiler only if it has no
variant for their device. Whatever that device is, the digests are those of a single process.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import waiops


def decode_file(path: Path, model: waiops.Model, results: Path | None) -> str:
    try:
        outputs = model.decode(np.load(path))
    except (waiops.Error, OSError, ValueError, EOFError) as failure:
        failure.add_note(f"in {path}")
        raise
    if results:
        for number, output in enumerate(outputs):
            np.save(results / f"{path.stem}.{number}.npy", output)
    return waiops.digest(outputs)


@contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    if scheduler:
        with Client(scheduler) as client:
            yield client
        return
    # Without the last setting, a scheduler with no dashboard still takes the port 8787.
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def decode_over(
    client: Any, files: list[Path], model: waiops.Model, results: Path | None
) -> list[str]:
    """A worker unpickles the model once, and opens its own device at its first file."""
    shared = client.scatter(model, broadcast=True, hash=False)
    return client.gather(client.map(decode_file, files, model=shared, results=results, pure=False))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a graph or a bundle with one input")
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="a folder for NAME.0.npy and so on")
    parser.add_argument("--device", default="auto", help="as each worker is to understand it")
    parser.add_argument("--target", action="append", help="of the workers; may be repeated")
    parser.add_argument("--workers", type=int, default=2, help="0 decodes in this process")
    parser.add_argument("--scheduler", help="a running cluster's address; by default a local one")
    arguments = parser.parse_args()
    if not (files := sorted(arguments.folder.absolute().glob("*.npy"))):
        parser.error(f"{arguments.folder} has no .npy files")
    if results := arguments.output and arguments.output.absolute():
        results.mkdir(parents=True, exist_ok=True)

    try:
        source = arguments.model
        if arguments.target:
            source = waiops.compile(source, arguments.target)
        if arguments.workers < 1 and not arguments.scheduler:
            model = waiops.load(source, arguments.device)
            digests = [decode_file(path, model, results) for path in files]
        else:
            model = waiops.load(source, arguments.device, threads=1, lazy=True)
            with connect(arguments.scheduler, arguments.workers) as client:
                digests = decode_over(client, files, model, results)
    except (waiops.Error, OSError, ValueError, EOFError) as failure:
        print(failure, *getattr(failure, "__notes__", ()), file=sys.stderr)
        return 1
    for path, digest in zip(files, digests, strict=True):
        print(digest, path.name)
    return 0


if __name__ == "__main__":
    sys.exit(main())
