"""What sets each cluster apart."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _core
from .._base import unfitted
from .._metric.cluster_summary import ClusterSummary
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._schema.columns import NumberColumn, OptionColumn
from .._schema.overrides import positions_of
from .._schema.schema import Rows, label_index
from .._table.cells import as_objects
from .._table.frames import Frame, Header, as_frame
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments


def profile_clusters(
    X: TableLike,
    labels: Any,
    metric: MixedMetric | None = None,
    *,
    n_columns: int = 5,
    outcomes: Iterable[Hashable] | None = None,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """The columns that most set each cluster apart from the others.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.
    n_columns : int, default 5
    outcomes : labels of X, optional
        Columns that were not clustered on, such as churn. They follow each cluster's `n_columns`,
        and an unfitted metric leaves them out.
    sample_weight : array-like of shape (rows,), optional
        Means, shares and separation follow them. `size` and `medoid` do not.

    Returns
    -------
    DataFrame
        Indexed by `cluster` and `column`, the largest `separation` first: about 0 for a column
        that is distributed as in the other clusters, and up to 1. `size` and `medoid` (an index
        label of X) describe the cluster, and `importance` is the figure of `explain_clusters`.
        `value` is the cluster's mean, or the level that most sets it apart; `overall` is the
        table's mean, mode or mean level. `share` and `overall_share` say how often that level
        occurs, and `lift` is their ratio. An outcome of two levels always shows the later one,
        such as True or "yes", so that its shares can be compared.

    Examples
    --------
    >>> table = {"plan": list("aaabbb"), "churn": [True, True, False, False, False, False]}
    >>> profile = mixdist.profile_clusters(table, [0, 0, 0, 1, 1, 1], outcomes=["churn"])
    >>> profile.xs("churn", level="column")["share"].round(2).tolist()
    [0.67, 0.0]
    """
    count = arguments.whole("n_columns", n_columns)
    profiled = Profiled.of(X, labels, metric, outcomes, sample_weight)
    summary, rows = profiled.summary, profiled.rows
    with profiled.metric._running("profile_clusters") as job:
        central = _core.medoids(profiled.metric._fitted.core, rows.cells, summary.codes, job)
    parts = [_fields(summary, profiled.ranked()[:, :count], summary.tightening())]
    for outcome in profiled.outcomes:
        shape = outcome.values.shape
        parts.append(_fields(outcome, np.zeros(shape, dtype=np.int64), np.full(shape, np.nan)))
    fields = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    with np.errstate(invalid="ignore"):
        fields["lift"] = fields["share"] / fields["overall_share"]
    columns = fields.pop("column")
    cluster = np.repeat(np.arange(len(columns)), columns.shape[1])
    codes, names = pd.factorize(columns.ravel(), use_na_sentinel=False)
    levels: Any = summary.clusters, label_index(names.tolist())
    places: Any = cluster, codes
    index = pd.MultiIndex(levels, places, names=["cluster", "column"], verify_integrity=False)
    fields = {name: grid.ravel() for name, grid in fields.items()}
    # Else pandas would infer their dtypes, which must not vary with the columns that rank first.
    mixed = {name: pd.Series(fields[name], index, object) for name in ("value", "overall")}
    medoids = rows.index.take(central[cluster]).to_flat_index()
    return pd.DataFrame(
        {"size": summary.sizes[cluster], "medoid": medoids, **fields, **mixed}, index, copy=False
    )


@dataclass(frozen=True)
class Profiled:
    """The summaries behind a profile."""

    metric: MixedMetric
    rows: Rows
    summary: ClusterSummary
    # Each of one column.
    outcomes: list[ClusterSummary]

    @classmethod
    def of(
        cls, X: TableLike, labels: Any, metric: MixedMetric | None, outcomes: Any, weights: Any
    ) -> Profiled:
        X = X if X is None else as_frame(X)
        positions = []
        if outcomes is not None:
            X = as_frame(X)
            positions = list(dict.fromkeys(positions_of(X.header, outcomes, "outcomes")))
        names = [X.header.labels[position] for position in positions]
        metric, rows = fitted_for(_ignoring(metric, names), X, MixedMetric())
        with metric._running("profile") as job:
            summary = ClusterSummary(metric._fitted, rows, labels, job, weights)
            if X is not None:
                summary.unclip(X)
            return cls(
                metric,
                rows,
                summary,
                [_outcome(X, p, summary.codes, weights, job) for p in positions],
            )

    def ranked(self) -> Integers:
        """For each cluster, the slots of all but the outcomes, from the most separating down."""
        schema = self.summary.schema
        apart = {outcome.schema.columns[0].label for outcome in self.outcomes}
        slots = np.flatnonzero(
            [schema.header.labels[c.position] not in apart for c in schema.columns]
        )
        # Rounded, so that ties keep the table's order.
        order = np.argsort(-self.summary.separations[:, slots].round(12), kind="stable")
        return np.asarray(slots[order])


def _ignoring(metric: Any, names: list[Hashable]) -> Any:
    """A metric that is still to be fitted, told to leave these columns out."""
    metric = MixedMetric() if metric is None else metric
    if not names or not isinstance(metric, MixedMetric) or metric.__sklearn_is_fitted__():
        return metric
    kinds = {} if metric.kinds is None else dict(metric.kinds)
    return unfitted(metric).set_params(kinds=kinds | dict.fromkeys(names, "ignore"))


def _fields(summary: ClusterSummary, slots: Integers, importance: Floats) -> dict[str, Array]:
    """The profile's fields for the columns at `slots`, in their shape (clusters, places)."""
    columns = summary.schema.columns

    def picked(values: Floats) -> Floats:
        return np.take_along_axis(values, slots, axis=1)

    values, overall = np.empty((2, *slots.shape), dtype=object)
    for slot in np.unique(slots).tolist():
        at = np.nonzero(slots == slot)
        encoded = np.append(summary.values[at[0], slot], summary.overall_values[0, slot])
        decoded = as_objects(columns[slot].decode(encoded).tolist())
        values[at], overall[at] = decoded[:-1], decoded[-1:]

    is_level = np.array([np.nan if column.kind == "numeric" else 1.0 for column in columns])
    return {
        "column": as_objects([column.label for column in columns])[slots],
        "separation": picked(summary.separations),
        "importance": picked(importance),
        "value": values,
        "overall": overall,
        "share": picked(summary.shares * is_level),
        "overall_share": picked(summary.overall_shares * is_level),
    }


def _outcome(
    frame: Frame, position: int, codes: Integers, weights: Any, job: _core.Job
) -> ClusterSummary:
    # Read alone, as the last usable column of a table is never left out.
    header = Header([frame.header.labels[position]], labelled=True)
    alone = replace(frame, header=header, column=lambda _: frame.column(position))
    reader = MixedMetric("equal", integers="numeric", drop_constant=False).fit(alone)
    column = reader._fitted.schema.columns[0]
    values = column.decode(column.sketch[0]).tolist() if isinstance(column, NumberColumn) else []
    if values == [0, 1] or isinstance(column, OptionColumn):
        reader.set_params(categorical=[True]).fit(alone)
    fitted = reader._fitted
    summary, [column] = (
        ClusterSummary(fitted, fitted.own_rows(), codes, job, weights),
        fitted.schema.columns,
    )
    if column.kind != "numeric" and len(column.levels) == 2:
        _, shares, overall = summary.of_level(0, 1, job)
        summary.values[:], summary.shares[:, 0], summary.overall_shares[:, 0] = 1, shares, overall
    return summary
