"""Fits a metric's columns and weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._schema import overrides
from .._schema.column_fit import fit_column
from .._schema.columns import Column
from .._schema.schema import Schema, allocate
from .._table.frames import Frame
from .._typing import Array, Floats
from .._utils import arguments
from .._utils.messages import listing, warn

SCHEMES = ("balanced", "equal", "type_balanced", "informative")


@dataclass(frozen=True)
class Settings:
    """The arguments of `MixedMetric` that decide the fit, checked."""

    weights: Any
    declared: tuple[Any, Any, Any, Any]
    clip_quantile: float | None
    missing: str
    min_filled: float
    min_diversity: float
    drop_constant: bool
    n_bins: int
    integer_codes: bool = True

    @classmethod
    def of(cls, params: dict[str, Any]) -> Settings:
        weights = params["weights"]
        robust = (
            arguments.one_of("numeric_range", params["numeric_range"], ("minmax", "robust"))
            == "robust"
        )
        clip_quantile = arguments.number("clip_quantile", params["clip_quantile"], 0, 0.4999)
        return cls(
            weights=arguments.one_of("weights", weights, SCHEMES)
            if isinstance(weights, str)
            else weights,
            declared=(params["categorical"], params["ordinal"], params["kinds"], params["ranges"]),
            clip_quantile=clip_quantile if robust else None,
            missing=arguments.one_of("missing", params["missing"], ("skip", "expected")),
            min_filled=arguments.number("min_filled", params["min_filled"], 0, 1),
            min_diversity=arguments.number("min_diversity", params["min_diversity"], 0, 1),
            drop_constant=arguments.flag("drop_constant", params["drop_constant"]),
            n_bins=arguments.whole("n_bins", params["n_bins"], 1, _core.MAX_BINS),
        )

    @property
    def informative(self) -> bool:
        return isinstance(self.weights, str) and self.weights == "informative"


def fit_schema(
    frame: Frame,
    settings: Settings,
    job: _core.Job,
    counts: Sequence[Floats] | None = None,
    sample: Callable[[Schema], Floats] | None = None,
) -> tuple[Schema, Floats]:
    """The schema, and the frame encoded by it.

    With `counts`, the frame only summarises a table: each column's cells stand for that many
    rows each, nothing is encoded, and `sample` gives encoded rows where weights need them.
    """
    header = frame.header
    header.require_distinct()
    frame.require_cells()
    declared = overrides.resolve(header, *settings.declared)
    given = (
        None
        if isinstance(settings.weights, str)
        else overrides.given_weights(header, settings.weights)
    )
    read = [position for position, override in enumerate(declared) if override.kind != "ignore"]
    cells = allocate(len(read), len(frame) if counts is None else 0)

    columns: list[Column] = []
    observations: list[dict[str, Any]] = []
    for slot, position in enumerate(read):
        override = declared[position]
        count = None if counts is None else counts[position]
        out = cells[slot] if count is None else np.empty(len(count))
        with frame.naming(position):
            column = fit_column(
                header.labels[position],
                position,
                frame.cells(position),
                count,
                override,
                settings.integer_codes,
                out,
            )
        columns.append(column)
        observations.append(
            {
                "cells": out,
                "counts": count,
                "kind": column.kind,
                "clip_quantile": settings.clip_quantile,
                "span": (column.low, column.high) if override.span else None,
                "unit": column.unit,
            }
        )

    kept, diversities = [], []
    for slot, summary in enumerate(_core.summarize(observations, settings.n_bins, job)):
        has_range = declared[read[slot]].span is not None
        diversity = summary.pop("diversity")
        column = columns[slot] = replace(columns[slot], **summary)
        if column.winsorised:
            np.clip(
                observations[slot]["cells"],
                column.low,
                column.high,
                out=observations[slot]["cells"],
            )
        if diversity > 0 or has_range or not settings.drop_constant:
            kept.append(slot)
            diversities.append(diversity)
    schema = _without_constants(frame, columns, kept)
    cells = cells if len(kept) == len(read) else cells[kept]

    factors = None if given is None else [given[column.position] for column in schema.columns]
    if settings.informative:
        factors = _core.association(cells if sample is None else sample(schema), schema.kinds, job)
    scheme = (
        "given" if given is not None else "balanced" if settings.informative else settings.weights
    )
    statistics = [
        (c.kind, c.expected, diversity) for c, diversity in zip(schema.columns, diversities)
    ]
    for column, weight in zip(
        schema.columns, _core.weigh(scheme, statistics, settings.min_diversity, factors)
    ):
        column.weight = weight
    return schema, cells


def _without_constants(frame: Frame, columns: list[Column], kept: list[int]) -> Schema:
    staying = set(kept)
    dropped = [column for slot, column in enumerate(columns) if slot not in staying]
    if not kept:
        raise ValueError(
            f"no column is left to compare: in these {len(frame)} sample(s) each is constant, "
            "empty or ignored. drop_constant=False keeps constant columns"
        )
    if dropped:
        warn(
            "dropped the constant or empty column "
            f"{listing((column.label for column in dropped), 20)}; drop_constant=False keeps such "
            "columns"
        )
    return Schema(frame.header, [columns[slot] for slot in kept], dropped)


def median_of_counts(histogram: Array) -> float:
    """The median of numbers of which `histogram[i]` equal i."""
    ends = np.cumsum(histogram)
    return float(np.searchsorted(ends, [(ends[-1] - 1) // 2, ends[-1] // 2], side="right").mean())
