"""Judging and describing a clustering."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.explanations import ClusterSummary
from .._metric.mixed_metric import MixedMetric, fitted_for, fitted_of, running_as
from .._typing import Floats
from .._utils import arguments


def silhouette_samples(X: Any, labels: Any, metric: MixedMetric | None = None) -> Floats:
    """Each row's exact silhouette under Gower's distance, with no distance matrix.

    Rows labelled -1 are left out and get NaN. `metric` defaults to balanced weights; an
    unfitted one is copied and fitted on X.
    """
    metric, rows = fitted_for(metric, X, MixedMetric())
    codes, clusters = arguments.cluster_labels(labels, len(rows))
    if len(clusters) < 2:
        raise ValueError(f"a silhouette needs at least 2 clusters, but labels has {len(clusters)}")
    with running_as(metric, "silhouette") as job:
        return _core.silhouette(fitted_of(metric).core, rows.cells, codes, job)[0]


def silhouette_score(X: Any, labels: Any, metric: MixedMetric | None = None) -> float:
    """The mean of `silhouette_samples` over the rows that have one."""
    return float(pd.Series(silhouette_samples(X, labels, metric)).mean())


def profile_clusters(
    X: Any, labels: Any, metric: MixedMetric | None = None, *, n_columns: int = 5
) -> pd.DataFrame:
    """Each cluster's `n_columns` most defining columns, indexed by `cluster` and `column`.

    `size` and `medoid` (an index label of X) describe the cluster, and `importance` is the figure
    of `explain_clusters`. `value` is the cluster's mean or mode and `overall` the table's. For a
    mode, `share` and `overall_share` say how often it occurs, and `lift` is their ratio.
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
