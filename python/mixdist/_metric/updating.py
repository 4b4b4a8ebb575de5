"""The rows of an index after some are removed and others added."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from .._schema.columns import Column, NominalColumn, NumberColumn, TimeColumn
from .._schema.schema import Rows, allocate
from .._table.text.spelling import keys_of
from .._typing import Floats, TableLike
from .._utils.messages import brief
from .row_choice import marked_by_labels
from .row_index import RowIndex


def updated(index: RowIndex, add: TableLike, remove: Any) -> RowIndex:
    """It knows every level of its rows, and holds nothing else of any row."""
    metric, rows = index.metric.knowing(index.rows)
    kept = slice(None) if remove is None else np.flatnonzero(~marked_by_labels(rows.index, remove))
    labels = rows.index[kept]
    added = rows.take(slice(0))
    if add is not None:
        metric, added = metric.knowing(metric.encode(add))
        _require_new(added.index, labels)
    cells = allocate(len(rows.cells), len(labels) + len(added))
    for joined, old, new in zip(cells, rows.cells, added.cells, strict=True):
        np.concatenate([old[kept], new], out=joined)
    columns = [_bare(*both) for both in zip(metric.schema.columns, cells, strict=True)]
    dropped = [_bare(column, None) for column in metric.schema.dropped]
    schema = replace(metric.schema, columns=columns, dropped=dropped)
    return RowIndex(metric.with_schema(schema), Rows(cells, _joined(labels, added.index)))


def _require_new(added: pd.Index[Any], labels: pd.Index[Any]) -> None:
    added, labels = added.to_flat_index(), labels.to_flat_index()
    if len(twice := added[added.duplicated()].append(labels[labels.isin(added)])):
        raise ValueError(
            f"the label {brief(twice.tolist()[0])} would stand twice in the index. Give add as a "
            "pandas frame with new index labels, or name the old row in remove to replace it"
        )


def _joined(first: pd.Index[Any], second: pd.Index[Any]) -> pd.Index[Any]:
    labels = first.append(second) if len(second) else first
    return _without_unused(
        labels.set_names(first.names) if labels.nlevels == first.nlevels else labels
    )


def _without_unused(labels: pd.Index[Any]) -> pd.Index[Any]:
    """These two sorts of index remember labels that no row has."""
    if isinstance(labels, pd.MultiIndex):
        levels = [_without_unused(labels.get_level_values(at)) for at in range(labels.nlevels)]
        return pd.MultiIndex.from_arrays(levels)
    return labels.remove_unused_categories() if isinstance(labels, pd.CategoricalIndex) else labels


def _bare(column: Column, cells: Floats | None) -> Column:
    """Without the fitted values that no distance needs. Levels are renumbered in `cells`."""
    column = replace(column, sketch=np.empty((2, 0)))
    if isinstance(column, (NumberColumn, TimeColumn)):
        return replace(column, knots=np.empty(0))
    if type(column) is not NominalColumn or cells is None:
        return column
    count = len(column.levels)
    codes = np.fmin(cells, count).astype(np.intp)
    stays = np.bincount(codes, minlength=count + 1)[:count] > 0
    unused = np.flatnonzero(~stays)
    # A level such as "N/A" would be read as a gap once it is gone.
    keys = keys_of([column.levels[code] for code in unused])
    stays[unused] = [key in column.gap_markers for key in keys]
    if stays.all():
        return column
    np.take(np.append(np.cumsum(stays) - 1.0, np.nan), codes, out=cells)
    return replace(column, levels=[*compress(column.levels, stays)], typical=np.nan)
