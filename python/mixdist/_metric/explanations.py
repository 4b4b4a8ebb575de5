"""Frames that explain a metric or a pair of rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._schema.schema import Rows
from .._table.frames import as_frame
from .._utils import arguments
from .fitted import FittedMetric


def column_report(fitted: FittedMetric) -> pd.DataFrame:
    columns = fitted.schema.columns
    parts = np.array([column.weight * column.expected for column in columns])
    # Balanced shares differ by rounding alone; evened out, they keep the table's order.
    shares = (parts / (parts.sum() or 1.0)).round(14)
    report = pd.DataFrame(
        {
            "kind": fitted.schema.kinds,
            "n_levels": [
                np.nan if column.kind == "numeric" else float(len(column.levels))
                for column in columns
            ],
            "expected_dissimilarity": [column.expected for column in columns],
            "weight": [column.weight for column in columns],
            "share": shares,
        },
        index=fitted.schema.labels,
    )
    return report.iloc[np.argsort(-shares, kind="stable")]


def explain(fitted: FittedMetric, X: Any, i: int, j: int) -> pd.Series[float]:
    table = fitted.own_rows() if X is None else as_frame(X)
    n = len(table)
    pair = np.array(
        [arguments.whole(name, row, -n, n - 1) % n for name, row in (("i", i), ("j", j))]
    )
    cells = fitted.encode(table.take(pair)).cells
    parts = fitted.core.parts(cells[:, :1].copy(), cells[:, 1:].copy())[:, 0]
    if pair[0] == pair[1]:
        parts[:] = 0.0
    return pd.Series(parts, index=fitted.schema.labels, name="distance").sort_values(
        ascending=False, kind="stable"
    )


def explain_pairs(fitted: FittedMetric, a: Rows, b: Rows) -> pd.DataFrame:
    if len(a) == 1 and len(b) != 1:
        a = replace(a, cells=a.cells.repeat(len(b), axis=1), index=b.index)
    elif len(b) == 1 and len(a) != 1:
        b = replace(b, cells=b.cells.repeat(len(a), axis=1), index=a.index)
    parts = fitted.core.parts(a.cells, b.cells)
    if a is b:
        parts[:] = 0.0
    return pd.DataFrame(parts.T, index=a.index, columns=fitted.schema.labels, copy=False)
