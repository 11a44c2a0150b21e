#!/usr/bin/env python3
"""The layers of examples/ink in PyTorch fp16, host to host: the peer of round_trip.c.

The copies and the kernels are one CUDA graph on pinned memory, which is PyTorch's shortest way.
"""

import argparse
import statistics
import time

import torch
from torch import nn

WARM_UP, SAMPLES = 2000, 10000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("height", type=int)
    parser.add_argument("width", type=int)
    size = parser.parse_args()

    torch.set_grad_enabled(False)
    layers = [nn.ReplicationPad2d(2), nn.Conv2d(3, 32, 3), nn.Hardtanh(0, 255)]
    layers += [nn.Conv2d(32, 12, 3), nn.Hardtanh(0, 255), nn.PixelShuffle(2)]
    network = nn.Sequential(*layers).cuda().half()
    source = torch.rand(1, 3, size.height, size.width).half().pin_memory()
    result = network(source.cuda()).cpu().pin_memory()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result.copy_(network(source.cuda(non_blocking=True)), non_blocking=True)

    stream = torch.cuda.current_stream()
    times = []
    for _ in range(WARM_UP + SAMPLES):
        start = time.perf_counter()
        graph.replay()
        stream.synchronize()
        times.append(1e6 * (time.perf_counter() - start))
    cuts = statistics.quantiles(times[WARM_UP:], n=20)
    print(f"PyTorch {torch.__version__}: median {cuts[9]:.1f} us, p95 {cuts[18]:.1f} us")


if __name__ == "__main__":
    main()
