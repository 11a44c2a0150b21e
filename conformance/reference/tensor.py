"""Tensors (SPEC §1) and the digest of a decode (SPEC §6)."""

import hashlib
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product, starmap
from typing import NamedTuple

Sides = tuple[int, int]


class Shape(NamedTuple):
    channels: int
    height: int
    width: int

    @property
    def sides(self) -> Sides:
        return self.height, self.width

    @property
    def positions(self) -> int:
        return self.height * self.width

    @property
    def elements(self) -> int:
        return self.channels * self.positions


@dataclass
class Tensor:
    shape: Shape
    data: list[int]

    @staticmethod
    def build(shape: Shape, element: Callable[[int, int, int], int]) -> "Tensor":
        return Tensor(shape, list(starmap(element, product(*map(range, shape)))))

    def holds(self, row: int, column: int) -> bool:
        return 0 <= row < self.shape.height and 0 <= column < self.shape.width

    def __getitem__(self, index: tuple[int, int, int]) -> int:
        channel, row, column = index
        assert channel >= 0 and self.holds(row, column)
        return self.data[(channel * self.shape.height + row) * self.shape.width + column]

    def plane(self, channel: int) -> list[int]:
        """Every position of one channel."""
        return self.data[channel * self.shape.positions : (channel + 1) * self.shape.positions]

    def pixel(self, row: int, column: int) -> list[int]:
        """Every channel of one position."""
        return self.data[row * self.shape.width + column :: self.shape.positions]


def digest(outputs: Iterable[Tensor]) -> str:
    hashed = hashlib.sha256()
    for tensor in outputs:
        hashed.update(struct.pack(f"<{3 + len(tensor.data)}q", *tensor.shape, *tensor.data))
    return hashed.hexdigest()
