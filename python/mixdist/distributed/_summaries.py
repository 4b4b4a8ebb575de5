"""A table as summaries of its partitions.

A summary is a few of a column's own cells, each with the number of rows that it stands for. So
summaries merge by concatenation, and the ordinary fit reads them as it reads a table.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._schema.verdicts import Candidate
from .._table.cells import Cells, Factorized, Numbers, Times
from .._table.frames import Frame, Header, as_frame
from .._table.joining import concatenate
from .._table.text.measurements import Notation, measure
from .._table.text.shapes import Shapes
from .._typing import Array, Floats

# Distinct values up to which a partition's cells are counted exactly.
_BUCKETS = 2048


class _Request(NamedTuple):
    position: int
    # Whether to keep every distinct value, and how to read text first.
    exact: bool
    notation: Notation | None = None


class _Summary(NamedTuple):
    cells: Cells
    counts: Floats
    # The distinct values that it stands for, which may be more than it shows.
    n_distinct: int
    is_sample: bool


class _Source(NamedTuple):
    """See `verdicts.Source`."""

    frame: Any
    label: Hashable
    parts: list[_Summary]

    def counts(self) -> Floats:
        return np.concatenate([np.empty(0), *(part.counts for part in self.parts)])

    def is_sampled(self) -> bool:
        return any(part.is_sample for part in self.parts)

    def has_distinct(self, least: float) -> bool:
        each = [part.n_distinct for part in self.parts]
        if max(each) >= least or sum(each) < least:
            return max(each) >= least
        return bool(self.frame[self.label].nunique().compute() >= least)

    def ascends(self) -> bool:
        return bool(self.frame[self.label].dropna().is_monotonic_increasing.compute())


class Summaries:
    """Of every column that is not ignored. See `fitting.Summary` for the methods."""

    def __init__(self, frame: Any, kinds: Sequence[str | None]) -> None:
        self._frame, self._partitions = frame, frame.to_delayed()
        self._header = Header(frame.columns.tolist(), labelled=True)
        wanted = [
            _Request(position, exact=kind not in (None, "numeric"))
            for position, kind in enumerate(kinds)
            if kind != "ignore"
        ]
        self.n_rows, self._parts = self._summarized(wanted)

    def _summarized(self, wanted: list[_Request]) -> tuple[int, dict[int, list[_Summary]]]:
        import dask

        shared = dask.delayed((self._header, wanted), traverse=False)
        found = dask.compute(*(dask.delayed(_summarize)(part, shared) for part in self._partitions))
        parts = {
            request.position: [columns[slot] for length, columns in found if length]
            for slot, request in enumerate(wanted)
        }
        return sum(length for length, _ in found), parts

    def as_frame(self) -> Frame:
        def column(position: int) -> Cells:
            return concatenate([part.cells for part in self._parts[position]])

        return Frame(self._header, pd.RangeIndex(self.n_rows), column, rows_are_real=False)

    def source(self, position: int) -> _Source:
        return _Source(self._frame, self._header.labels[position], self._parts.get(position, []))

    def complete(self, columns: Sequence[Candidate]) -> None:
        wanted = {
            column.position: _Request(
                column.position, column.verdict.kind != "numeric", column.notation
            )
            for column in columns
            if self.source(column.position).is_sampled()
            and (column.verdict.kind != "numeric" or column.notation is not None)
        }
        found = self._summarized(list(wanted.values()))[1] if wanted else {}
        for column in columns:
            if column.position in found:
                column.cells = concatenate([part.cells for part in found[column.position]])
                column.counts = np.concatenate([part.counts for part in found[column.position]])
                column.coded = None


def _summarize(
    partition: pd.DataFrame, task: tuple[Header, list[_Request]]
) -> tuple[int, list[_Summary]]:
    header, wanted = task
    frame, summaries = as_frame(partition), []
    if len(frame) == 0:
        return 0, []
    positions = header.locate(frame.header, [request.position for request in wanted], "the frame")
    for position, (_, exact, notation) in zip(positions, wanted, strict=True):
        with frame.naming(position):
            cells = frame.cells(position)
            if notation is not None and isinstance(cells, Factorized):
                cells = cells.used()
                cells, _ = measure(cells.levels, notation).in_place_of(cells)
            summaries.append(
                _of_levels(cells, exact)
                if isinstance(cells, Factorized)
                else _of_values(cells, exact)
            )
    return len(frame), summaries


def _of_levels(cells: Factorized, exact: bool) -> _Summary:
    rows, gaps = cells.rows_by_level(), np.count_nonzero(cells.gaps())
    codes = np.flatnonzero(rows)
    n_distinct, counts = len(codes), rows[codes]
    is_sample = not (exact or cells.categorical) and n_distinct > _BUCKETS
    if is_sample:
        codes, counts = _sample_of_levels(cells.levels, rows)
    if gaps:
        codes, counts = np.append(codes, -1), np.append(counts, gaps)
    shown = replace(cells, codes=codes)
    return _Summary(shown.used() if is_sample else shown, counts, n_distinct, is_sample)


def _sample_of_levels(levels: Sequence[Any], rows: Floats) -> tuple[Array, Floats]:
    """Enough to tell what they are: the commonest, one of each shape, and a random few."""
    shapes = np.unique(Shapes(levels).codes, return_index=True)[1][: _BUCKETS // 4]
    # Of plain whole numbers, these are the least and the greatest.
    order = [(len(text), text) for text in map(str, levels)]
    ends = [order.index(min(order)), order.index(max(order))]
    own = np.unique([*np.argsort(-rows, kind="stable")[: _BUCKETS // 8], *shapes, *ends])
    rest = np.delete(np.arange(len(levels)), own)
    drawn = np.random.default_rng(0).choice(rest, _BUCKETS // 2, replace=False)
    # Whole numbers of rows, so that they add up exactly.
    shares = np.diff(np.rint(np.linspace(0, rows[rest].sum(), len(drawn) + 1)))
    return np.append(own, drawn), np.append(rows[own], shares)


def _of_values(cells: Numbers | Times, exact: bool) -> _Summary:
    gaps = cells.gaps()
    values = np.sort(cells.values[~gaps] if gaps.any() else cells.values)
    changes = np.concatenate([[True], values[1:] != values[:-1], [True]])[: len(values) + 1]
    n_distinct = int(np.count_nonzero(changes)) - 1
    is_sample = not exact and n_distinct > _BUCKETS
    edges = _bucket_edges(len(values)) if is_sample else np.flatnonzero(changes)
    middles = values[(edges[:-1] + edges[1:]) // 2]
    # One missing cell stands for all of them.
    gap = cells.take(np.flatnonzero(gaps)[:1])
    observed = Numbers(middles) if isinstance(cells, Numbers) else replace(cells, values=middles)
    counts = np.append(np.diff(edges), [gaps.sum()] * len(gap)).astype(float)
    return _Summary(concatenate([observed, gap]), counts, n_distinct, is_sample)


def _bucket_edges(count: int) -> Array:
    """Ranks that cut the bulk evenly, and the tails down to single values."""
    tail = np.geomspace(1, count / 2, _BUCKETS // 4).astype(np.int64)
    return np.unique(
        np.concatenate([np.linspace(0, count, _BUCKETS + 1).astype(np.int64), tail, count - tail])
    )
