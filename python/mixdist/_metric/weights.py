"""Gives a schema's columns their weights."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._schema import overrides
from .._schema.columns import OptionColumn
from .._schema.schema import Schema
from .._typing import Floats
from .._utils import arguments
from .settings import Settings


def weighted(
    schema: Schema,
    diversities: list[float],
    settings: Settings,
    sample: Callable[[], Floats],
    job: _core.Job,
) -> Schema:
    """`sample` gives encoded rows, if the scheme needs them. Supervised weights start balanced."""
    factors = None
    if settings.scheme == "given":
        factors = _given(schema, settings.weights)
    elif settings.scheme == "informative":
        factors = _core.association(sample(), schema.kinds, job)
    statistics = [(c.kind, c.expected, d) for c, d in zip(schema.columns, diversities, strict=True)]
    scheme = "balanced" if settings.is_balanced else settings.scheme
    weights = _core.weigh(scheme, statistics, settings.min_diversity, factors)
    if settings.emphasis is not None or len(schema.slots) < len(schema.columns):
        # The options of a set have one column's weight together.
        sizes = [len(schema.slots[column.position]) for column in schema.columns]
        stressed = np.multiply(weights, emphasis_of(schema, settings.emphasis))
        return with_weights(schema, stressed / sizes)
    return _with_weights(schema, weights)


def _given(schema: Schema, weights: Any) -> list[float]:
    """A mapping may also name the options of a set, as `weights_` does."""
    options: dict[Any, float] = {}
    if isinstance(weights, (Mapping, pd.Series)):
        weights = dict(weights.items())
        for column in schema.columns:
            if isinstance(column, OptionColumn) and column.label in weights:
                own = arguments.number(f"weights[{column.label!r}]", weights.pop(column.label))
                options[column.label] = own * len(schema.slots[column.position])
    given = overrides.given_weights(schema.header, weights)
    return [options.get(column.label, given[column.position]) for column in schema.columns]


def with_shares_of(model: Schema, schema: Schema) -> Schema:
    """Weighted so that each column has the expected share that it has in `model`."""
    weights = [
        old.weight * (old.expected / new.expected if new.expected > 0 else 1.0)
        for old, new in zip(model.columns, schema.columns, strict=True)
    ]
    return with_weights(schema, weights)


def with_weights(schema: Schema, weights: Any) -> Schema:
    """Scaled so that they sum to the number of columns."""
    kinds = [(kind, 0.0, 0.0) for kind in schema.kinds]
    return _with_weights(schema, _core.weigh("given", kinds, 0.0, list(weights)))


def _with_weights(schema: Schema, weights: list[float]) -> Schema:
    columns = [
        replace(column, weight=weight)
        for column, weight in zip(schema.columns, weights, strict=True)
    ]
    return replace(schema, columns=columns)


def emphasis_of(schema: Schema, emphasis: Any) -> list[float]:
    given = overrides.by_position(schema.header, emphasis, "emphasis")
    factors = {
        position: arguments.number(f"emphasis[{schema.header.labels[position]!r}]", factor)
        for position, factor in given.items()
    }
    return [factors.get(column.position, 1.0) for column in schema.columns]
