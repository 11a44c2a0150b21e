# RUN: %pytest %s
# REQUIRES: native
"""Workers of a local cluster give the digests of a single process, and of the interpreter."""

import os
import subprocess
import sys

import numpy as np

import waiops

# Every process of the cluster imports this. It stops and records a step off the loopback interface.
LOOPBACK_ONLY = """
import sys

def hook(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        with open(__file__ + ".hosts", "a") as record:
            print(arguments[1][0], file=record)
        if arguments[1][0] != "127.0.0.1":
            raise PermissionError(f"{event} {arguments[1]}")

sys.addaudithook(hook)
"""


def test_digests(root, rng, tmp_path):
    graph = root / "examples" / "ink" / "ink.json"
    folder, results = tmp_path / "pictures", tmp_path / "results"
    folder.mkdir()
    for number in range(8):
        picture = rng.integers(0, 256, (3, *rng.integers(1, 30, 2)), np.uint8)
        np.save(folder / f"p{number}.npy", picture)
    command = ["waiops", "run", graph, "--sequence", folder, "--digest", "--device=interp"]
    wanted = subprocess.check_output(command, text=True).split()
    assert len(set(wanted)) == 8

    waiops.load(graph, "cpu").bundle.save(tmp_path / "ink.waib")
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    search = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    environment = os.environ | {"WAIOPS_PROGRAM": "/absent/waiops", "PYTHONPATH": search}

    def example(*flags):
        script = root / "examples" / "dask" / "decode_folder.py"
        command = [sys.executable, script, tmp_path / "ink.waib", folder, "--device=cpu", *flags]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    spread = example("--workers=2", "-o", results)
    del environment["WAIOPS_PROGRAM"]
    single = example("--workers=0", "--target", waiops.devices()[0].best_target)
    assert (single.returncode, spread.returncode) == (0, 0), single.stderr + spread.stderr
    assert spread.stdout == single.stdout
    assert spread.stdout.split()[::2] == wanted
    assert [waiops.digest(np.load(file)) for file in sorted(results.iterdir())] == wanted

    np.save(folder / "q.npy", np.zeros((1, 2, 2), np.uint8))
    failed = example("--workers=1")
    assert failed.returncode == 1 and not failed.stdout
    assert "model_mismatch at input:0" in failed.stderr and "q.npy" in failed.stderr
    assert set((tmp_path / "sitecustomize.py.hosts").read_text().split()) == {"127.0.0.1"}
