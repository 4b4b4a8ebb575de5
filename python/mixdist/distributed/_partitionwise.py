"""Lazy calls that need one partition at a time."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from .._cluster.centroid import Clusterer
from .._metric.mixed_metric import MixedMetric, without_rows
from ._tasks import empty_like, for_workers, require_dask


def predict(model: Clusterer, frame: Any) -> Any:
    """Apply a fitted model's `predict` to each partition.

    Parameters
    ----------
    model : estimator
        A fitted clusterer.
    frame : Dask DataFrame
        The table.

    Returns
    -------
    Dask Series
        Lazy, named `cluster`, with the frame's index and partitions.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> table, _ = mixdist.make_mixed_blobs(200, random_state=0)
    >>> frame = dd.from_pandas(table, npartitions=2)
    >>> model = mixdist.KPrototypes(3, random_state=0).fit(table)
    >>> mixdist.distributed.predict(model, frame).compute().tolist() == model.labels_.tolist()
    True
    """
    require_dask("frame", frame)
    meta = _predict(empty_like(frame), model)
    # Workers need neither the training labels nor the rows of a metric that was passed in.
    light = copy.copy(model)
    light.labels_ = np.empty(0, dtype=np.int64)
    if isinstance(light.metric, MixedMetric):
        light.metric = None
    return _by_partition(_predict, frame, light, meta)


def transform(metric: MixedMetric, frame: Any) -> Any:
    """Embed each partition, as the metric's constructor arguments define it.

    Parameters
    ----------
    metric : MixedMetric
        A fitted one. Principal axes need one that was fitted in one process.
    frame : Dask DataFrame
        The table.

    Returns
    -------
    Dask DataFrame
        Lazy, with the frame's index and partitions.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> table, _ = mixdist.make_mixed_blobs(200, random_state=0)
    >>> frame = dd.from_pandas(table, npartitions=2)
    >>> metric = mixdist.MixedMetric(n_components=4).fit(table)
    >>> mixdist.distributed.transform(metric, frame).compute().shape
    (200, 4)
    """
    require_dask("frame", frame)
    # This also finds any principal axes, while the metric still has its rows.
    meta = _transform(empty_like(frame), metric)
    return _by_partition(_transform, frame, without_rows(metric), meta)


def _by_partition(task: Any, frame: Any, model: Any, meta: Any) -> Any:
    import dask.dataframe as dd
    from dask import delayed

    shared = for_workers(model)
    parts = [delayed(task)(part, shared) for part in frame.to_delayed()]
    return dd.from_delayed(
        parts,
        meta=meta,
        divisions=frame.divisions if frame.known_divisions else None,
        verify_meta=False,
    )


def _predict(partition: pd.DataFrame, model: Clusterer) -> pd.Series[int]:
    return pd.Series(model.predict(partition), index=partition.index, name="cluster")


def _transform(partition: pd.DataFrame, metric: MixedMetric) -> pd.DataFrame:
    return pd.DataFrame(copy.copy(metric).set_output(transform="pandas").transform(partition))
