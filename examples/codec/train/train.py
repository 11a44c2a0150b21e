"""Trains the networks for a given time, and counts the symbols that they then produce."""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import torch
from networks import HYPER_LATENTS, STEPS, TABLES, Codec, table_scale
from optimiser import Optimiser
from pictures import Crops
from torch import Tensor
from torch.nn.functional import softplus

# The bits a pixel that one unit of squared error is worth, at the middle quality.
TRADE_OFF = 0.016
PEAK_RATE = 0.002
# Symbols are counted from -REACH to REACH.
REACH = 255


def bits(values: Tensor, scale: Tensor) -> Tensor:
    """Each picture's cost under logistic distributions, with noise standing in for rounding."""
    upper = (values + torch.rand_like(values)) / scale
    width = 1 / scale
    nats = softplus(-upper) + softplus(upper - width) - torch.log(-torch.expm1(-width))
    return nats.sum((1, 2, 3)) * 1.442695


def at_least_zero(x: Tensor) -> Tensor:
    """Clamps, but keeps the gradients that would bring a clamped value back."""
    below = x < 0
    clamped = x + (x.clamp(min=0) - x).detach()
    clamped.register_hook(lambda gradient: gradient.masked_fill(below & (gradient > 0), 0))
    return clamped


def objective(model: Codec, pixels: Tensor) -> tuple[Tensor, Tensor]:
    """The loss at random qualities, and the batch's mean loss, bits a pixel and PSNR."""
    level = torch.randint(len(STEPS), (len(pixels),), device=pixels.device)
    coded = model(pixels, level)
    scale = table_scale(at_least_zero(coded.tables).clamp(max=2 * TABLES))
    cost = bits(coded.symbols, scale) + bits(
        coded.hyper, model.hyper_log_scale.exp()[:, None, None]
    )
    rate = cost / pixels[0, 0].numel()
    error = (coded.pixels - pixels).square().mean((1, 2, 3))
    # The best trade-off goes as 1/step². The factor of one step keeps the qualities in balance.
    step = model.steps[level]
    loss = (rate * step + TRADE_OFF * 255**2 * error / step).mean()
    return loss, torch.stack([loss, rate.mean(), -10 * error.log10().mean()]).detach()


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """The step as a CUDA graph: its kernels are so short that launching them would dominate."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Callable[[], None] = graph.replay
    return replay


def train(model: Codec, crops: Crops, batch: int, seconds: float) -> None:
    optimiser = Optimiser(model)
    pixels = crops.draw(batch).contiguous(memory_format=torch.channels_last)
    rate, figures = pixels.new_zeros(()), pixels.new_zeros(3)

    def eager() -> None:
        loss, latest = objective(model, pixels)
        optimiser.step(loss, rate)
        figures.add_(latest)

    step = captured(eager) if pixels.is_cuda else eager
    run = 50 if pixels.is_cuda else 5
    start, steps, reported = time.monotonic(), 0, 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        figures.zero_()
        for drawn in crops.draw(batch * run).split(batch):
            steps += 1
            pixels.copy_(drawn)
            rate.fill_(PEAK_RATE * min(steps / (4 * run), 1, (1 - progress) / 0.85))
            step()
        loss, bpp, psnr = (figures / run).tolist()
        if progress * 20 >= reported:
            reported += 1
            print(f"step {steps}: loss {loss:.3f}, {bpp:.3f} bpp, {psnr:.2f} dB", flush=True)


def histogram(rows: Tensor, values: Tensor, row_count: int) -> Tensor:
    columns = values.round().clamp(-REACH, REACH).long() + REACH
    cells = (rows * (2 * REACH + 1) + columns).flatten()
    return torch.bincount(cells, minlength=row_count * (2 * REACH + 1)).view(row_count, -1)


def count_symbols(model: Codec, crops: Crops, batch: int, batches: int) -> Tensor:
    """How often each value occurs with each latent table, and then in each hyper-latent channel."""
    counts = []
    for _ in range(batches):
        pixels = crops.draw(batch).contiguous(memory_format=torch.channels_last)
        with torch.no_grad():
            coded = model(pixels, torch.randint(len(STEPS), (batch,), device=pixels.device))
        tables = coded.tables.round().clamp(0, TABLES - 1).long()
        channels = torch.arange(HYPER_LATENTS, device=pixels.device)[:, None, None]
        counts.append(
            torch.cat(
                [
                    histogram(tables, coded.symbols, TABLES),
                    histogram(channels, coded.hyper, HYPER_LATENTS),
                ]
            )
        )
    return torch.stack(counts).sum(0).cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder of photographs")
    parser.add_argument("checkpoint", type=Path, help="the file to write")
    parser.add_argument("--seconds", type=float, default=190)
    parser.add_argument("--side", type=int, default=256, help="of a crop: a multiple of 64")
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--scales", type=int, default=32, help="sizes of each photograph to crop")
    args = parser.parse_args()

    random.seed(1)
    torch.manual_seed(1)
    # TF32 keeps 11 bits. With bfloat16's 8, the largest latents would be off by a whole step.
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cudnn.benchmark = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    crops = Crops(args.pictures, args.side, args.scales, device)
    model = Codec().to(device)
    train(model, crops, args.batch, args.seconds)

    checkpoint = {"weights": {name: x.cpu().contiguous() for name, x in model.state_dict().items()}}
    torch.save(checkpoint, args.checkpoint)
    counts = count_symbols(model, crops, args.batch, 8 * args.scales)
    samples = (crops.draw(32) * 255).round().byte().cpu()
    torch.save({**checkpoint, "counts": counts, "samples": samples}, args.checkpoint)


if __name__ == "__main__":
    main()
