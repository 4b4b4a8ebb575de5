"""How a new table differs from the fitted one."""

import numpy as np
import pandas as pd

from .. import _core
from .._schema.columns import Column
from .._schema.schema import Rows, Schema
from .._table.frames import Frame
from .._typing import Floats, Mask
from .._utils.messages import listing, warn

_SHARES = ["unseen", "out_of_range", "gaps"]
_LEAST_BATCH = 50
# A large batch is counted only in columns where a quarter of these rows look strange. Steps of the
# golden ratio spread them evenly, and fall in with no period of the table.
_PROBES = np.sort(np.arange(256) * (5**0.5 - 1) / 2 % 1)


def drift_report(schema: Schema, frame: Frame, job: _core.Job) -> pd.DataFrame:
    rows = schema.encode(frame, owner="MixedMetric")
    if not len(rows):
        raise ValueError("the table has no rows to compare with the fitted ones")
    counts = []
    for slot, column in enumerate(schema.columns):
        cells = schema.unclipped(slot, frame, rows.cells)
        masks = _unseen(column, cells), _out_of_range(column, cells), np.isnan(cells)
        counts.append([*map(np.count_nonzero, masks)])
    report = pd.DataFrame(np.divide(counts, len(rows)), schema.labels, _SHARES)
    report["separation"] = _core.drift(rows.cells, [*map(_sketch, schema.columns)], job)
    # A column that has gone empty has no separation, and must not sink to the bottom.
    return report.sort_values("separation", ascending=False, kind="stable", na_position="first")


def _sketch(column: Column) -> tuple[str, Floats, Floats]:
    values, counts = np.ascontiguousarray(column.sketch)
    # A clusterer winsorises a column after its sketch was taken.
    return (
        column.kind,
        values.clip(column.low, column.high) if column.winsorised else values,
        counts,
    )


def warn_of_drift(schema: Schema, frame: Frame, rows: Rows) -> None:
    """Names the columns in which most of a batch is unseen or out of range."""
    if len(rows) < _LEAST_BATCH:
        return
    drifted = []
    for slot in _suspects(schema, rows):
        column = schema.columns[slot]
        cells = schema.unclipped(slot, frame, rows.cells)
        strange = _unseen(column, cells) | _out_of_range(column, cells)
        if 2 * np.count_nonzero(strange) > len(rows):
            drifted.append(column.label)
    if drifted:
        warn(
            f"in column {listing(drifted)}, over half of these rows have a level that was not seen "
            "at fit or a value outside the fitted range. Check for a change of units or spelling; "
            "metric_.drift(X) gives the shares"
        )


def _suspects(schema: Schema, rows: Rows) -> list[int]:
    probes = rows.cells
    if len(rows) > len(_PROBES):
        probes = probes[:, (_PROBES * len(rows)).astype(np.intp)]
    return [
        slot
        for slot, (column, cells) in enumerate(zip(schema.columns, probes, strict=True))
        if column.weight > 0 and 4 * np.count_nonzero(_maybe_strange(column, cells)) > len(cells)
    ]


def _maybe_strange(column: Column, cells: Floats) -> Mask:
    if column.winsorised:
        return (cells <= column.low) | (cells >= column.high)
    return _unseen(column, cells) | _out_of_range(column, cells)


def _unseen(column: Column, cells: Floats) -> Mask:
    if column.kind == "numeric":
        return np.zeros(len(cells), dtype=bool)
    # A new number among an ordinal's levels is placed between two of them.
    return cells > np.floor(cells) if column.ordered else cells >= len(column.levels)


def _out_of_range(column: Column, cells: Floats) -> Mask:
    if not column.ordered:
        return np.zeros(len(cells), dtype=bool)
    return (cells < column.low) | (cells > column.high)
