"""Names for the types that recur."""

import os
from typing import Any, Literal, Union

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Any container that docs/tables.md lists. Most of their libraries are optional.
TableLike = Any
Path = Union[str, "os.PathLike[str]"]
Seed = Union[int, np.random.Generator, np.random.RandomState, None]
Progress = Union[Literal["auto"], bool]
Container = Literal["default", "pandas", "polars"]
KindName = Literal["numeric", "nominal", "ordinal", "asymmetric", "ignore"]
Scheme = Literal["balanced", "equal", "type_balanced", "informative", "supervised"]
IntegerRule = Literal["auto", "nominal", "numeric"]
MissingRule = Literal["skip", "expected", "match"]
ProjectionName = Literal["auto", "random", "principal"]
GraphMode = Literal["distance", "connectivity"]
