"""Fits a table's columns: their kinds, levels, ranges and statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from .. import _core
from .._table.cells import Numbers
from .._table.frames import Frame
from .._typing import Floats
from . import layout, overrides
from .columns import Column
from .doubts import Doubts, one_hot_groups, stand_in
from .recognisers import recognise, share_scales
from .recognisers.identifiers import index_positions
from .schema import Schema, allocate
from .verdicts import Candidate, Source, count_gaps, fit_column

_NO_CELLS = Numbers(np.empty(0))
_ONE_HOT = (
    "The columns {} look like one variable in one-hot form, which then counts once for each; "
    "pandas.from_dummies joins them."
)


@dataclass(frozen=True)
class Reading:
    """The arguments of `MixedMetric` that decide a schema."""

    # `categorical`, `ordinal`, `kinds` and `ranges`.
    declared: tuple[Any, Any, Any, Any]
    clip_quantile: float | None
    drop_constant: bool
    n_bins: int
    integers: str = "auto"
    # `weights` and `emphasis`. A column that they give a value is not left out.
    needed: tuple[Any, ...] = ()
    # Identifiers, integers and text levels are taken as they are, as in the `gower` package.
    literal: bool = False


class Summary(Protocol):
    """Goes with a frame whose cells only summarise a table."""

    def source(self, position: int) -> Source: ...

    def complete(self, columns: Sequence[Candidate]) -> None:
        """Gives recognised columns the cells that a fit needs, where a sample served so far."""


def fit_schema(
    frame: Frame, settings: Reading, job: _core.Job, summary: Summary | None = None
) -> tuple[Schema, Floats, list[float]]:
    """The schema with no weights yet, the frame encoded by it, and each column's diversity.

    With a `summary`, nothing is encoded.
    """
    frame.header.require_distinct()
    frame.require_cells()
    candidates = _recognised(frame, settings, summary)
    read = [candidate for candidate in candidates if candidate.verdict.kind != "ignore"]
    if summary is not None:
        summary.complete(read)
    read = [part for candidate in read for part in candidate.split()]
    table = allocate(len(read), len(frame) if summary is None else 0)
    cells = [
        own if c.counts is None else np.empty(len(c.counts))
        for c, own in zip(read, table, strict=True)
    ]
    columns, diversities = _fit_columns(frame, read, cells, settings, job)

    left_out = [candidate for candidate in candidates if candidate.verdict.kind == "ignore"]
    spare = [candidate for candidate in left_out if not candidate.declared.kind]
    if spare and not any(diversities):
        last = max(spare, key=lambda candidate: (not candidate.is_saved_index, candidate.position))
        again = replace(settings, needed=(*settings.needed, {last.label: 1}))
        return fit_schema(frame, again, job, summary)

    stays = [
        diversity > 0
        or bool(candidate.declared.span or candidate.options)
        or not settings.drop_constant
        for candidate, diversity in zip(read, diversities, strict=True)
    ]
    if not any(stays):
        raise ValueError(
            f"no column is left to compare: in these {len(frame)} sample(s) each is constant, "
            "empty or ignored. drop_constant=False keeps constant columns"
        )
    kept = [slot for slot, staying in enumerate(stays) if staying]
    schema = Schema(
        frame.header,
        [columns[slot] for slot in kept],
        [column for column, staying in zip(columns, stays, strict=True) if not staying],
        {candidate.position: candidate.verdict.reason for candidate in left_out},
    )
    judged = [] if settings.literal else [slot for slot in kept if not read[slot].declared.kind]
    doubts = _doubts(frame, [(read[slot], columns[slot], cells[slot]) for slot in judged])
    for candidate in read:
        doubts.add(candidate.loss, candidate.label)
    doubts.announce(schema)
    return schema, table if all(stays) else table[kept], [diversities[slot] for slot in kept]


def _recognised(frame: Frame, settings: Reading, summary: Summary | None) -> list[Candidate]:
    labels = frame.header.labels
    declared = overrides.resolve(frame.header, *settings.declared)
    indexes = set() if settings.literal else index_positions(labels)
    indexes.update(frame.header.positions.get(label, -1) for label in frame.saved_index)
    needed = set().union(*(overrides.named_in(frame.header, own) for own in settings.needed))
    first = min(set(range(len(labels) + 1)) - indexes)

    def counts(position: int) -> Floats | None:
        return summary.source(position).counts() if summary else None

    def gaps_everywhere(least: float) -> bool:
        return all(
            count_gaps(frame.cells(position), counts(position)) >= least
            for position, override in enumerate(declared)
            if override.kind != "ignore" and position not in indexes
        )

    if not settings.literal:
        layout.check_index(frame)
    candidates = []
    for position, (label, override) in enumerate(zip(labels, declared, strict=True)):
        is_spare_index = position in indexes and position not in needed and not override.kind
        unread = is_spare_index or override.kind == "ignore"
        unmerged = override.kind in (None, "numeric") and not settings.literal
        with frame.naming(position):
            candidate = Candidate(
                label,
                position,
                _NO_CELLS if unread else frame.cells(position, unmerged),
                override,
                settings.integers,
                settings.literal,
                needed=position in needed,
                is_saved_index=position in indexes,
                is_first=position == first,
                gaps_everywhere=gaps_everywhere,
                counts=counts(position),
                source=summary.source(position) if summary else None,
            )
            recognise(candidate)
        if candidate.verdict.kind == "ignore":
            candidate.cells = _NO_CELLS
        candidates.append(candidate)
    share_scales(candidates)
    if not settings.literal:
        layout.check_header(frame, candidates)
        layout.check_first_row(frame, candidates)
    return candidates


def _fit_columns(
    frame: Frame, read: list[Candidate], cells: list[Floats], settings: Reading, job: _core.Job
) -> tuple[list[Column], list[float]]:
    """Encodes each candidate into its `cells`."""
    columns = []
    for candidate, out in zip(read, cells, strict=True):
        with frame.naming(candidate.position):
            columns.append(fit_column(candidate, out))
        # So that the table is never held in both forms.
        candidate.cells, candidate.coded = _NO_CELLS, None
    observations = [
        {
            "cells": own,
            "counts": candidate.counts,
            "kind": column.kind,
            "clip_quantile": settings.clip_quantile,
            "span": (column.low, column.high) if candidate.declared.span else None,
            "unit": column.unit,
        }
        for candidate, column, own in zip(read, columns, cells, strict=True)
    ]
    summaries = _core.summarize(observations, settings.n_bins, job)
    for column, own, found in zip(columns, cells, summaries, strict=True):
        column.take_summary(found)
        if column.winsorised:
            np.clip(own, column.low, column.high, out=own)
    return columns, [found["diversity"] for found in summaries]


def _doubts(frame: Frame, judged: list[tuple[Candidate, Column, Floats]]) -> Doubts:
    doubts = Doubts()
    for candidate, column, cells in judged:
        doubts.add(candidate.verdict.doubt, column.label)
        doubts.add(stand_in(column, cells, candidate.counts), column.label)
        if frame.rows_are_real:
            doubts.add(layout.total_row(frame, column, cells), column.label)
    if frame.rows_are_real:
        for labels in one_hot_groups([(column, cells) for _, column, cells in judged]):
            doubts.add_group(_ONE_HOT, labels)
    return doubts
