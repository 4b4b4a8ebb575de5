"""Fits a metric from summaries of the partitions."""

from typing import Any

import numpy as np
import pandas as pd

from .._metric.fitted import FittedMetric
from .._metric.mixed_metric import MixedMetric
from .._metric.settings import Settings
from .._metric.supervised import supervised
from .._metric.weights import weighted
from .._schema import overrides
from .._schema.fitting import fit_schema
from .._schema.schema import Rows, Schema
from .._table.frames import Header
from .._typing import Array, Floats
from .._utils.messages import brief
from ._summaries import Summaries
from ._tasks import is_dask, require_dask

# Rows for informative and supervised weights, and for principal axes.
_SAMPLE_ROWS = 20_000
_ALIGN_Y = "take y from the same Dask frame, as in frame[label]"


def fit(metric: MixedMetric, frame: Any, y: Any = None) -> MixedMetric:
    """Fit `metric` on a Dask frame, and return it. It holds no rows afterwards.

    Kinds, ranges and levels are exact. Dispersions and quantiles come from some thousands of
    order statistics per partition.

    Parameters
    ----------
    metric : MixedMetric
        It is fitted in place.
    frame : Dask DataFrame
        The table.
    y : Dask Series, optional
        With the partitions of `frame`. Only `weights="supervised"` reads it.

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
    require_dask("frame", frame)
    settings = Settings.of(metric.get_params(deep=False))
    targets = _partitions_of_y(y, frame) if settings.scheme == "supervised" else None
    header = Header(frame.columns.tolist(), labelled=True)
    kinds = [override.kind for override in overrides.resolve(header, *settings.reading.declared)]
    summaries = Summaries(frame, kinds)
    merged = summaries.as_frame()

    def sample() -> tuple[Floats, Any]:
        return _sample(schema, frame, targets, _SAMPLE_ROWS / len(merged))

    with metric._running("fit") as job:
        schema, _, diversities = fit_schema(merged, settings.reading, job, summaries)
        schema = weighted(schema, diversities, settings, lambda: sample()[0], job)
    filled = np.bincount([len(schema.slots)])
    if any(column.gaps(merged.cells(column.position)).any() for column in schema.columns):
        filled = np.sum(_computed(_filled_counts, schema, frame.to_delayed()), axis=0)
    fitted = FittedMetric.of(schema, settings, filled)
    if settings.scheme == "supervised":
        with metric._running("fit") as job:
            fitted = supervised(fitted, *sample(), settings.emphasis, job)
    if metric.n_components is not None and metric.projection != "random":
        cells = sample()[0]
        metric._adopt(fitted.with_rows(Rows(cells, pd.RangeIndex(cells.shape[1]))))._learn_axes()
        fitted = metric._fitted.without_rows()
    return metric._adopt(fitted)


def _partitions_of_y(y: Any, frame: Any) -> list[Any]:
    if not is_dask(y) or y.npartitions != frame.npartitions:
        given = f"one with {y.npartitions}" if is_dask(y) else brief(type(y))
        raise ValueError(
            f"weights='supervised' needs y as a Dask Series with the frame's {frame.npartitions} "
            f"partitions, got {given}; {_ALIGN_Y}"
        )
    return list(y.to_delayed(optimize_graph=False))


def _computed(task: Any, schema: Schema, *arguments: Any) -> Any:
    """`task(schema, ...)` for each partition, which has one item in each of the `arguments`."""
    import dask

    shared = dask.delayed(schema, traverse=False)
    return dask.compute(*(dask.delayed(task)(shared, *own) for own in zip(*arguments, strict=True)))


def _sample(schema: Schema, frame: Any, targets: Any, share: float) -> tuple[Floats, Any]:
    # Dask's optimiser joins small partitions, and might join those of y otherwise.
    parts = frame.to_delayed(optimize_graph=targets is None)
    count = len(parts)
    found = _computed(
        _drawn, schema, parts, targets or [None] * count, range(count), [share] * count
    )
    cells, answers = zip(*found, strict=True)
    return np.hstack(cells), pd.concat(answers) if targets else None


def _drawn(
    schema: Schema, partition: pd.DataFrame, y: Any, number: int, share: float
) -> tuple[Floats, Any]:
    if y is not None and not y.index.equals(partition.index):
        raise ValueError(f"in partition {number}, y has other rows than the frame; {_ALIGN_Y}")
    drawn = np.random.default_rng(number).random(len(partition)) < share
    return schema.encode(partition[drawn]).cells, None if y is None else y[drawn]


def _filled_counts(schema: Schema, partition: pd.DataFrame) -> Array:
    return np.bincount(
        schema.filled_counts(schema.encode(partition).cells), minlength=len(schema.columns) + 1
    )
