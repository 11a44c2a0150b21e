"""The codec's four networks in floating point, and the arithmetic that joins them.

This is the mean-scale hyperprior of Minnen, Ballé and Toderici (2018), with no context model. It
has only convolutions, ReLUs and sums, which quantise well. One set of weights serves every quality:
a quality is the step to which the latents are rounded.
"""

# mypy: allow-subclassing-any

from typing import NamedTuple

import torch
from torch import Tensor, nn

LATENTS = 192
HYPER_LATENTS = 64

# Latents are exchanged as whole multiples of 1/UNIT.
UNIT = 32
# For qualities 1 to 9: the step in those units, and how far it moves the choice of table.
STEPS = (81, 64, 51, 40, 32, 25, 20, 16, 13)
TABLE_SHIFTS = (-8, -6, -4, -2, 0, 2, 4, 6, 8)
TABLES = 64


def table_scale(table: Tensor) -> Tensor:
    """The scale, in steps, of the logistic distribution that a table stands for in training."""
    return 0.04 * torch.exp2(table / 6)


def linear(layer: nn.Module, gain: float = 1.0) -> nn.Module:
    """Starts a layer as a rotation, so that an untrained network neither grows nor fades."""
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = linear(nn.Conv2d(channels, channels, 3, padding=1))
        self.second = linear(nn.Conv2d(channels, channels, 3, padding=1), 0.1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(torch.relu(self.first(x)))


class Analysis(nn.Module):
    """Pixels from 0 to 1, to latents at 1/16 of their sides."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.PixelUnshuffle(4),
            linear(nn.Conv2d(48, 64, 3, padding=1)),
            Residual(64),
            Residual(64),
            linear(nn.Conv2d(64, 96, 4, 2, 1)),
            Residual(96),
            Residual(96),
            linear(nn.Conv2d(96, LATENTS, 4, 2, 1)),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return self.layers(pixels - 0.5) * 16


class Synthesis(nn.Module):
    """Latents to pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            linear(nn.ConvTranspose2d(LATENTS, 96, 4, 2, 1)),
            Residual(96),
            Residual(96),
            linear(nn.ConvTranspose2d(96, 64, 4, 2, 1)),
            Residual(64),
            Residual(64),
            linear(nn.Conv2d(64, 48, 3, padding=1)),
            nn.PixelShuffle(4),
        )

    def forward(self, latents: Tensor) -> Tensor:
        return self.layers(latents * (1 / 16)) + 0.5


class HyperAnalysis(nn.Module):
    """Latents to hyper-latents, at 1/4 of their sides, rounded up."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            linear(nn.Conv2d(2 * LATENTS, 128, 1)),
            nn.ReLU(),
            linear(nn.Conv2d(128, 96, 3, 2, 1)),
            nn.ReLU(),
            linear(nn.Conv2d(96, HYPER_LATENTS, 3, 2, 1)),
        )

    def forward(self, latents: Tensor) -> Tensor:
        return self.layers(torch.cat([latents, latents.abs()], 1) * 0.25) * 4


class HyperSynthesis(nn.Module):
    """Hyper-latents to each latent's mean, and to its table at the middle quality."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            linear(nn.ConvTranspose2d(HYPER_LATENTS, 96, 4, 2, 1)),
            nn.ReLU(),
            linear(nn.ConvTranspose2d(96, 96, 4, 2, 1)),
            nn.ReLU(),
            linear(nn.Conv2d(96, 160, 3, padding=1)),
            nn.ReLU(),
        )
        self.mean = linear(nn.Conv2d(160, LATENTS, 1), 0.1)
        self.table = linear(nn.Conv2d(160, LATENTS, 1), 0.1)

    def forward(self, hyper: Tensor) -> tuple[Tensor, Tensor]:
        features = self.layers(hyper * 0.5)
        return self.mean(features) * 4, self.table(features) * 8 + 24


class Coded(NamedTuple):
    """What the networks make of a batch. Nothing but `pixels` has been through rounding."""

    hyper: Tensor
    symbols: Tensor
    tables: Tensor
    pixels: Tensor


def rounded(x: Tensor) -> Tensor:
    """Rounds, and lets the gradient through unchanged."""
    return x + (x.round() - x).detach()


class Codec(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.analysis = Analysis()
        self.synthesis = Synthesis()
        self.hyper_analysis = HyperAnalysis()
        self.hyper_synthesis = HyperSynthesis()
        self.hyper_log_scale = nn.Parameter(torch.zeros(HYPER_LATENTS))
        self.register_buffer("steps", torch.tensor(STEPS) / UNIT)
        self.register_buffer("shifts", torch.tensor(TABLE_SHIFTS).float())

    def forward(self, pixels: Tensor, level: Tensor) -> Coded:
        """`level` is each picture's quality less one. Sides are multiples of 64."""
        step = self.steps[level].view(-1, 1, 1, 1)
        latents = self.analysis(pixels)
        hyper = self.hyper_analysis(latents)
        mean, table = self.hyper_synthesis(rounded(hyper))
        symbols = (latents - mean) / step
        tables = table + self.shifts[level].view(-1, 1, 1, 1)
        return Coded(hyper, symbols, tables, self.synthesis(rounded(symbols) * step + mean))
