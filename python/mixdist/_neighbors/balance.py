"""How alike two tables are, before and after matching."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._metric.mixed_metric import MixedMetric
from .._schema.columns import Column
from .._schema.schema import Rows
from .._typing import Floats, Integers, TableLike
from .._utils.messages import brief
from .matching import encoded_together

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
        `before` and `after`, indexed by `column` and `level`. A number, a time or an ordinal has
        the level "", and a column with gaps also has "(missing)". Within ±0.1 is a usual aim.

    Examples
    --------
    >>> cases, controls = {"age": [30.0, 40.0]}, {"age": [30.0, 40.0, 60.0, 70.0]}
    >>> pairs = mixdist.match(cases, controls)
    >>> mixdist.balance(cases, controls, pairs).round(2).values
    array([[-1.08,  0.  ]])
    """
    if not isinstance(pairs, pd.DataFrame) or not {"left", "right"} <= set(pairs.columns):
        raise ValueError("pairs must be a frame with the columns 'left' and 'right', from match")
    metric, *sides = encoded_together(left, right, metric, MixedMetric("equal"))
    lefts, rights = _positions(sides[0], pairs, "left"), _positions(sides[1], pairs, "right")
    shares = 1 / np.bincount(lefts)[lefts]
    schema = metric._fitted.schema
    # The right table's new levels are numbered on from the left's.
    schema = schema.knowing(replace(sides[0], unseen={**sides[0].unseen, **sides[1].unseen}))
    names, parts = [], []
    for column, a, b in zip(schema.columns, sides[0].cells, sides[1].cells, strict=True):
        samples = (a, None), (b, None), (a[lefts], shares), (b[rights], shares)
        with np.errstate(invalid="ignore", divide="ignore"):
            for levels, means, variances in _moments(column, samples):
                differences = means[::2] - means[1::2]
                standardised = differences / np.sqrt(variances[:2].mean(axis=0))
                parts.append(np.where(differences == 0, 0.0, standardised).T)
                names += [(column.label, level) for level in levels]
    index = pd.MultiIndex.from_tuples(names, names=["column", "level"])
    return pd.DataFrame(np.vstack(parts), index=index, columns=["before", "after"])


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


def _moments(
    column: Column, samples: tuple[tuple[Floats, Floats | None], ...]
) -> Iterator[tuple[list[Any], Floats, Floats]]:
    """Levels, with their means and variances by sample."""
    gaps = [np.isnan(cells) for cells, _ in samples]
    seen = [
        (cells[~gap], np.ones(len(cells) - gap.sum()) if weights is None else weights[~gap])
        for (cells, weights), gap in zip(samples, gaps, strict=True)
    ]
    totals = np.array([[weights.sum()] for _, weights in seen])
    if column.ordered:
        scaled = [((cells - column.low) / column.range, weights) for cells, weights in seen]
        means = np.array([[(cells * weights).sum()] for cells, weights in scaled]) / totals
        squares = [
            [((cells - mean) ** 2).sum()] for (cells, _), mean in zip(scaled, means, strict=True)
        ]
        yield [""], means, np.array(squares) / np.maximum(totals - 1, 1)
    else:
        count = len(column.levels)
        means = np.array([np.bincount(c.astype(int), w, count) for c, w in seen]) / totals
        yield column.levels, means, means * (1 - means)
    if gaps[0].any() or gaps[1].any():
        sizes = [[len(cells) if weights is None else weights.sum()] for cells, weights in samples]
        means = 1 - totals / sizes
        yield [GAP], means, means * (1 - means)
