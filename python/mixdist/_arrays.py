"""Names for the array types, and allocation that is refused before it can fail."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def empty(shape: tuple[int, int], dtype: Any, what: str, remedy: str) -> Array:
    _core.ensure_memory(float(shape[0]) * shape[1] * np.dtype(dtype).itemsize, what, remedy)
    return np.empty(shape, dtype=dtype)
