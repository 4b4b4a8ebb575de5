"""Names for the types that recur."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Mask = NDArray[np.bool_]

# Any container that docs/tables.md lists. Most of their libraries are optional.
type TableLike = Any
type Path = str | os.PathLike[str]
type Seed = int | np.random.Generator | np.random.RandomState | None
type Progress = Literal["auto"] | bool
type Container = Literal["default", "pandas", "polars"]
type KindName = Literal["numeric", "nominal", "ordinal", "asymmetric", "set", "ignore"]
type Scheme = Literal["balanced", "equal", "type_balanced", "informative", "supervised"]
type IntegerRule = Literal["auto", "nominal", "numeric"]
type MissingRule = Literal["skip", "expected", "match"]
type ProjectionName = Literal["auto", "random", "principal"]
type GraphMode = Literal["distance", "connectivity"]
