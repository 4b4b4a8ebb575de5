"""What sets each cluster apart."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.explanations import ClusterSummary
from .._metric.mixed_metric import MixedMetric, fitted_for, fitted_of, running_as
from .._typing import Floats, TableLike
from .._utils import arguments


def profile_clusters(
    X: TableLike, labels: Any, metric: MixedMetric | None = None, *, n_columns: int = 5
) -> pd.DataFrame:
    """Each cluster's most defining columns.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.
    n_columns : int, default 5

    Returns
    -------
    DataFrame
        Indexed by `cluster` and `column`. `size` and `medoid` (an index label of X) describe the
        cluster, and `importance` is the figure of `explain_clusters`. `value` is the cluster's
        mean or mode and `overall` the table's. For a mode, `share` and `overall_share` say how
        often it occurs, and `lift` is their ratio.

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.profile_clusters(table, labels, n_columns=2).shape[0]
    6
    """
    count = arguments.whole("n_columns", n_columns)
    metric, rows = fitted_for(metric, X, MixedMetric())
    with running_as(metric, "profile_clusters") as job:
        summary = ClusterSummary(fitted_of(metric), rows, labels, job)
        medoids = _core.silhouette(fitted_of(metric).core, rows.cells, summary.codes, job)[1]
    columns, importance = summary.schema.columns, summary.tightening().to_numpy()
    ranked = np.argsort(-importance, axis=1, kind="stable")[:, :count]
    cluster, slot = np.repeat(np.arange(len(ranked)), ranked.shape[1]), ranked.ravel()

    def decoded(values: Floats) -> pd.Series[Any]:
        by_slot = {s: columns[s].decode(values[:, s]).tolist() for s in set(slot.tolist())}
        picked: list[Any] = [by_slot[s][c] for c, s in zip(cluster.tolist(), slot.tolist())]
        return pd.Series(picked, dtype="object")

    is_level = np.array([np.nan if column.ordered else 1.0 for column in columns])
    profile = pd.DataFrame(
        {
            "size": np.bincount(summary.codes + 1, minlength=len(ranked) + 1)[1:][cluster],
            "medoid": rows.index.to_flat_index().take(medoids[cluster]),
            "importance": importance[cluster, slot],
            "value": decoded(summary.values),
            "overall": decoded(summary.overall_values),
            "share": (summary.shares * is_level)[cluster, slot],
            "overall_share": (summary.overall_shares * is_level)[cluster, slot],
        }
    )
    profile["lift"] = profile["share"] / profile["overall_share"]
    profile.index = pd.MultiIndex.from_arrays(
        [summary.clusters.take(cluster), summary.schema.labels.take(slot)]
    )
    return profile
