"""Counts how often floating point picks another probability table on the GPU than on the CPU.

Both are given the same hyper-latents, as an encoder and a decoder would be, at the middle quality.
Each picture is taken in its eight orientations.
"""

import argparse
from pathlib import Path

import torch
from integers import Stage, stages
from networks import TABLES
from pictures import read
from torch import Tensor
from torch.nn import functional


def orientations(path: Path, device: str) -> list[Tensor]:
    pixels = read(path)[None].float().to(device)
    turned = [x.rot90(k, (2, 3)) for x in (pixels, pixels.flip(3)) for k in range(4)]
    return [
        functional.pad(x, (0, -x.shape[3] % 16, 0, -x.shape[2] % 16), "replicate") for x in turned
    ]


def tables(network: Stage, hyper: Tensor, latents: Tensor, dtype: torch.dtype) -> Tensor:
    with torch.autocast(hyper.device.type, dtype, enabled=dtype != torch.float32):
        _, table = network(hyper)
    return table[..., : latents.shape[2], : latents.shape[3]].clamp(0, TABLES - 1).cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()

    here, there = stages(args.checkpoint)["hyper_synthesis"], stages(args.checkpoint, args.device)
    cases = []
    for pixels in (x for path in args.pictures for x in orientations(path, args.device)):
        (latents,) = there["analysis"](pixels)
        (hyper,) = there["hyper_analysis"](latents)
        cases.append((hyper, latents, tables(here, hyper.cpu(), latents, torch.float32)))

    total = sum(expected.numel() for _, _, expected in cases)
    print(f"PyTorch {torch.__version__}: {len(cases)} pictures, {total} latents")
    for name, tf32, dtype in (
        ("float32", False, torch.float32),
        ("TF32", True, torch.float32),
        ("float16", True, torch.float16),
    ):
        torch.backends.cudnn.allow_tf32 = tf32
        wrong = [
            int((tables(there["hyper_synthesis"], hyper, latents, dtype) != expected).sum())
            for hyper, latents, expected in cases
        ]
        print(f"{name}: {sum(wrong)} latents differ, in {sum(map(bool, wrong))} pictures")


if __name__ == "__main__":
    main()
