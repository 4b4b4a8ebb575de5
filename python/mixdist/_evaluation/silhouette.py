"""How well each row sits in its cluster."""

from typing import Any

import pandas as pd

from .. import _core
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._typing import Floats, TableLike
from .._utils import arguments


def silhouette_samples(X: TableLike, labels: Any, metric: MixedMetric | None = None) -> Floats:
    """Each row's exact silhouette under Gower's distance, with no distance matrix.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.

    Returns
    -------
    ndarray of shape (rows,)
        From -1 to 1; NaN for a row that is left out.

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.silhouette_samples(table, labels).shape
    (600,)
    """
    metric, rows = fitted_for(metric, X, MixedMetric())
    codes, clusters = arguments.cluster_labels(labels, len(rows))
    if len(clusters) < 2:
        raise ValueError(f"a silhouette needs at least 2 clusters, but labels has {len(clusters)}")
    with metric._running("silhouette") as job:
        return _core.silhouette(metric._fitted.core, rows.cells, codes, job)


def silhouette_score(X: TableLike, labels: Any, metric: MixedMetric | None = None) -> float:
    """The mean of `silhouette_samples` over the rows that have one.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.

    Returns
    -------
    float

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.silhouette_score(table, labels) > 0.2
    True
    """
    return float(pd.Series(silhouette_samples(X, labels, metric)).mean())
