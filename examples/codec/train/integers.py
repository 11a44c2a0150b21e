"""The networks as the codec calls them: integers in, and integers out.

With the scaling and the rounding inside each graph, the program needs no real numbers at all.
"""

# mypy: allow-subclassing-any

from pathlib import Path

import torch
from networks import UNIT, Codec
from torch import Tensor, nn


def whole(x: Tensor, dtype: torch.dtype) -> Tensor:
    """The nearest values that the type holds. `waiops import` gives such an output a scale of 1."""
    return x.round().clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max)


class Stage(nn.Module):
    """A network whose input is in units of 1/`before`, and whose outputs have units and types."""

    def __init__(
        self, network: nn.Module, before: int, source: str, **outputs: tuple[int, torch.dtype]
    ) -> None:
        super().__init__()
        self.network, self.before, self.source, self.outputs = network, before, source, outputs

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        results = self.network(x.float() * (1 / self.before))
        results = results if isinstance(results, tuple) else (results,)
        return tuple(
            whole(result * unit, dtype)
            for result, (unit, dtype) in zip(results, self.outputs.values(), strict=True)
        )


def stages(checkpoint: Path, device: str = "cpu") -> dict[str, Stage]:
    """By the names of the model's files."""
    model = Codec()
    model.load_state_dict(torch.load(checkpoint)["weights"])
    model.to(device).eval().requires_grad_(False)
    return {
        "analysis": Stage(model.analysis, 255, "pixels", latents=(UNIT, torch.int16)),
        "hyper_analysis": Stage(model.hyper_analysis, UNIT, "latents", hyper=(1, torch.int8)),
        "hyper_synthesis": Stage(
            model.hyper_synthesis, 1, "hyper", mean=(UNIT, torch.int16), table=(1, torch.int8)
        ),
        "synthesis": Stage(model.synthesis, UNIT, "latents", pixels=(255, torch.uint8)),
    }
