"""What the verifier's tests share: float formats in exact arithmetic, and ways to ask."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from waiops.verify import verify_data

INF, NAN = math.inf, math.nan
TWO = Fraction(2)


@dataclass(frozen=True)
class Format:
    """A value's rank is its place in order: 0 for zero, 1 for the least subnormal, and so on up
    to infinity. Negative values have negative ranks."""

    name: str
    exponent_bits: int
    fraction_bits: int
    dtype: type

    @property
    def infinity(self):
        return (2**self.exponent_bits - 1) << self.fraction_bits

    @property
    def normal_min(self):
        return TWO ** (2 - 2 ** (self.exponent_bits - 1))

    @property
    def normal_max(self):
        return self.value(self.infinity - 1)

    @property
    def epsilon(self):
        return TWO**-self.fraction_bits

    def value(self, rank):
        if rank < 0:
            return -self.value(-rank)
        if rank >= self.infinity:
            return INF
        exponent, fraction = divmod(rank, 2**self.fraction_bits)
        if exponent == 0:
            return fraction * self.epsilon * self.normal_min
        return (1 + fraction * self.epsilon) * self.normal_min * TWO ** (exponent - 1)

    def floor(self, number):
        """The rank of the greatest value that is at most `number`."""
        low, high = -self.infinity, self.infinity
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.value(middle) <= number else (low, middle - 1)
        return low

    def ceiling(self, number):
        return -self.floor(-number)

    def ulp(self, number):
        binade = TWO ** (math.frexp(number)[1] - 1)
        return max(binade, self.normal_min) * self.epsilon

    def from_ranks(self, ranks):
        ranks = np.clip(np.asarray(ranks, np.int64), -self.infinity, self.infinity)
        width = 1 + self.exponent_bits + self.fraction_bits
        bits = np.abs(ranks) | (ranks < 0).astype(np.int64) << (width - 1)
        return np.asarray(bits, f"u{width // 8}").view(self.dtype)

    def array(self, values):
        """BF16 is truncated, and kept as its bits."""
        with np.errstate(over="ignore"):
            if self.name != "BF16":
                return np.asarray(values, np.float64).astype(self.dtype)
            single = np.asarray(values, np.float64).astype(np.float32)
        return np.asarray(single.view(np.uint32) >> 16, np.uint16)


FP16 = Format("FP16", 5, 10, np.float16)
BF16 = Format("BF16", 8, 7, np.uint16)
FP32 = Format("FP32", 8, 23, np.float32)
FORMATS = FP16, BF16, FP32


def config(mode, data_type, **more):
    return {"version": "0.1", "tensors": {"t": {"mode": mode, "data_type": data_type, **more}}}


def doubles(values):
    """Fails if a value would be rounded, so that a test asks just what it worked out."""
    assert all(not isinstance(v, Fraction) or Fraction(float(v)) == v for v in values), values
    return np.array(values, np.float64)


def judge(form, mode, refs, imps, bounds=None, **more):
    bound = None if bounds is None else doubles(bounds)
    settings = config(mode, form.name, **more)
    return verify_data(doubles(refs), form.array(doubles(imps)), settings, bound=bound)
