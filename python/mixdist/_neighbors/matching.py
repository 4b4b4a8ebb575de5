"""Pairs of like rows from two tables."""

import dataclasses
import math
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _core
from .._metric.calipers import calipers_of
from .._metric.fitted import FittedMetric
from .._metric.mixed_metric import MixedMetric, fitted_for
from .._metric.row_index import RowIndex
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._table.joining import stacked
from .._typing import Floats, Mask, Seed, TableLike
from .._utils import arguments
from .._utils.messages import warn


def match(
    left: TableLike,
    right: TableLike,
    *,
    ratio: int = 1,
    method: Literal["optimal", "greedy"] = "optimal",
    replace: bool = False,
    caliper: float | None = None,
    match_on: Any = None,
    metric: MixedMetric | None = None,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Pair each row of one table with like rows of another, such as cases with controls.

    Parameters
    ----------
    left, right : table
        Leave out the treatment and the outcome: every column is matched on.
    ratio : int, default 1
        The most partners of a left row.
    method : {"optimal", "greedy"}
        The most pairs and then the least total distance, or the closest free pair first.
    replace : bool, default False
        Let a right row serve several left rows. Each then gets its nearest, by either method.
    caliper : float, optional
        The greatest distance of a pair.
    match_on : columns, or a mapping from columns to differences, optional
        See `NeighborIndex`.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. Unless it is fitted, a copy is fitted
        on both tables; supervised weights then learn which table a row is in.
    random_state : int or generator, optional
        Breaks ties.

    Returns
    -------
    DataFrame
        The index labels `left` and `right`, and `distance`, in the order of the left rows.
        Rows without a partner are absent, and a warning counts them.

    Examples
    --------
    >>> cases = pd.DataFrame({"age": [30.0, 41.0], "sex": ["f", "m"]}, index=["p", "q"])
    >>> controls = pd.DataFrame({"age": [40.0, 31.0, 45.0], "sex": ["f", "f", "m"]})
    >>> mixdist.match(cases, controls, match_on={"age": 5, "sex": 0})[["left", "right"]].values
    array([['p', 1],
           ['q', 2]], dtype=object)
    """
    chosen = arguments.one_of("method", method, ("optimal", "greedy"))
    rules = {
        "method": "replace" if arguments.flag("replace", replace) else chosen,
        "ratio": arguments.whole("ratio", ratio),
        "caliper": math.inf
        if caliper is None
        else arguments.number("caliper", caliper, most=math.inf) + _core.TIE_MARGIN,
        "seed": arguments.seed(random_state),
    }
    metric, left_rows, right_rows = encoded_together(
        left, right, metric, MixedMetric(missing="expected", drop_constant=match_on is None)
    )
    fitted = metric._fitted
    sides = _candidates(fitted, left_rows), _candidates(fitted, right_rows)
    with metric._running("match") as job:
        calipers = calipers_of(fitted.schema, match_on)
        lefts, rights, distances = _core.pair_up(fitted.core, calipers, *sides, rules, job)
    _warn_of_unmatched(
        np.bincount(lefts, minlength=len(left_rows)), ratio, *(own[1] for own in sides)
    )
    return pd.DataFrame(
        {
            "left": left_rows.index.to_flat_index().take(lefts),
            "right": right_rows.index.to_flat_index().take(rights),
            "distance": distances,
        }
    )


def encoded_together(
    left: TableLike, right: TableLike, metric: MixedMetric | None, default: MixedMetric
) -> tuple[MixedMetric, Rows, Rows]:
    """A fitted metric, and both tables with one code for each level."""
    first, second = as_frame(left), as_frame(right)
    if isinstance(metric, MixedMetric) and metric.__sklearn_is_fitted__():
        rows = metric._fitted.encode(first)
        return metric, rows, metric._fitted.encode(second, beside=rows)
    both, n = stacked(first, second, "the left table"), len(first)
    metric, rows = fitted_for(metric, both, default, np.arange(len(both)) < n)
    halves = rows.take(slice(n)), rows.take(slice(n, None))
    return (
        metric,
        dataclasses.replace(halves[0], index=first.index),
        dataclasses.replace(halves[1], index=second.index),
    )


def _candidates(fitted: FittedMetric, rows: Rows) -> tuple[Floats, Mask]:
    index = RowIndex(fitted, rows)
    eligible = np.ones(len(rows), bool) if index.eligible is None else index.eligible
    eligible[index.blank(rows)] = False
    return rows.cells, eligible


def _warn_of_unmatched(partners: Any, ratio: int, left: Mask, right: Mask) -> None:
    none, few = np.count_nonzero(partners == 0), np.count_nonzero(partners < ratio)
    empty = np.count_nonzero(~left), np.count_nonzero(~right)
    facts = {
        f"{none:,} of {len(partners):,} left rows have no partner": none,
        f"{few - none:,} left rows have a partner, but fewer than {ratio}": few - none,
        f"{empty[0]:,} left and {empty[1]:,} right rows are too empty for min_filled": sum(empty),
    }
    if any(facts.values()):
        warn("; ".join(fact for fact, count in facts.items() if count))
