"""Tensors that stay on a device."""

from typing import Any

import numpy as np

from . import _runtime
from ._devices import Device
from ._errors import error
from ._tensors import Array


class Tensor(_runtime.Tensor):
    """Integers on a device, with bounds that are known to hold. It never changes, and feeds any
    model of that device with no trip through the host."""

    ndim = 3

    def __init__(self, device: Device) -> None:
        super().__init__(device.handle)
        self._device = device  # While it is open, load() gives later models the same one.

    @property
    def device(self) -> str:
        return self._device.name

    @property
    def shape(self) -> tuple[int, int, int]:
        return self._describe()[:3]

    @property
    def lo(self) -> int:
        return self._describe()[3]

    @property
    def hi(self) -> int:
        return self._describe()[4]

    def numpy(self) -> Array:
        """A copy on the host, in the narrowest type that holds the bounds."""
        return self._read()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise error("usage", "a tensor on a device cannot be viewed without a copy")
        return np.asarray(self._read(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a tensor on a device cannot be pickled; pickle its numpy()")

    def __repr__(self) -> str:
        return f"<waiops.Tensor {self.shape} in [{self.lo}, {self.hi}] on {self.device}>"
