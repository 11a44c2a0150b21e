#!/usr/bin/env python3
"""Times a decode at growing sizes, whole and under caps on its memory, and prints a table.

    bands.py PROGRAM MODEL [FLAG...]

PROGRAM is `waiops`, or `waiops-run` with a bundle. The flags, such as --device, go to its `bench`.
The sizes are those of a decoder that enlarges 16 times: 1080p, 4K, ten times 1080p, and 8K.
"""

import json
import subprocess
import sys
from typing import Any

SIZES = (68, 120), (135, 240), (215, 380), (270, 480)
CAPS = "256M", "192M", "64M", "16M"


def measure(command: list[str], size: tuple[int, int], cap: str | None) -> Any:
    flags = ["--size", f"{size[0]}x{size[1]}", "--json", *(["--memory", cap] if cap else [])]
    return json.loads(subprocess.run(command + flags, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    command = [sys.argv[1], "bench", *sys.argv[2:]]
    print("| input | cap | bands | MiB | ms | ns a position | host to host ms |")
    print("|---|---|--:|--:|--:|--:|--:|")
    digests: dict[tuple[int, int], str] = {}
    for size, cap in [(size, None) for size in SIZES] + [(SIZES[-1], cap) for cap in CAPS]:
        found = measure(command, size, cap)
        if digests.setdefault(size, found["digest"]) != found["digest"]:
            sys.exit(f"bands.py: under {cap} the digest is not the whole decode's")
        print(
            f"| {size[0]}x{size[1]} | {cap or 'none'} | {found['bands']} "
            f"| {found['peak_bytes'] / 2**20:.1f} | {found['median_us'] / 1e3:.2f} "
            f"| {found['median_us'] * 1e3 / (size[0] * size[1]):.1f} "
            f"| {found['end_to_end_us'] / 1e3:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
