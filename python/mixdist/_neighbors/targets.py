"""The `y` of the classifier and the regressor. Errors use the words that scikit-learn's do."""

from typing import Any

import numpy as np
import pandas as pd

from .._typing import Array, Floats, Integers
from .._utils import arguments
from .._utils.messages import brief


def classes_of(y: Array) -> tuple[list[Array], Integers]:
    """Each output's sorted classes, and codes of shape (outputs, rows) that run on through them."""
    classes: list[Array] = []
    codes = np.empty(y.shape[::-1], np.int64)
    for output, target in enumerate(y.T):
        first_seen, found = pd.factorize(target, size_hint=16)
        if any(isinstance(c, (float, np.floating)) and not float(c).is_integer() for c in found):
            raise ValueError(
                "Unknown label type: y is continuous, not a set of classes; use KNeighborsRegressor"
            )
        try:
            own, renumbered = np.unique(found.astype(y.dtype), return_inverse=True)
        except TypeError:
            raise ValueError(
                f"Unknown label type: y mixes types, in {brief(list(found))}"
            ) from None
        codes[output] = renumbered[first_seen] + sum(map(len, classes))
        classes.append(own)
    return classes, codes


def numbers_of(y: Array) -> Floats:
    if y.dtype.kind in "mM":
        raise ValueError("y holds times; give numbers, such as days since a date")
    try:
        values = y.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers: {error}") from None
    if not (np.abs(values) <= 1e150).all():
        raise ValueError("Input y contains infinity, NaN or a value beyond 1e150")
    return values


def side_by_side(predicted: Array, y: Any) -> tuple[Array, Array]:
    """Both in the shape (rows, outputs)."""
    if not len(predicted):
        raise ValueError("a score needs at least one row")
    truth = arguments.complete_targets(y, len(predicted), "score")
    if truth.size != predicted.size:
        raise ValueError(f"y has the shape {truth.shape}, but predictions have {predicted.shape}")
    return predicted.reshape(len(truth), -1), truth.reshape(len(truth), -1)
