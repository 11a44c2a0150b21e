"""Turns a checkpoint into a model: four graphs, by way of ONNX and `waiops import`, and tables."""

import argparse
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from integers import Stage, stages
from networks import STEPS, TABLE_SHIFTS, TABLES, table_scale
from torch import Tensor
from torch.nn import functional

TOTAL = 1 << 16


def extremes(side: int) -> Tensor:
    """Black, white and pure colours in blocks, so that no picture passes the calibrated ranges."""
    torch.manual_seed(1)
    pictures = []
    for block, channels in (1, 3), (2, 1), (8, 3), (64, 1):
        blocks = torch.randint(2, (1, channels, side // block, side // block)).float()
        pictures.append(functional.interpolate(blocks, side).expand(1, 3, side, side))
    return (torch.cat(pictures) * 255).byte()


def calibration(networks: dict[str, Stage], pixels: Tensor) -> dict[str, Tensor]:
    """What each network is given when these pictures are coded, at each quality in turn."""
    (latents,) = networks["analysis"](pixels)
    (hyper,) = networks["hyper_analysis"](latents)
    mean, _ = networks["hyper_synthesis"](hyper)
    step = torch.tensor(STEPS)[torch.arange(len(pixels)) % len(STEPS)].view(-1, 1, 1, 1)
    decoded = ((latents - mean) / step).round() * step + mean
    return {
        "analysis": pixels,
        "hyper_analysis": latents.short(),
        "hyper_synthesis": hyper.char(),
        "synthesis": decoded.short(),
    }


def import_stage(stage: Stage, samples: Tensor, graph: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        onnx, arrays = Path(folder, f"{graph.stem}.onnx"), Path(folder, "samples.npy")
        torch.onnx.export(
            stage,
            (samples[:1],),
            onnx,
            input_names=[stage.source],
            output_names=list(stage.outputs),
            opset_version=17,
            dynamo=False,
        )
        np.save(arrays, samples.numpy())
        # The weights set the model's size. The activations need more bits than the pixels have.
        subprocess.run(
            ["waiops", "import", onnx, "--calibrate", arrays, "--bits", "8:16", "-o", graph],
            check=True,
        )
    # This is the spelling that a bundle holds, so the graph and its bundles have one hash.
    subprocess.run(["waiops-translate", graph, "--export-graph", "-o", graph], check=True)


def packed_table(counts: Tensor, scale: float) -> bytes:
    """Frequencies from counts. A logistic distribution fills in where there were few to count."""
    values = torch.arange(len(counts)).double() - len(counts) // 2
    weights = counts + 2000 * (
        ((values + 0.5) / scale).sigmoid() - ((values - 0.5) / scale).sigmoid()
    )
    shares = weights / weights.sum()
    # A value is listed if that is cheaper, on average, than leaving it to the escape.
    listed = torch.nonzero((shares > 0.1 / TOTAL) | (values.abs() <= 1)).flatten()
    kept = shares[listed[0] : listed[-1] + 1]
    frequencies = (torch.cat([kept, 1 - kept.sum()[None]]) * TOTAL).round().clamp(min=1).long()
    while excess := int(frequencies.sum()) - TOTAL:
        frequencies[frequencies.topk(min(abs(excess), int((frequencies > 64).sum()))).indices] -= (
            1 if excess > 0 else -1
        )
    return struct.pack(
        f"<hH{len(frequencies)}H", int(values[listed[0]]), len(kept), *frequencies.tolist()
    )


def packed_tables(counts: Tensor, hyper_scales: Tensor) -> bytes:
    """tables.bin, as docs/codec.md lays it out."""
    scales = torch.cat([table_scale(torch.arange(TABLES)), hyper_scales]).tolist()
    return b"".join(
        [
            struct.pack("<4s4H", b"WAIT", 1, len(STEPS), TABLES, len(hyper_scales)),
            *(struct.pack("<Hh", *quality) for quality in zip(STEPS, TABLE_SHIFTS, strict=True)),
            *(packed_table(row, scale) for row, scale in zip(counts, scales, strict=True)),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("model", type=Path, help="the folder to fill")
    args = parser.parse_args()

    checkpoint, networks = torch.load(args.checkpoint), stages(args.checkpoint)
    args.model.mkdir(parents=True, exist_ok=True)
    hyper_scales = checkpoint["weights"]["hyper_log_scale"].exp()
    (args.model / "tables.bin").write_bytes(packed_tables(checkpoint["counts"], hyper_scales))
    pixels = checkpoint["samples"]
    inputs = calibration(networks, torch.cat([pixels, extremes(pixels.shape[-1])]))
    for name, stage in networks.items():
        import_stage(stage, inputs[name], args.model / f"{name}.wai")


if __name__ == "__main__":
    main()
