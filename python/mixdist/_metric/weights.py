"""Gives a schema's columns their weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .. import _core
from .._schema import overrides
from .._schema.schema import Schema
from .._typing import Floats
from .settings import Settings


def weighted(
    schema: Schema,
    diversities: list[float],
    settings: Settings,
    sample: Callable[[], Floats],
    job: _core.Job,
) -> Schema:
    """`sample` gives encoded rows, and is called only if the scheme needs them."""
    scheme, factors = settings.scheme, None
    if scheme == "given":
        given = overrides.given_weights(schema.header, settings.weights)
        factors = [given[column.position] for column in schema.columns]
    elif scheme == "informative":
        scheme, factors = "balanced", _core.association(sample(), schema.kinds, job)
    statistics = [(c.kind, c.expected, d) for c, d in zip(schema.columns, diversities)]
    weights = _core.weigh(scheme, statistics, settings.min_diversity, factors)
    columns = [replace(column, weight=weight) for column, weight in zip(schema.columns, weights)]
    return replace(schema, columns=columns)
