"""Allocation that is refused before it can fail."""

from typing import Any

import numpy as np

from .. import _core
from .._typing import Array


def empty(shape: tuple[int, int], dtype: Any, what: str, remedy: str) -> Array:
    _core.ensure_memory(float(shape[0]) * shape[1] * np.dtype(dtype).itemsize, what, remedy)
    return np.empty(shape, dtype=dtype)
