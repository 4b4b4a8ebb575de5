"""Lazy calls that need one partition at a time."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from .._cluster.centroid import Clusterer
from .._metric.mixed_metric import MixedMetric, without_rows
from ._tasks import for_workers, require_dask


def predict(model: Clusterer, frame: Any) -> Any:
    """A lazy Series `cluster`, with the frame's index and partitions."""
    require_dask("frame", frame)
    meta = _predict(frame._meta, model)
    # Workers need neither the training labels nor the rows of a metric that was passed in.
    light = copy.copy(model)
    light.labels_ = np.empty(0, dtype=np.int64)
    if isinstance(light.metric, MixedMetric):
        light.metric = None
    return _by_partition(_predict, frame, light, meta)


def transform(metric: MixedMetric, frame: Any) -> Any:
    """A lazy frame of the embedding, as the metric's constructor arguments define it."""
    require_dask("frame", frame)
    # This also finds any principal axes, while the metric still has its rows.
    meta = _transform(frame._meta, metric)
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
    result: pd.DataFrame = copy.copy(metric).set_output(transform="pandas").transform(partition)
    return result
