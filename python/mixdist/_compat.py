"""Replacements for the two functions of the `gower` package."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ._metric.fitted import FittedMetric
from ._metric.mixed_metric import MixedMetric
from ._metric.settings import Settings
from ._schema import overrides
from ._schema.schema import Rows
from ._table.cells import Factorized
from ._table.frames import Frame, as_frame
from ._table.joining import stacked
from ._typing import Array, TableLike
from ._utils import arguments


def gower_matrix(
    data_x: TableLike,
    data_y: TableLike | None = None,
    weight: Any = None,
    cat_features: Any = None,
    *,
    weights: Any = "equal",
    **metric_options: Any,
) -> Array:
    """Gower's distance of each row of `data_x` to each row of `data_y` (default: `data_x`).

    Ranges are pooled over both tables, every integer column is numeric, and constant columns
    stay in the denominator, as in the `gower` package.

    Parameters
    ----------
    data_x, data_y : table
        Columns are matched by label, and those of arrays by position.
    weight : sequence of float, optional
        One value per column.
    cat_features : mask, labels or positions, optional
        The nominal columns. After a mask, the others are numeric.
    weights : str, mapping or sequence, default "equal"
        As in `MixedMetric`, instead of `weight`.
    **metric_options
        Further arguments of `MixedMetric`.

    Returns
    -------
    ndarray of shape (rows of data_x, rows of data_y)
        NaN for a pair with no column in common.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, 30, 60], "plan": ["basic", "basic", "plus"]})
    >>> mixdist.gower_matrix(table)[0].tolist()
    [0.0, 0.125, 1.0]
    """
    if weight is not None and not (isinstance(weights, str) and weights == "equal"):
        raise ValueError("pass weight or weights, not both")
    metric, queries, reference = _pooled(
        data_x, data_y, weights if weight is None else weight, cat_features, metric_options
    )
    return metric.pairwise(queries, reference)


def gower_topn(
    data_x: TableLike,
    data_y: TableLike | None = None,
    weight: Any = None,
    cat_features: Any = None,
    n: int = 5,
) -> dict[str, Array]:
    """The rows of `data_y` (default: `data_x`) that are nearest to the first row of `data_x`.

    Parameters
    ----------
    data_x, data_y, weight, cat_features
        As in `gower_matrix`.
    n : int, default 5
        The most rows to return.

    Returns
    -------
    dict
        Their positions under `"index"` and their distances under `"values"`, nearest first.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, 60, 30], "plan": ["basic", "plus", "basic"]})
    >>> mixdist.gower_topn(table[:1], table, n=2)["index"].tolist()
    [0, 2]
    """
    count = arguments.whole("n", n)
    metric, queries, reference = _pooled(
        data_x, data_y, "equal" if weight is None else weight, cat_features, {"min_filled": 0}
    )
    if len(queries) == 0:
        raise ValueError("data_x has no row to find neighbours for")
    distances, indices = metric.kneighbors(
        queries.take(slice(1)), reference, min(count, max(len(reference), 1))
    )
    found = indices >= 0
    return {"index": indices[found], "values": distances[found]}


def _pooled(
    data_x: Any, data_y: Any, weights: Any, cat_features: Any, options: dict[str, Any]
) -> tuple[MixedMetric, Rows, Rows]:
    """A metric fitted on both tables, and each of them encoded."""
    first = as_frame(data_x)
    alone = data_y is None or data_y is data_x
    frame = first if alone else stacked(first, as_frame(data_y), "data_x")
    if isinstance(weights, pd.Series) and isinstance(weights.index, pd.RangeIndex):
        weights = weights.to_numpy()
    metric = MixedMetric(weights, **{"drop_constant": False, **options})
    if cat_features is not None:
        frame = _marked(metric, frame, cat_features)
    settings = Settings.of(metric.get_params(deep=False))
    literal = replace(settings.reading, literal=True)
    with metric._running("fit") as job:
        fitted = FittedMetric.on(frame, replace(settings, reading=literal), job)
    rows = fitted.own_rows()
    metric._adopt(fitted)
    if alone:
        return metric, rows, rows
    return metric, rows.take(slice(len(first))), rows.take(slice(len(first), None))


def _marked(metric: MixedMetric, frame: Frame, cat_features: Any) -> Frame:
    """Declares the marked columns nominal and, after a mask, the unmarked ones numeric."""
    width = len(frame.header.labels)
    marks = list(cat_features) if np.ndim(cat_features) == 1 else [cat_features]
    # As in the gower package, one 0 or 1 per column is a mask too.
    is_mask = len(marks) == width and all(mark in (0, 1) for mark in marks)
    marked = overrides.positions_of(
        frame.header, [bool(mark) for mark in marks] if is_mask else marks, "cat_features"
    )
    declared = overrides.resolve(
        frame.header, *Settings.of(metric.get_params(deep=False)).reading.declared
    )
    cells = []
    for position in range(width):
        with frame.naming(position):
            cells.append(frame.cells(position))
    kinds = dict(metric.kinds or {})
    for position, (label, column) in enumerate(zip(frame.header.labels, cells, strict=True)):
        if position in marked:
            kinds[label] = "nominal"
        elif (
            is_mask
            and declared[position].kind is None
            and not (isinstance(column, Factorized) and column.ordered)
        ):
            kinds[label] = "numeric"
    metric.kinds = kinds
    return replace(frame, column=cells.__getitem__)
