"""Gives a schema's columns their weights."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._schema import overrides
from .._schema.schema import Schema
from .._typing import Floats
from .._utils import arguments
from .settings import Settings


def weighted(
    schema: Schema,
    diversities: list[float],
    settings: Settings,
    sample: Callable[[], tuple[Floats, Any]],
    job: _core.Job,
) -> Schema:
    """`sample` gives encoded rows and their `y`, and is called only if the scheme needs them."""
    factors = None
    if settings.scheme == "given":
        given = overrides.given_weights(schema.header, settings.weights)
        factors = [given[column.position] for column in schema.columns]
    elif settings.scheme == "informative":
        factors = _core.association(sample()[0], schema.kinds, job)
    elif settings.scheme == "supervised":
        factors = _relevance(schema, *sample(), job)
    statistics = [(c.kind, c.expected, d) for c, d in zip(schema.columns, diversities, strict=True)]
    scheme = "balanced" if settings.is_balanced else settings.scheme
    weights = _core.weigh(scheme, statistics, settings.min_diversity, factors)
    if settings.emphasis is not None:
        weights = _rescaled(schema, np.multiply(weights, _emphasis(schema, settings.emphasis)))
    return _with_weights(schema, weights)


def with_shares_of(model: Schema, schema: Schema) -> Schema:
    """Weighted so that each column has the expected share that it has in `model`."""
    weights = [
        old.weight * (old.expected / new.expected if new.expected > 0 else 1.0)
        for old, new in zip(model.columns, schema.columns, strict=True)
    ]
    return _with_weights(schema, _rescaled(schema, weights))


def _rescaled(schema: Schema, weights: Any) -> list[float]:
    """So that they sum to the number of columns."""
    return _core.weigh("given", [(kind, 0.0, 0.0) for kind in schema.kinds], 0.0, list(weights))


def _with_weights(schema: Schema, weights: list[float]) -> Schema:
    columns = [
        replace(column, weight=weight)
        for column, weight in zip(schema.columns, weights, strict=True)
    ]
    return replace(schema, columns=columns)


def _emphasis(schema: Schema, emphasis: Any) -> list[float]:
    given = overrides.by_position(schema.header, emphasis, "emphasis")
    factors = {
        position: arguments.number(f"emphasis[{schema.header.labels[position]!r}]", factor)
        for position, factor in given.items()
    }
    return [factors.get(column.position, 1.0) for column in schema.columns]


def _relevance(schema: Schema, cells: Floats, y: Any, job: _core.Job) -> list[float] | None:
    """With several targets, the greatest V. None if no column has any, which leaves the balance."""
    if y is None:
        raise ValueError("weights='supervised' requires y to be passed, but the target y is None")
    found = [
        _core.relevance(cells, schema.kinds, target, kind, job)
        for target, kind in _targets(y, cells.shape[1])
    ]
    factors: list[float] = np.max(found, axis=0).tolist()
    return factors if any(factors) else None


def _targets(y: Any, n_rows: int) -> Iterator[tuple[Floats, str]]:
    for _, target in pd.DataFrame(arguments.targets(y, n_rows)).infer_objects().items():
        measured = target.dtype.kind in "fiumM"
        codes, levels = pd.factorize(target, sort=measured)
        # Whole numbers with many rows each may be classes, whose order means nothing.
        classes = not measured or (target.dtype.kind in "iu" and len(levels) ** 2 <= n_rows)
        yield np.where(codes < 0, np.nan, codes), "nominal" if classes else "ordinal"
