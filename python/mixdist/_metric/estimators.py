"""What estimators share that read their table through a `MixedMetric`."""

import copy
from typing import Any, Self

from .._base import Estimator
from .._io.saved import require_sound
from .._schema.schema import Rows
from .._schema.state import rows_from_state, schema_from_state, state_of_rows, state_of_schema
from .._table.frames import as_frame
from .._typing import Path, TableLike
from .._utils import arguments
from .drift import warn_of_drift
from .fitted import FittedMetric
from .metric_argument import fitted_for
from .mixed_metric import MixedMetric
from .row_index import RowIndex


class MetricEstimator(Estimator):
    """Has the argument `metric`, which is never modified, and the attribute `metric_`."""

    metric: Any
    metric_: MixedMetric
    # That of `metric_`, which also knows the levels that only the estimator's own table has.
    _fitted: FittedMetric

    def _default_metric(self) -> MixedMetric:
        return MixedMetric(missing="expected")

    def _default_part(self, name: str) -> MixedMetric | None:
        return self._default_metric() if name == "metric" else None

    def _learn_metric(self, X: TableLike, y: Any = None) -> Rows:
        """Sets `metric_`, `_fitted` and the input's names, and returns X encoded."""
        metric, rows = metric_for(self, X, y)
        self.metric_ = metric._without_rows()
        self._fitted, rows = metric._fitted.knowing(rows)
        self._note_header(self._fitted.schema.header)
        return rows

    def _encoded(self, X: TableLike) -> Rows:
        """New rows, with a warning if most of them are unlike the fitted ones in a column."""
        self._require_fit()
        schema, frame = self._fitted.schema, as_frame(X)
        rows = schema.encode(frame, owner=type(self).__name__)
        warn_of_drift(schema, frame, rows)
        return rows

    def _state(self) -> dict[str, Any]:
        schema = state_of_schema(self._fitted.schema)
        return {**super()._state(), "metric": self.metric_, "schema": schema}

    def _restore(self, state: dict[str, Any]) -> None:
        require_sound(isinstance(state["metric"], MixedMetric), "metric and its class")
        self.metric_ = state["metric"]
        self._fitted = self.metric_._fitted.with_schema(schema_from_state(state["schema"]))
        # Has the core check the columns now, not at their first use.
        require_sound(self._fitted.core, "columns")
        self._note_header(self._fitted.schema.header)
        super()._restore(state)


def metric_for(estimator: MetricEstimator, X: TableLike, y: Any = None) -> tuple[MixedMetric, Rows]:
    """The fitted metric that `estimator` would use on X, and X encoded by it."""
    default = estimator._default_metric()
    default.n_jobs = getattr(estimator, "n_jobs", None)
    default.progress = getattr(estimator, "progress", "auto")
    return fitted_for(estimator.metric, X, default, y)


class RowEstimator(MetricEstimator):
    """Also keeps its fitted rows, to search among."""

    _kept: RowIndex | None

    def _learn_rows(self, X: TableLike, y: Any = None) -> RowIndex:
        rows = self._learn_metric(X, y)
        self._kept = RowIndex(self._fitted, rows)
        return self._kept

    @property
    def _index(self) -> RowIndex:
        self._require_fit()
        if self._kept is None:
            raise ValueError(
                f"this {type(self).__name__} needs its fitted rows, but was saved without "
                "include_rows=True; fit it again"
            )
        return self._kept

    def _without_rows(self) -> Self:
        bare = copy.copy(self)
        bare._kept = None
        return bare

    def save(self, path: Path, *, include_rows: bool = False) -> None:
        """Write a file for `mixdist.load`.

        Parameters
        ----------
        path : str or path
            A failed save leaves an old file there whole.
        include_rows : bool, default False
            Put the fitted rows and their index labels in the file. Without them, the loaded
            model shows its attributes, but cannot take new rows.

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(missing_rate=0.02, random_state=0)
        >>> mixdist.MixedImputer().fit(table).save("imputer.mixdist", include_rows=True)
        >>> int(mixdist.load("imputer.mixdist").transform(table).isna().sum().sum())
        0
        """
        self._write(path, arguments.flag("include_rows", include_rows))

    def _state(self) -> dict[str, Any]:
        rows = None if self._kept is None else self._kept.rows
        return {**super()._state(), "rows": state_of_rows(rows)}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        rows = rows_from_state(state["rows"], self._fitted.schema)
        self._kept = None if rows is None else RowIndex(self._fitted, rows)
