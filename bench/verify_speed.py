"""Times the verifier on 10 million elements in each mode, beside the TOSA project's library.

PYTHONPATH=build/python .deps/python/bin/python bench/verify_speed.py [--peer LIBRARY]
"""

import argparse
import ctypes
import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from waiops import verify

MODES: dict[str, dict[str, Any]] = {
    "EXACT": {},
    "ULP": {"ulp_info": {"ulp": 1}},
    "ROUND": {},
    "DOT_PRODUCT": {"dot_product_info": {"s": 3, "ksb": 64}},
    "REDUCE_PRODUCT": {"reduce_product_info": {"n": 8}},
    "FP_SPECIAL": {},
}


def milliseconds(check: Callable[[], object]) -> str:
    """The least processor time of three runs. The data complies, so neither library stops early."""
    times = []
    for _ in range(3):
        start = time.process_time()
        if not check():
            raise SystemExit("data that complies was rejected")
        times.append(time.process_time() - start)
    return f"{min(times) * 1000:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=10_000_000)
    parser.add_argument("--peer", metavar="LIBRARY", help="libtosa_reference_verify_lib.so")
    arguments = parser.parse_args()
    peer = ctypes.CDLL(arguments.peer).tvf_verify_data if arguments.peer else None
    if peer:
        peer.restype = ctypes.c_bool

    single = np.random.default_rng(0).standard_normal(arguments.elements, np.float32)
    half, brain = single.astype(np.float16), (single.view(np.uint32) >> 16).astype(np.uint16)
    integers = single.view(np.int32)
    data = {
        "FP32": (single.astype(np.float64), single),
        "FP16": (half.astype(np.float64), half),
        "BF16": ((brain.astype(np.uint32) << 16).view(np.float32).astype(np.float64), brain),
        "INT32": (integers.copy(), integers),
    }
    bound = np.full(arguments.elements, 8.0)

    print("| mode | type | waiops, ms | TOSA, ms |\n|---|---|---|---|")
    for mode, info in MODES.items():
        for name, (ref, imp) in data.items():
            if name == "INT32" and mode != "EXACT":
                continue
            config = {"tensors": {"t": {"mode": mode, "data_type": name, **info}}}
            ours = milliseconds(partial(verify.verify_data, ref, imp, config, bound=bound))
            theirs = "-"
            if peer and mode != "ROUND":
                tensors = [verify._tensor(array, "", "t", name) for array in (ref, bound, imp)]
                pointers = [ctypes.byref(tensor) for tensor in tensors if tensor]
                theirs = milliseconds(partial(peer, *pointers, json.dumps(config).encode()))
            print(f"| {mode} | {name} | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
