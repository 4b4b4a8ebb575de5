"""Fits a metric from summaries of the partitions.

A summary is a few of a column's own cells, each with the number of rows that it stands for. So
summaries merge by concatenation, and the ordinary fit reads them as it reads a table.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.fitted import FittedMetric
from .._metric.mixed_metric import MixedMetric, adopt, learn_axes, running_as, settings_of
from .._metric.weights import weighted
from .._schema import overrides
from .._schema.fitting import fit_schema
from .._schema.schema import Schema
from .._table.cells import Cells, Coded, Numbers
from .._table.frames import Frame, Header, as_frame
from .._table.joining import concatenate
from .._typing import Array, Floats
from ._tasks import require_dask

# Distinct values up to which a partition's numbers are counted exactly.
_BUCKETS = 2048
# Rows for the associations of informative weights.
_SAMPLE_ROWS = 20_000

Summary = tuple[Cells, Floats]


def fit(metric: MixedMetric, frame: Any) -> MixedMetric:
    """Fit `metric` on a Dask frame, and return it. It holds no rows afterwards.

    Kinds, ranges and levels are exact. Dispersions and quantiles come from some thousands of
    order statistics per partition.

    Parameters
    ----------
    metric : MixedMetric
        It is fitted in place.
    frame : Dask DataFrame
        The table.

    Returns
    -------
    MixedMetric
        The one that was given.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> table, _ = mixdist.make_mixed_blobs(200, random_state=0)
    >>> frame = dd.from_pandas(table, npartitions=2)
    >>> mixdist.distributed.fit(mixdist.MixedMetric(), frame).n_features_in_
    7
    """
    import dask

    require_dask("frame", frame)
    settings = settings_of(metric)
    header = Header(frame.columns.tolist(), labelled=True)
    kinds = [override.kind for override in overrides.resolve(header, *settings.reading.declared)]
    partitions = frame.to_delayed()
    summaries = dask.compute(*(dask.delayed(_summarize)(part, kinds) for part in partitions))
    lengths = [length for length, _ in summaries]
    by_column = list(zip(*(columns for length, columns in summaries if length)))
    counts = [np.concatenate([count for _, count in parts]) for parts in by_column]
    merged = Frame(
        header,
        pd.RangeIndex(sum(lengths)),
        lambda position: concatenate([cells for cells, _ in by_column[position]]),
        rows_are_real=False,
    )

    def over_partitions(task: Any, schema: Schema, *arguments: Any) -> Any:
        shared = dask.delayed(schema, traverse=False)
        return dask.compute(
            *(
                dask.delayed(task)(shared, part, number, *arguments)
                for number, part in enumerate(partitions)
            )
        )

    def sample() -> tuple[Floats, None]:
        return np.hstack(over_partitions(_sample, schema, _SAMPLE_ROWS / len(merged))), None

    with running_as(metric, "fit") as job:
        schema, _, diversities = fit_schema(merged, settings.reading, job, counts)
        schema = weighted(schema, diversities, settings, sample, job)
    filled = np.bincount([len(schema.columns)])
    if any(
        cells.gaps().any() for column in schema.columns for cells, _ in by_column[column.position]
    ):
        filled = np.sum(over_partitions(_filled_counts, schema), axis=0)
    learn_axes(adopt(metric, FittedMetric.of(schema, settings, filled)), lambda: sample()[0])
    return metric


def _summarize(partition: pd.DataFrame, kinds: list[str | None]) -> tuple[int, list[Summary]]:
    frame = as_frame(partition)
    summaries: list[Summary] = []
    for position, kind in enumerate(kinds):
        with frame.naming(position):
            cells = Numbers(np.empty(0)) if kind == "ignore" else frame.cells(position)
            summaries.append(_summary(cells, exact=kind not in (None, "numeric")))
    return len(frame), summaries


def _summary(cells: Cells, exact: bool) -> Summary:
    if isinstance(cells, Coded):
        counts = np.bincount(np.add(cells.codes, 1, dtype=np.intp))
        codes = np.flatnonzero(counts)
        return replace(cells, codes=codes - 1), counts[codes].astype(float)
    gaps = cells.gaps()
    values = np.sort(cells.values[~gaps] if gaps.any() else cells.values)
    changes = np.concatenate([[True], values[1:] != values[:-1], [True]])[: len(values) + 1]
    few = exact or np.count_nonzero(changes) <= _BUCKETS
    edges = np.flatnonzero(changes) if few else _bucket_edges(len(values))
    middles = values[(edges[:-1] + edges[1:]) // 2]
    # One missing cell stands for all of them.
    gap = cells.take(np.flatnonzero(gaps)[:1])
    observed = Numbers(middles) if isinstance(cells, Numbers) else replace(cells, values=middles)
    return concatenate([observed, gap]), np.append(np.diff(edges), [gaps.sum()] * len(gap)).astype(
        float
    )


def _bucket_edges(count: int) -> Array:
    """Ranks that cut the bulk evenly, and the tails down to single values."""
    tail = np.geomspace(1, count / 2, _BUCKETS // 4).astype(np.int64)
    return np.unique(
        np.concatenate([np.linspace(0, count, _BUCKETS + 1).astype(np.int64), tail, count - tail])
    )


def _sample(schema: Schema, partition: pd.DataFrame, number: int, share: float) -> Floats:
    drawn = np.random.default_rng(number).random(len(partition)) < share
    return schema.encode(partition[drawn]).cells


def _filled_counts(schema: Schema, partition: pd.DataFrame, number: int) -> Array:
    return np.bincount(
        _core.filled_cells(schema.encode(partition).cells), minlength=len(schema.columns) + 1
    )
