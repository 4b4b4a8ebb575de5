"""Pairs of like rows from two tables."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _core
from .._metric.calipers import calipers_of
from .._metric.fitted import FittedMetric
from .._metric.mixed_metric import MixedMetric
from .._metric.row_index import RowIndex
from .._schema.schema import Rows, Schema
from .._typing import Floats, Integers, Mask, Seed, TableLike
from .._utils import arguments
from .._utils.messages import brief, listing, warn
from .two_tables import Differences, TwoTables

# A standardised difference beyond this is more than a regression can be trusted to mend.
_IMBALANCE = 0.25


def match(
    left: TableLike,
    right: TableLike,
    *,
    ratio: int = 1,
    method: Literal["optimal", "greedy"] = "optimal",
    replace: bool = False,
    caliper: float | None = None,
    match_on: Any = None,
    propensity: bool | float = False,
    metric: MixedMetric | None = None,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Pair each row of one table with like rows of another, such as cases with controls.

    Parameters
    ----------
    left, right : table
        Leave out the treatment and the outcome: every column is matched on.
    ratio : int, default 1
        The most partners of a left row. Every row that can have a partner gets one before any
        gets a second, and so on.
    method : {"optimal", "greedy"}
        The least total distance for that many partners, or the closest free pair first.
    replace : bool, default False
        Let a right row serve several left rows. Each then gets its nearest, by either method.
    caliper : float, optional
        The greatest distance of a pair.
    match_on : columns, or a mapping from columns to differences, optional
        See `NeighborIndex`.
    propensity : bool or float, default False
        True gives half of the distance to the logit of the propensity score: the chance that a
        row with these cells is in the left table, by a ridge logistic regression. A number also
        bars pairs whose logits differ by more than so many standard deviations; 0.2 is usual.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. Unless it is fitted, a copy is fitted
        on both tables; supervised weights then learn which table a row is in.
    random_state : int or generator, optional
        Breaks ties.

    Returns
    -------
    DataFrame
        The index labels `left` and `right`, `distance` and `weight`, in the order of the left
        rows. A left row's partners share a weight of 1. Rows without a partner are absent.

    Warns
    -----
    TableWarning
        If rows lack partners, a column's standardised difference stays above 0.25, or a column
        tells the tables wholly apart.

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
    if isinstance(propensity, (bool, np.bool_)):
        score_caliper = math.inf if propensity else None
    else:
        score_caliper = arguments.number("propensity", propensity, most=math.inf)
    default = MixedMetric(missing="expected", drop_constant=match_on is None)
    tables = TwoTables.of(left, right, metric, default)
    fitted = tables.metric._fitted
    sides = _candidates(fitted, tables.left), _candidates(fitted, tables.right)
    with tables.metric._running("match") as job:
        calipers = calipers_of(fitted.schema, match_on)
        lefts, rights, distances = _core.pair_up(
            fitted.core, calipers, sides, score_caliper, rules, job
        )
        differences = tables.differences(lefts, rights, job)
    partners = np.bincount(lefts, minlength=len(tables.left))
    facts = [
        *_shortages(partners, ratio, sides[0][1], sides[1][1]),
        *_imbalances(differences, fitted.schema, score_caliper),
    ]
    if facts:
        warn("; ".join(facts))
    return pd.DataFrame(
        {
            "left": tables.left.index.to_flat_index().take(lefts),
            "right": tables.right.index.to_flat_index().take(rights),
            "distance": distances,
            "weight": 1 / partners[lefts],
        }
    )


def _candidates(fitted: FittedMetric, rows: Rows) -> tuple[Floats, Mask]:
    index = RowIndex(fitted, rows)
    eligible = np.ones(len(rows), bool) if index.eligible is None else index.eligible
    eligible[index.blank(rows)] = False
    return rows.cells, eligible


def _shortages(partners: Integers, ratio: int, left: Mask, right: Mask) -> list[str]:
    none, few = np.count_nonzero(partners == 0), np.count_nonzero(partners < ratio)
    empty = np.count_nonzero(~left), np.count_nonzero(~right)
    facts = {
        f"{none:,} of {len(partners):,} left rows have no partner": none,
        f"{few - none:,} left rows have a partner, but fewer than {ratio}": few - none,
        f"{empty[0]:,} left and {empty[1]:,} right rows are too empty for min_filled": sum(empty),
    }
    return [fact for fact, count in facts.items() if count]


def _imbalances(found: Differences, schema: Schema, score_caliper: float | None) -> Iterator[str]:
    if found.apart:
        yield (
            f"the tables can be told wholly apart by {listing(schema.labels[found.apart])}: leave "
            "out a column that is the treatment, or follows from it"
        )
    sizes = np.nan_to_num(np.abs(found.figures[:, 1]))
    sizes[np.isin(found.slots, found.apart)] = 0
    if sizes.max(initial=0) > _IMBALANCE:
        worst = schema.columns[found.slots[sizes.argmax()]]
        remedies = "match_on or emphasis for that column, a caliper, or replace=True"
        yield (
            f"the matched rows still differ in {brief(worst.label)}, by "
            f"{sizes.max():.2f} standard deviations; see balance(), and try "
            f"{'propensity=0.2, ' if score_caliper in (None, math.inf) else ''}{remedies}"
        )
