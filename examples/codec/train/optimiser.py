"""Muon (Jordan and others, 2024) for the weights, and Adam for the rest.

Muon steps along the orthogonal matrix nearest to each layer's momentum. No step can be large, and
weak directions learn as fast as strong ones, which is what a training of minutes needs. All the
layers are padded with zeros into one batch of matrices, so a step is a few dozen kernels.
"""

import torch
from torch import Tensor, nn


def orthogonalise(x: Tensor) -> Tensor:
    """Moves the singular values of wide matrices near to 1, by Newton-Schulz iteration."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x.float()


def stored_order(x: Tensor) -> Tensor:
    return (x.permute(0, 2, 3, 1) if x.dim() == 4 else x).flatten()


class Optimiser:
    """Holds a model's parameters in one vector, channels last. A step can be a CUDA graph."""

    def __init__(self, model: nn.Module) -> None:
        matrices = [p for p in model.parameters() if p.dim() == 4]
        self.parameters = matrices + [p for p in model.parameters() if p.dim() != 4]
        self.values = torch.cat([stored_order(p.detach()) for p in self.parameters])
        sizes = [p.numel() for p in self.parameters]
        for p, part in zip(self.parameters, self.values.split(sizes), strict=True):
            if p.dim() == 4:
                p.data = part.view(p.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
            else:
                p.data = part

        # Where each weight lies in the batch of matrices.
        self.shape = (
            len(matrices),
            max(len(p) for p in matrices),
            max(p[0].numel() for p in matrices),
        )
        places = torch.arange(torch.Size(self.shape).numel()).view(self.shape)
        self.places = torch.cat(
            [places[k, : len(p), : p[0].numel()].flatten() for k, p in enumerate(matrices)]
        ).to(self.values.device)
        self.momentum = torch.zeros_like(self.values)
        self.variance = torch.ones_like(self.values[len(self.places) :]) * 1e-4

    def step(self, loss: Tensor, rate: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters)
        gradient = torch.cat([stored_order(g) for g in gradients]).nan_to_num(0, 0, 0)
        # Every batch has the same say, however odd it is.
        gradient /= gradient.norm() + 1e-12
        self.momentum.lerp_(gradient, 0.05)

        count = len(self.places)
        batch = self.values.new_zeros(self.shape)
        batch.view(-1)[self.places] = gradient[:count].lerp(self.momentum[:count], 0.95)
        direction = orthogonalise(batch).flatten()[self.places]
        self.values[:count] -= rate * (direction + 0.02 * self.values[:count])

        self.variance.lerp_(gradient[count:].square(), 0.01)
        self.values[count:] -= 0.3 * rate * self.momentum[count:] / (self.variance.sqrt() + 1e-12)
