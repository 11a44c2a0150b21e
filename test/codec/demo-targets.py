# RUN: %python %s %root
"""The README's commands follow ./demo.sh, which must therefore build each of their programs."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
blocks = re.findall(r"^```sh.*?^```", (root / "README.md").read_text(), re.MULTILINE | re.DOTALL)
used = set(re.findall(r"^waiops\S*", "\n".join(blocks), re.MULTILINE))
(targets,) = re.findall(r"^\./setup\.sh (.*)", (root / "demo.sh").read_text(), re.MULTILINE)
assert used, "the README runs no program"
assert used <= set(targets.split()), used - set(targets.split())
