"""A file under 16 MiB that is past a limit is refused within 256 MiB, whatever fills it."""

# UNSUPPORTED: sanitized
# RUN: %python %s %t

import os
import subprocess
import sys
from pathlib import Path

FILE_BYTES = (16 << 20) - 1000
MOST_KIB = 256 << 10

INPUT = '{"name":"x","channels":1,"lo":0,"hi":1,"max_h":1,"max_w":1}'
TERABYTES = '{"op":"pad","in":["x"],"out":["far"],"pad":[4000000,4000000,0,0]}'
ZEROS = FILE_BYTES // 2

#: The graph's operators and outputs, what is repeated in place of their "...", and the refusal.
CASES = [
    ("...", '"x"', '{"op":"abs","in":[],"out":[]}', "too_large at load:5"),
    ("", "...", '"x"', "too_large at load:5"),
    ('{"op":"concat","out":["y"],"in":[...]}', '"y"', '"x"', "model_mismatch at load:6"),
    (
        f'{{"op":"constant","in":[],"out":["y"],"shape":[1,1,{ZEROS}],"data":[...]}},{TERABYTES}',
        '"y"',
        "0",
        "too_large at load:7",
    ),
]

path = Path(sys.argv[1])
for ops, outputs, entry, refusal in CASES:
    graph = f'{{"format":"waiops/1","inputs":[{INPUT}],"ops":[{ops}],"outputs":[{outputs}]}}'
    filling = f"{entry}," * (FILE_BYTES // (len(entry) + 1) - 1) + entry
    path.write_text(graph.replace("...", filling))
    check = subprocess.Popen(["waiops", "check", path], stderr=subprocess.PIPE, text=True)
    message = check.stderr.read()
    peak = os.wait4(check.pid, 0)[2].ru_maxrss
    print(f"{peak} KiB: {message}")
    assert message.startswith(f"waiops: {refusal}")
    assert peak <= MOST_KIB
path.unlink()
