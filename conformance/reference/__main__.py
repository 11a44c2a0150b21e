"""Holds conformance vectors to the reference: python3 -m reference FILE|DIR..."""

import argparse
import json
import sys
from pathlib import Path

from .vectors import complete, differences


def main() -> int:
    parser = argparse.ArgumentParser(prog="reference", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE|DIR")
    vectors = mismatches = 0
    for path in parser.parse_args().paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
        for file in sorted(path.glob("*.jsonl")) if path.is_dir() else [path]:
            for vector in map(json.loads, filter(bytes.strip, file.read_bytes().splitlines())):
                vectors += 1
                vector.pop("runners", None)  # a recording's remark, and no expectation
                if difference := next(differences(vector, complete(vector)), None):
                    mismatches += 1
                    print(f"{file.name}: {vector['id']}{difference}")
    print(f"{vectors} vectors, {mismatches} mismatches")
    return 1 if mismatches or not vectors else 0


if __name__ == "__main__":
    sys.exit(main())
