"""Exact neighbours between two Dask frames.

Reference partitions are dealt into a few lanes. Along a lane, each is indexed once and searched
with every query partition, which carries its best neighbours so far and prunes by them. The next
index waits until the last one is done with, so no more indexes are alive than there are lanes.
"""

import functools
import uuid
from collections import UserDict
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.mixed_metric import MixedMetric
from .._metric.row_index import RowIndex, warn_of_empty_rows
from .._table.frames import as_frame
from .._typing import Floats, Integers
from .._utils import arguments, jobs
from ..exceptions import TableWarning
from ._tasks import empty_like, for_workers, require_dask

# Distances, and keys that sort as global positions do: the partition above the row within it.
type Best = tuple[Floats, Integers] | None
_ROW_BITS = 32


def kneighbors(metric: MixedMetric, queries: Any, reference: Any, n_neighbors: int = 5) -> Any:
    """What `metric.kneighbors(queries, reference, n_neighbors)` gives in one process.

    Parameters
    ----------
    metric : MixedMetric
        A fitted one.
    queries, reference : Dask DataFrame
        The rows to find neighbours for, and those to search. A row of both finds itself.
    n_neighbors : int, default 5
        Neighbours per query.

    Returns
    -------
    Dask DataFrame
        Lazy, with `query` and `neighbor` by global position, `rank` from 0, and `distance`. A
        place that no row can fill has the neighbour -1 at distance inf.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> table, _ = mixdist.make_mixed_blobs(200, random_state=0)
    >>> frame = dd.from_pandas(table, npartitions=2)
    >>> metric = mixdist.MixedMetric().fit(table)
    >>> found = mixdist.distributed.kneighbors(metric, frame, frame, n_neighbors=1).compute()
    >>> found["neighbor"].tolist()[:3]
    [0, 1, 2]
    """
    import dask.dataframe as dd
    from dask import delayed

    k = arguments.whole("n_neighbors", n_neighbors)
    for name, frame in (("queries", queries), ("reference", reference)):
        require_dask(name, frame)
        metric._fitted.schema.locate(as_frame(empty_like(frame)))
    graph = _Graph()
    [shared] = graph.take([delayed(for_workers(metric._without_rows()), traverse=False)])
    asking, parts = graph.take(queries.to_delayed()), graph.take(reference.to_delayed())
    n_lanes = min(len(parts), _threads())
    lanes: list[list[Any]] = [[None] * len(asking) for _ in range(n_lanes)]
    sizes: list[Any] = []
    for number, part in enumerate(parts):
        lane, turn = lanes[number % n_lanes], None
        if number >= n_lanes:
            turn = [*(graph.add(_done, best) for best in lane), sizes[number - n_lanes]]
        index = graph.add(_index, shared, part, turn)
        sizes.append(graph.add(_size, index))
        lane[:] = [
            graph.add(_search, index, number, rows, best, k)
            for rows, best in zip(asking, lane, strict=True)
        ]
    starts = graph.add(_starts, shared, sizes)
    firsts = graph.add(np.cumsum, [0, *(graph.add(len, rows) for rows in asking)])
    results = [
        graph.add(_tidy, [lane[number] for lane in lanes], firsts, number, starts)
        for number in range(len(asking))
    ]
    meta = pd.DataFrame(
        {"query": 0, "rank": 0, "neighbor": 0, "distance": 0.0}, index=pd.RangeIndex(0)
    )
    return dd.from_graph(graph, meta, (None,) * (len(results) + 1), results, "kneighbors")


class _Graph(UserDict[Any, Any]):
    """Tasks by their keys. `dask.delayed` would copy all earlier tasks for each new one."""

    def __init__(self) -> None:
        super().__init__()
        self._token = uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        return self._token

    def take(self, parts: list[Any]) -> list[Any]:
        """The keys of one collection's delayed parts, which share their graph."""
        self.data.update(parts[0].dask)
        return [part.key for part in parts]

    def add(self, function: Any, *arguments: Any) -> Any:
        key = f"{function.__name__.lstrip('_')}-{self._token}", len(self)
        self.data[key] = function, *arguments
        return key


def _threads() -> int:
    """Of the cluster as it is now, or of this machine without one."""
    from distributed import default_client

    try:
        return max(sum(default_client().nthreads().values()), 2)
    except ValueError:
        return jobs.thread_count(None)


def _done(best: Best) -> None:
    """Depends on a search without holding its result."""


def _index(metric: MixedMetric, partition: pd.DataFrame, turn: Any) -> RowIndex:
    fitted = metric._fitted
    return RowIndex(fitted, fitted.encode(partition.reset_index(drop=True)))


def _size(index: RowIndex) -> tuple[int, int]:
    return len(index), index.n_left_out


def _starts(metric: MixedMetric, sizes: list[tuple[int, int]]) -> Integers:
    from distributed import warn

    # Dask's own function shows the warning on the client.
    say = functools.partial(warn, category=TableWarning)
    warn_of_empty_rows(sum(left_out for _, left_out in sizes), metric._fitted, say)
    return np.cumsum([0, *(length for length, _ in sizes)], dtype=np.int64)


def _search(index: RowIndex, number: int, queries: pd.DataFrame, best: Best, k: int) -> Best:
    ceilings = None if best is None else best[0][:, -1].copy()
    with jobs.running("kneighbors", n_jobs=1, progress=False) as job:
        distances, rows, _ = index.searcher().nearest(index.queries(queries), k, job, ceilings)
    rows[rows >= 0] += number << _ROW_BITS
    return (distances, rows) if best is None else _core.merge_nearest(best, (distances, rows))


def _tidy(
    lanes: list[tuple[Floats, Integers]], firsts: Integers, number: int, starts: Integers
) -> pd.DataFrame:
    distances, keys = functools.reduce(_core.merge_nearest, lanes)
    (n_queries, k), first = keys.shape, int(firsts[number])
    keys = keys.ravel()
    columns = {
        "query": np.repeat(np.arange(first, first + n_queries, dtype=np.int64), k),
        "rank": np.tile(np.arange(k, dtype=np.int64), n_queries),
        "neighbor": np.where(keys < 0, -1, starts[keys >> _ROW_BITS] + (keys & (2**_ROW_BITS - 1))),
        "distance": distances.ravel(),
    }
    return pd.DataFrame(
        columns, index=pd.RangeIndex(first * k, (first + n_queries) * k), copy=False
    )
