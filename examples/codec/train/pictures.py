"""Training crops. There are few photographs, so each batch is varied as much as it can be."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional


def read(path: Path) -> Tensor:
    """A picture as (3, H, W) bytes."""
    return torch.from_numpy(np.array(Image.open(path).convert("RGB"))).permute(2, 0, 1)


def crops_at_one_scale(picture: Tensor, side: int, count: int) -> Tensor:
    """Reduces a picture, which sharpens it and hides its JPEG blocks, and crops it at random."""
    shortest = min(picture.shape[1:])
    least = 1.2 * side / shortest
    most = max(least, min(1500 / shortest, 1.0 if shortest < 800 else 0.7))
    scale = math.exp(random.uniform(math.log(least), math.log(most)))
    height, width = (round(n * scale * random.uniform(0.9, 1.1)) for n in picture.shape[1:])
    reduced = functional.interpolate(picture[None], (height, width), mode="bicubic", antialias=True)
    pixels = reduced[0].round().clamp(0, 255).byte()
    corners = [
        (random.randint(0, height - side), random.randint(0, width - side)) for _ in range(count)
    ]
    return torch.stack([pixels[:, y : y + side, x : x + side] for y, x in corners])


class Crops:
    """A bank of crops that stays on the device."""

    def __init__(self, folder: Path, side: int, scales: int, device: str) -> None:
        with ThreadPoolExecutor() as pool:
            pictures = list(pool.map(read, sorted(folder.iterdir())))
        groups = []
        for picture in pictures:
            resident = picture.to(device).float().contiguous()
            groups += [crops_at_one_scale(resident, side, 24) for _ in range(scales)]
        self.bank = torch.cat(groups)
        # Wallpapers are mostly sky and blur, which teach little, so detail is drawn more often.
        detail = torch.cat([group.float().diff().abs().mean((1, 2, 3)) for group in groups])
        self.weights = detail.clamp(0.3, 8)

    def plain(self, count: int) -> Tensor:
        x = self.bank[torch.multinomial(self.weights, count, replacement=True)] / 255
        x = torch.where(chance(x, 0.5), x.flip(2), x)
        x = torch.where(chance(x, 0.5), x.flip(3), x)
        return recolour(torch.where(chance(x, 0.5), x.transpose(2, 3), x))

    def draw(self, count: int) -> Tensor:
        """`count` crops, with values from 0 to 1 in whole 255ths."""
        x = self.plain(count)
        # One crop's outlines cut between two others, or two inks: edges as in objects and print.
        guide = x.roll(1, 0).mean(1, keepdim=True)
        guide = torch.where(chance(x, 0.7), functional.avg_pool2d(guide, 5, 1, 2), guide)
        mask = torch.sigmoid((guide - guide.mean((2, 3), keepdim=True)) * uniform(x, 40, 400))
        ink, paper = uniform(x, -0.6, 1.2, 3), uniform(x, -0.2, 1.6, 3)
        drawn = torch.lerp(ink.clamp(0, 1), paper.clamp(0, 1), mask)
        x = torch.where(chance(x, 0.2), torch.lerp(x, x.roll(2, 0), mask), x)
        x = torch.where(chance(x, 0.04), drawn, x)
        x = x + torch.randn_like(x[:, :1]) * uniform(x, 0, 0.015) * chance(x, 0.25)
        x = torch.where(chance(x, 0.06), x.mean(1, keepdim=True), x)
        return (x.clamp(0, 1) * 255).round() / 255


def uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A number for each crop of a batch, or for each of its channels."""
    return torch.rand(len(batch), channels, 1, 1, device=batch.device) * (high - low) + low


def chance(batch: Tensor, probability: float) -> Tensor:
    return uniform(batch, 0, 1) < probability


def recolour(x: Tensor) -> Tensor:
    x = torch.where(chance(x, 0.3), x.flip(1), x)
    x = torch.where(chance(x, 0.15), x.roll(1, 1), x)
    x = torch.where(chance(x, 0.1), 1 - x, x)
    x = x ** uniform(x, -0.5, 0.3).exp() * uniform(x, 0.88, 1.12, 3)
    x = torch.lerp(x.mean(1, keepdim=True), x, uniform(x, 0.4, 1.3))
    x = torch.lerp(x.mean((1, 2, 3), keepdim=True), x, uniform(x, 0.75, 1.45))
    return x.clamp(0, 1)
