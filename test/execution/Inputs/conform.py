"""conform.py TARGET FORMS ARGUMENT...: a clean `waiops conform` in which each of FORMS fired."""

import json
import subprocess
import sys

target, forms, *arguments = sys.argv[1:]
device = "vulkan" if target.startswith("vulkan") else "cpu"
command = ["waiops", "conform", *arguments, "--device", device, "--target", target, "--json"]
tally = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
print(json.dumps(tally))
faults = [f"{tally[key]} {key}" for key in ("mismatches", "errors", "cpu") if tally[key]]
faults += [f"{form} never fired" for form in forms.split(",") if not tally["forms"][form]["ops"]]
faults += [f"mode {mode} never ran" for mode, n in tally["modes"].items() if not n["decodes"]]
sys.exit("; ".join(faults) or 0)
