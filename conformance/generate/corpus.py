"""Writes the corpus: python3 -m generate.corpus [--check] DIR"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from reference.operators import OPERATORS

from .cases import all_vectors
from .spelling import text


def corpus_files() -> dict[str, str]:
    """The part of an id before its slash names the vector's file."""
    files: dict[str, str] = defaultdict(str)
    seen = set()
    for vector in all_vectors():
        assert vector["id"] not in seen, f"two vectors are named {vector['id']}"
        seen.add(vector["id"])
        files[vector["id"].split("/")[0] + ".jsonl"] += text(vector) + "\n"
    for name in OPERATORS:
        assert f"{name}.jsonl" in files, f"{name} has no vectors"
    return files


def main() -> int:
    parser = argparse.ArgumentParser(prog="generate.corpus", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    arguments = parser.parse_args()
    wanted = corpus_files()
    found = {path.name: path.read_text() for path in arguments.folder.glob("*.jsonl")}
    stale = sorted(name for name in wanted | found if wanted.get(name) != found.get(name))
    for name in stale:
        if arguments.check or name not in wanted:
            print(f"{name} is not what the generator writes")
        else:
            arguments.folder.mkdir(parents=True, exist_ok=True)
            (arguments.folder / name).write_text(wanted[name])
    return 1 if stale and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
