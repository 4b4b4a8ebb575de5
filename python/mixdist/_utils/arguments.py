"""Checks of arguments. Each error names the argument and the value that it had."""

from __future__ import annotations

import contextlib
import copy
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAliasType, get_args

import numpy as np
import pandas as pd

from .. import _core
from .._typing import Array, Floats, Integers
from .messages import brief, listing


def whole(name: str, value: Any, least: int = 1, most: int = _core.MAX_ROWS) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ValueError(
            f"{name} must be a whole number from {least} to {most}, got {name}={brief(value)}"
        )
    return int(value)


def number(name: str, value: Any, least: float = 0.0, most: float = 1e100) -> float:
    given: Any = value.item() if isinstance(value, np.generic) else value
    if isinstance(given, bool) or not isinstance(value, Real) or not least <= given <= most:
        span = f"{least:g} or more" if most >= 1e100 else f"from {least:g} to {most:g}"
        raise ValueError(f"{name} must be a number, {span}, got {name}={brief(value)}")
    return float(value)


def radius(value: Any) -> float:
    return number("radius", value, most=math.inf)


def one_of(name: str, value: Any, choices: Sequence[str] | TypeAliasType) -> str:
    """`choices` may be the alias of a `Literal`."""
    choices = get_args(choices.__value__) if isinstance(choices, TypeAliasType) else choices
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {listing(choices)}, got {name}={brief(value)}")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise ValueError(f"{name} must be True or False, got {name}={brief(value)}")
    return bool(value)


def listed(name: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence, got {name}={brief(values)}")
    return list(values)


def float_type(dtype: Any) -> np.dtype[Any]:
    with contextlib.suppress(TypeError, ValueError):
        result: np.dtype[Any] = np.dtype(dtype)
        if result in (np.float32, np.float64):
            return result
    raise ValueError(f"dtype must be float32 or float64, got dtype={brief(dtype)}")


def seed(random_state: Any) -> int:
    """A seed for the core. A generator is advanced, as scikit-learn would."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**62, dtype=np.int64))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**62))
    return whole("random_state", random_state, 0, 2**64 - 1)


def fixed_seed(random_state: Any) -> int:
    """The same seed on every call: None is 0, and a generator is not advanced."""
    return seed(0 if random_state is None else copy.deepcopy(random_state))


def row_weights(weights: Any, n_rows: int, name: str = "sample_weight") -> Floats | None:
    if weights is None:
        return None
    try:
        values = np.array(np.asarray(weights), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} must have one value for each of {n_rows} rows, got the shape {values.shape}"
        )
    unusable = np.flatnonzero(~((values >= 0) & (values <= 1e100)))
    if len(unusable):
        row = unusable[0]
        raise ValueError(f"{name} must be from 0 to 1e100, got {values[row]} in row {row}")
    if not values.any():
        raise ValueError(f"{name} is 0 for every row; at least one weight must be above zero")
    return values


def unit_free(weights: Floats | None) -> tuple[Floats | None, float]:
    """The weights as multiples of the least, or None if all are equal, and that least weight.

    Their last digits are dropped, so that weights in any unit give the very same numbers.
    """
    if weights is None:
        return None, 1.0
    unit = float(max(weights.min(where=weights > 0, initial=np.inf), weights.max() * 2.0**-200))
    fractions, exponents = np.frexp(weights / unit)
    multiples = np.ldexp(np.rint(fractions * 2.0**40), exponents - 40)
    return None if (multiples == 1).all() else multiples, unit


def targets(y: Any, n_rows: int) -> Array:
    """One value, or one row of values, per row of the table."""
    values = np.asarray(y)
    if values.ndim not in (1, 2) or len(values) != n_rows or 0 in values.shape[1:]:
        raise ValueError(
            f"y must have a value for each of {n_rows} rows, got the shape {values.shape}"
        )
    return values


def complete_targets(y: Any, n_rows: int, owner: str) -> Array:
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None")
    values = targets(y, n_rows)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported in y")
    # NumPy turns a NaN in a list of text into the text "nan".
    gaps = pd.isna(np.array(y, dtype=object) if isinstance(y, (list, tuple)) else values)
    if gaps.any():
        raise ValueError(
            f"Input y contains NaN or another missing value, first at position "
            f"{np.argwhere(gaps)[0, 0]}; leave out the rows that have no target"
        )
    return values


def cluster_labels(labels: Any, n_rows: int) -> tuple[Integers, pd.Index[Any]]:
    """Codes from 0, with -1 for the label -1 or a missing one, and the labels in their order."""
    if getattr(labels, "ndim", 1) != 1 or not hasattr(labels, "__len__") or isinstance(labels, str):
        raise ValueError("labels must be a flat sequence with one label per row")
    if len(labels) != n_rows:
        raise ValueError(f"labels has {len(labels)} values, but the table has {n_rows} rows")
    codes, found = pd.factorize(pd.Series(labels), sort=False)
    order = np.flatnonzero([label != -1 for label in found])
    with contextlib.suppress(TypeError):
        order = order[found.take(order).argsort()]
    renumbered = np.full(len(found) + 1, -1, dtype=np.int64)
    renumbered[order] = np.arange(len(order))
    return renumbered[codes], found.take(order).rename("cluster")
