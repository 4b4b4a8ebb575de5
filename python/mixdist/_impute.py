"""Filling missing cells from the nearest rows."""

from __future__ import annotations

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from . import _arguments
from ._arrays import Array, Integers
from ._columns import Column
from ._estimator import Transformer, in_container
from ._frames import Frame, as_frame, library_of
from ._metric import MixedMetric, fitted_for
from ._neighbors import NeighborIndex, warn_of_empty_rows
from ._schema import Rows, label_index


class MixedImputer(Transformer):
    """Fills each missing cell from the `n_neighbors` nearest fitted rows that have it.

    Numeric and ordinal columns get the median, the rest the mode. `metric` defaults to balanced
    weights with `missing="expected"`, and is never modified. `transform` returns a frame with the
    input's labels and dtypes.
    """

    def __init__(self, n_neighbors: int = 5, metric: MixedMetric | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric

    def _default_part(self, name: str) -> MixedMetric:
        return MixedMetric(missing="expected")

    def fit(self, X: Any, y: Any = None) -> MixedImputer:
        """Keep the rows of X to draw from."""
        _arguments.whole("n_neighbors", self.n_neighbors)
        metric, rows = fitted_for(self.metric, X, self._default_part("metric"))
        self.metric_ = metric._without_rows()
        self._donors = NeighborIndex(metric._fitted, rows, metric.n_jobs, metric.progress)
        warn_of_empty_rows(self._donors._left_out, metric._fitted)
        self._note_header(metric._fitted.schema.header)
        return self

    def transform(self, X: Any) -> Any:
        """A copy of X with its gaps filled. A column that was empty at fit, or is ignored, keeps them."""
        self._require_fit()
        frame = as_frame(X)
        return self._filled(
            X, frame, self.metric_._fitted.schema.encode(frame, self._donors._rows, "MixedImputer")
        )

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X)._filled(X, as_frame(X), self._donors._rows)

    def _filled(self, X: Any, frame: Frame, rows: Rows) -> Any:
        schema = self.metric_._fitted.schema.knowing(self._donors._rows)
        k = _arguments.whole("n_neighbors", self.n_neighbors)
        fills = []
        for slot, (column, position) in enumerate(zip(schema.columns, schema.locate(frame))):
            gaps = np.flatnonzero(np.isnan(rows.cells[slot]))
            if len(gaps):
                with self._donors._running("impute") as job:
                    values = self._donors._searcher().impute(rows.cells, slot, k, job)
                fills.append(
                    (position, gaps, column, np.where(np.isnan(values), column.typical, values))
                )
        for column in schema.dropped:
            if not frame.header.labelled or column.label in frame.header.labels:
                [position] = schema.header.locate(frame.header, [column.position])
                gaps = np.flatnonzero(frame.cells(position).gaps())
                fills.append((position, gaps, column, np.full(len(gaps), column.typical)))

        native = library_of(X) in ("polars", "pyarrow")
        result = X if native else X.copy() if isinstance(X, pd.DataFrame) else _as_pandas(frame)
        for position, gaps, column, values in fills:
            if len(gaps) and not np.isnan(values).all():
                result = (_put_native if native else _put)(
                    result, position, gaps, column.decode(values), column
                )
        container = self._container()
        if not native and container != "default" and not frame.header.labelled:
            result.columns = self.get_feature_names_out()
        if native and container not in ("default", library_of(X)):
            import narwhals as nw

            return getattr(nw.from_native(result, eager_only=True), f"to_{container}")()
        return result if native else in_container(result, container)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the fitted table's columns."""
        self._require_fit()
        return np.array(
            self._input_names(input_features, self.metric_._fitted.schema.header.labels),
            dtype=object,
        )


def _as_pandas(frame: Frame) -> pd.DataFrame:
    columns = {position: frame.column(position) for position in range(len(frame.header.labels))}
    result = pd.DataFrame(columns, index=frame.index, copy=True).infer_objects()
    result.columns = label_index(frame.header.labels, name=None)
    return result


def _put(
    frame: pd.DataFrame, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> pd.DataFrame:
    target = frame.iloc[:, position]
    fills = _like(values, target, column)
    if isinstance(target.dtype, pd.CategoricalDtype):
        target = target.cat.add_categories(
            pd.Index(fills.unique()).difference(target.cat.categories, sort=False)
        )
    elif column.kind != "numeric" or column.time_axis:
        # A column of nothing but gaps has no dtype to speak of.
        if target.dtype.kind == "f" and fills.dtype.kind not in "fiu":
            target = target.astype(fills.dtype)
    if isinstance(target.dtype, pd.SparseDtype):
        cells = np.asarray(target).copy()
    else:
        cells = target.array.copy()  # type: ignore[assignment]
    cells[gaps] = fills.astype(
        object if isinstance(target.dtype, pd.SparseDtype) else target.dtype
    ).array
    frame.isetitem(position, pd.Series(cells, index=frame.index, dtype=target.dtype))  # type: ignore[arg-type]
    return frame


def _like(values: pd.Series[Any], target: pd.Series[Any], column: Column) -> pd.Series[Any]:
    """The values in the form that the column's own cells have."""
    observed = (cell for cell in target.dropna() if not isinstance(cell, str) or cell.strip())
    example = next(observed, "" if isinstance(target.dtype, pd.StringDtype) else None)
    if isinstance(example, pd.Period):
        return values.dt.to_period(example.freq)
    if isinstance(example, datetime.time):
        return (pd.Timestamp(0) + values).dt.time
    if isinstance(example, datetime.date) and not isinstance(example, datetime.datetime):
        return values.dt.date
    if isinstance(example, Decimal):
        return values.map(
            lambda value: (
                Decimal(repr(value)).quantize(example)
                if target.dtype != object
                else Decimal(repr(value))
            )
        )
    if isinstance(example, str) and (column.ordered or target.dtype != object):
        return values.map(lambda value: f"{value:.15g}" if isinstance(value, float) else str(value))
    if values.dtype.kind == "f" and (target.dtype.kind in "iu" or type(example) is int):
        return values.round().map(int)
    unit = getattr(example, "unit", "ns")
    if values.dtype.kind in "mM" and unit != "ns":
        return values.dt.floor(unit).dt.as_unit(unit)
    return values


def _put_native(
    table: Any, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> Any:
    import narwhals as nw

    frame = nw.from_native(table, eager_only=True)
    target = frame.get_column(frame.columns[position])
    example = pd.Series(target.drop_nulls().head(8).to_list(), dtype=object)
    fills = _like(values, example, column).tolist()
    coded = target.dtype in (nw.Categorical, nw.Enum)
    if target.dtype == nw.Unknown or library_of(table) == "pyarrow":
        # Arrow cannot write into a dictionary, nor either library into a column of nulls.
        cells = np.array([*target.to_list(), None], dtype=object)[:-1]
        cells[gaps] = fills
        dtype = None if target.dtype == nw.Unknown or coded else target.dtype
        filled = nw.new_series(target.name, cells.tolist(), dtype, backend=frame.implementation)
        return frame.with_columns(filled).to_native()
    new = nw.new_series(target.name, fills, backend=frame.implementation).cast(target.dtype)
    return frame.with_columns(target.scatter(gaps.tolist(), new)).to_native()
