"""How alike two tables are, before and after matching."""

import numpy as np
import pandas as pd

from .._metric.mixed_metric import MixedMetric
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._typing import Integers, TableLike
from .._utils.messages import brief
from .two_tables import GAPS, VALUES, TwoTables

GAP = "(missing)"


def balance(
    left: TableLike, right: TableLike, pairs: pd.DataFrame, *, metric: MixedMetric | None = None
) -> pd.DataFrame:
    """Standardised mean differences between two tables, before and after `match`.

    Each is left minus right, over the root of the two tables' mean variance before matching.
    After matching, each matched left row counts once, and shares that count among its partners.

    Parameters
    ----------
    left, right : table
        With the index labels that `pairs` names. They may have columns that were not matched on.
    pairs : DataFrame
        From `match`.
    metric : MixedMetric, optional
        Decides only the kinds of the columns.

    Returns
    -------
    DataFrame
        Indexed by `column` and `level`. A number, a time or an ordinal has the level "", and a
        column with missing values also has "(missing)". `before` and `after` are the differences;
        within ±0.1 is a usual aim. `left_mean`, `right_mean` and `variance_ratio` (left over right)
        describe the matched rows. A level's mean is its share, and an ordinal's is a position
        from 0.

    Examples
    --------
    >>> cases, controls = {"age": [30.0, 40.0]}, {"age": [30.0, 40.0, 60.0, 70.0]}
    >>> pairs = mixdist.match(cases, controls)
    >>> mixdist.balance(cases, controls, pairs).round(2).values
    array([[-1.08,  0.  , 35.  , 35.  ,  1.  ]])
    """
    if not isinstance(pairs, pd.DataFrame) or not {"left", "right"} <= set(pairs.columns):
        raise ValueError("pairs must be a frame with the columns 'left' and 'right', from match")
    frames = as_frame(left), as_frame(right)
    tables = TwoTables.of(*frames, metric, MixedMetric("equal"))
    schema = tables.schema
    for frame, rows in zip(frames, (tables.left, tables.right), strict=True):
        for slot in range(len(schema.columns)):
            rows.cells[slot] = schema.unclipped(slot, frame, rows.cells)
    paired = _positions(tables.left, pairs, "left"), _positions(tables.right, pairs, "right")
    with tables.metric._running("balance") as job:
        found = tables.differences(*paired, job)
    names, lines = [], found.figures.tolist()
    for slot, code, line in zip(found.slots, found.codes, lines, strict=True):
        column = schema.columns[slot]
        names.append(
            (column.label, "" if code == VALUES else GAP if code == GAPS else column.levels[code])
        )
        if column.kind == "numeric" and code == VALUES:
            line[2:4] = column.decode(np.array(line[2:4])).tolist()
    return pd.DataFrame(
        lines,
        index=pd.MultiIndex.from_tuples(names, names=["column", "level"]),
        columns=["before", "after", "left_mean", "right_mean", "variance_ratio"],
    )


def _positions(rows: Rows, pairs: pd.DataFrame, side: str) -> Integers:
    labels = rows.index.to_flat_index()
    if not labels.is_unique:
        raise ValueError(
            f"the {side} table repeats the index label {brief(labels[labels.duplicated()][0])}, so "
            "pairs cannot name its rows; use reset_index() before matching"
        )
    positions: Integers = labels.get_indexer(pd.Index(pairs[side], tupleize_cols=False))
    if (positions < 0).any():
        absent = pairs[side].tolist()[positions.argmin()]
        raise ValueError(f"pairs names the row {brief(absent)}, which the {side} table lacks")
    return positions
