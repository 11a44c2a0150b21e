"""Faults that users of other runtimes have met: what corpus/field_faults.jsonl cannot hold."""

# RUN: env PYTHONPATH=%root/test/tools/Inputs %python -B %s Interpreter

import hashlib
import json
import os
import struct
import unittest
from pathlib import Path

from programs import ProgramTest, identity, npy, row

CORPUS = Path(__file__).resolve().parents[2] / "conformance/corpus/field_faults.jsonl"


def graph_of(name):
    vectors = map(json.loads, CORPUS.read_text().splitlines())
    graph = next(each["graph"] for each in vectors if each["id"] == f"field_faults/{name}")
    return bytes.fromhex(graph) if isinstance(graph, str) else graph


class Interpreter(ProgramTest):
    device = "--device=interp"
    thread_counts = (1,)

    def test_the_vectors(self):
        tally = self.call(
            "waiops", "conform", CORPUS, self.device, "--modes=default,tiled", "--json"
        )
        self.assertEqual(json.loads(tally.stdout)["cpu"], 0)

    def test_100_runs_give_one_digest(self):
        plane = 64 * 64
        self.write("g.json", graph_of("order-of-summation"))
        values = [2**24] * plane + [1] * plane + [-(2**24)] * plane
        self.write("frames/0.npy", npy("<i4", (3, 64, 64), values))
        for frame in range(1, 100):
            os.link("frames/0.npy", f"frames/{frame}.npy")
        ones = hashlib.sha256(struct.pack(f"<{3 + plane}q", 1, 64, 64, *[1] * plane)).hexdigest()
        for threads in self.thread_counts:
            run = ["waiops", "run", "g.json", "--sequence=frames", "--digest", self.device]
            done = self.call(*run, "--threads", threads, env={"LP_NUM_THREADS": str(threads)})
            self.assertEqual(done.stdout.split(), [ones] * 100)

    def refuses(self, pattern, graph, tensor, *more):
        run = ["waiops", "run", self.write("g.json", graph), "-i", tensor, self.device]
        self.assertRegex(self.call(*run, *more, status=3).stderr, pattern)

    def test_a_sum_past_32_bits_is_refused_at_acc32(self):
        x = self.write("x.json", {"shape": [64, 3, 3], "data": [32767] * 576})
        graph = graph_of("16x8-bits-summed-in-32")
        self.refuses(r"overflow at load:8: op 0 \(conv\).* 2396971584\]", graph, x, "--mode=acc32")

    def test_both_sides_are_named(self):
        x = self.write("x.json", row(*[1] * 80))
        graph = graph_of("sides-no-multiple-of-64")
        self.refuses(r"geometry_mismatch at op:3: sub: \D*5\D+8\b", graph, x)

    def test_8k_says_to_raise_max_elems(self):
        x = self.write("x.npy", npy("|u1", (1, 4320, 7680), []) + b"\1" * (4320 * 7680))
        spread = {"op": "conv", "in": ["x"], "out": ["wide"], "channels": 96, "kernel": [3, 3]}
        gather = {"op": "conv", "in": ["wide"], "out": ["y"], "channels": 1, "kernel": [1, 1]}
        ops = [spread | {"pad": [1] * 4, "weights": [1] * 864}, gather | {"weights": [1] * 96}]
        graph = identity(1, 0, 1, ops=ops, outputs=["y"])
        self.refuses("too_large at op:0: .*3185049600 elements.*raise max_elems", graph, x)


class Native(Interpreter):
    device = "--device=cpu"
    thread_counts = (1, 2, 3, 8)


class Vulkan(Native):
    device = "--device=vulkan"


unittest.main()
