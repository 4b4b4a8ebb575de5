"""Replacements for the two functions of the `gower` package."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ._metric.fitted import FittedMetric
from ._metric.mixed_metric import MixedMetric, adopt, running_as, settings_of
from ._schema import overrides
from ._schema.schema import Rows
from ._table.cells import Cells, Coded
from ._table.frames import Frame, as_frame
from ._table.joining import concatenate
from ._typing import Array
from ._utils import arguments


def gower_matrix(
    data_x: Any,
    data_y: Any = None,
    weight: Any = None,
    cat_features: Any = None,
    *,
    weights: Any = "equal",
    **metric_options: Any,
) -> Array:
    """Gower's distance of each row of `data_x` to each row of `data_y` (default: `data_x`).

    Ranges are pooled over both tables, every integer column is numeric, and constant columns
    stay in the denominator. `weight` has one value per column, and `cat_features` marks the
    nominal ones. Further options are those of `MixedMetric`.
    """
    if weight is not None and not (isinstance(weights, str) and weights == "equal"):
        raise ValueError("pass weight or weights, not both")
    metric, queries, reference = _pooled(
        data_x, data_y, weights if weight is None else weight, cat_features, metric_options
    )
    return metric.pairwise(queries, reference)


def gower_topn(
    data_x: Any, data_y: Any = None, weight: Any = None, cat_features: Any = None, n: int = 5
) -> dict[str, Array]:
    """The `"index"` and `"values"` of the `n` rows of `data_y` nearest to the first of `data_x`."""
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
    frame = first if alone else _stacked(first, as_frame(data_y))
    if isinstance(weights, pd.Series) and isinstance(weights.index, pd.RangeIndex):
        weights = weights.to_numpy()
    metric = MixedMetric(weights, **{"drop_constant": False, **options})
    if cat_features is not None:
        frame = _marked(metric, frame, cat_features)
    settings = settings_of(metric)
    literal = replace(settings.reading, integer_codes=False)
    with running_as(metric, "fit") as job:
        fitted = FittedMetric.on(frame, replace(settings, reading=literal), job)
    rows = fitted.own_rows()
    adopt(metric, fitted)
    if alone:
        return metric, rows, rows
    return metric, rows.take(slice(len(first))), rows.take(slice(len(first), None))


def _stacked(first: Frame, second: Frame) -> Frame:
    positions = first.header.locate(second.header, range(len(first.header.labels)), "data_x")

    def column(position: int) -> Cells:
        return concatenate([first.cells(position), second.cells(positions[position])])

    return Frame(
        first.header, first.index.to_flat_index().append(second.index.to_flat_index()), column
    )


def _marked(metric: MixedMetric, frame: Frame, cat_features: Any) -> Frame:
    """Declares the marked columns nominal and, after a mask, the unmarked ones numeric."""
    width = len(frame.header.labels)
    marks = list(cat_features) if np.ndim(cat_features) == 1 else [cat_features]
    # As in the gower package, one 0 or 1 per column is a mask too.
    is_mask = len(marks) == width and all(mark in (0, 1) for mark in marks)
    marked = overrides.positions_of(
        frame.header, [bool(mark) for mark in marks] if is_mask else marks, "cat_features"
    )
    declared = overrides.resolve(frame.header, *settings_of(metric).reading.declared)
    cells = []
    for position in range(width):
        with frame.naming(position):
            cells.append(frame.cells(position))
    kinds = dict(metric.kinds or {})
    for position, (label, column) in enumerate(zip(frame.header.labels, cells)):
        if position in marked:
            kinds[label] = "nominal"
        elif (
            is_mask
            and declared[position].kind is None
            and not (isinstance(column, Coded) and column.ordered)
        ):
            kinds[label] = "numeric"
    metric.kinds = kinds
    return replace(frame, column=cells.__getitem__)
