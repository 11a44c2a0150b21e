"""JSON of documents that may hold NumPy's values."""

from collections.abc import Mapping

import numpy as np


def plain(value: object) -> object:
    """For the `default` of json.dumps()."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
