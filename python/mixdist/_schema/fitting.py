"""Fits a table's columns: their kinds, levels, ranges and statistics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._table.frames import Frame
from .._typing import Floats
from .._utils.messages import listing, warn
from . import overrides
from .columns import Column
from .recognisers import recognise
from .schema import Schema, allocate
from .verdicts import Candidate, fit_column


@dataclass(frozen=True)
class Reading:
    """The arguments of `MixedMetric` that decide a schema."""

    # `categorical`, `ordinal`, `kinds` and `ranges`.
    declared: tuple[Any, Any, Any, Any]
    clip_quantile: float | None
    drop_constant: bool
    n_bins: int
    integer_codes: bool = True
    integers: str = "auto"


def fit_schema(
    frame: Frame, settings: Reading, job: _core.Job, counts: Sequence[Floats] | None = None
) -> tuple[Schema, Floats, list[float]]:
    """The schema with no weights yet, the frame encoded by it, and each column's diversity.

    With `counts`, the frame only summarises a table: each column's cells stand for that many
    rows each, and nothing is encoded.
    """
    header = frame.header
    header.require_distinct()
    frame.require_cells()
    declared = overrides.resolve(header, *settings.declared)
    read = [position for position, override in enumerate(declared) if override.kind != "ignore"]
    cells = allocate(len(read), len(frame) if counts is None else 0)

    columns: list[Column] = []
    observations: list[dict[str, Any]] = []
    for slot, position in enumerate(read):
        override = declared[position]
        count = None if counts is None else counts[position]
        out = cells[slot] if count is None else np.empty(len(count))
        with frame.naming(position):
            label, own = header.labels[position], frame.cells(position)
            candidate = Candidate(label, position, own, count, override, settings.integer_codes)
            column = fit_column(candidate, recognise(candidate), out)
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
        diversity, column = summary["diversity"], columns[slot]
        column.take_summary(summary)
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
    for position, override in enumerate(declared):
        if override.kind == "ignore":
            schema.left_out[position] = "declared"
    return schema, cells if len(kept) == len(read) else cells[kept], diversities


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
