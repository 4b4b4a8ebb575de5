"""Lazy calls that need one partition at a time."""

from __future__ import annotations

import copy
import functools
from typing import Any

import numpy as np
import pandas as pd

from .._cluster.base import Clusterer
from .._metric.mixed_metric import MixedMetric
from .._utils.messages import brief
from ._tasks import empty_like, for_workers, require_dask


def predict(model: Clusterer, frame: Any) -> Any:
    """Apply a fitted model's `predict` to each partition.

    Parameters
    ----------
    model : estimator
        A fitted clusterer that has `predict`.
    frame : Dask DataFrame
        The table.

    Returns
    -------
    Dask Series
        Lazy, named `cluster`, with the frame's index and partitions. It can be assigned to the
        frame, whatever the index.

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
    if not isinstance(model, Clusterer) or not hasattr(model, "predict"):
        raise TypeError(
            f"model must be a clusterer that can label new rows, got {brief(model)}; for another "
            "estimator, use frame.map_partitions(model.predict)"
        )
    meta = _predict(model, empty_like(frame))
    # Workers do not need the training labels.
    light = copy.copy(model)
    light.labels_ = np.empty(0, dtype=np.int64)
    return _by_partition(_predict, frame, light, meta)


def transform(metric: MixedMetric, frame: Any) -> Any:
    """Embed each partition, as the metric's constructor arguments define it.

    Parameters
    ----------
    metric : MixedMetric
        A fitted one.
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
    meta = _transform(metric, empty_like(frame))
    return _by_partition(_transform, frame, metric._without_rows(), meta)


def _by_partition(task: Any, frame: Any, model: Any, meta: Any) -> Any:
    # Dask assigns such a result to its frame partition by partition. Any other it aligns by the
    # index, which may restart in each.
    apply = functools.partial(task, for_workers(model))
    return frame.map_partitions(apply, meta=meta, enforce_metadata=False)


def _predict(model: Any, partition: pd.DataFrame) -> pd.Series[int]:
    return pd.Series(model.predict(partition), index=partition.index, name="cluster")


def _transform(metric: MixedMetric, partition: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(copy.copy(metric).set_output(transform="pandas").transform(partition))
