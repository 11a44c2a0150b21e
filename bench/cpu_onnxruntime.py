"""cpu_onnxruntime.py MODEL THREADS RUNS [exact]: times one model, for cpu_peers.py."""

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime


def peak_bytes() -> int:
    """Of this program alone: getrusage() would start from the peak of the one that ran it."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) << 10


def main(model: str, threads: str, runs: str, exact: str = "") -> None:
    random = np.random.default_rng(0)
    before = peak_bytes()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(threads)
    if exact:  # Without VNNI, the default products saturate.
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    (given,) = session.get_inputs()
    if given.type == "tensor(uint8)":
        feed = {given.name: random.integers(0, 256, given.shape, np.uint8)}
    else:
        feed = {given.name: random.standard_normal(given.shape, np.float32)}
    times = []
    # The first two runs plan and allocate the memory that the rest reuse.
    for _ in range(2 + int(runs)):
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    print(json.dumps({"ms": 1e3 * statistics.median(times[2:]), "bytes": peak_bytes() - before}))


if __name__ == "__main__":
    main(*sys.argv[1:])
