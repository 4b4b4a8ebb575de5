"""The fastest routes to the same results with general-purpose libraries.

The time to turn a frame into their input is not counted against them.
"""

import time
from collections.abc import Callable
from typing import Any

import faiss
import numpy as np
import pandas as pd
import pynanoflann
from harness import Timer
from mixdist import MixedMetric
from scipy.spatial import cKDTree

_SAMPLED_QUERIES = 400


def _form(
    frame: pd.DataFrame,
    metric: MixedMetric,
    numeric: Callable[[float], float],
    nominal: Callable[[float], float],
    fold: bool = False,
) -> np.ndarray:
    fitted, blocks = metric._fitted, []
    for column, cells in zip(fitted.schema.columns, fitted.encode(frame).cells, strict=True):
        cells = np.where(np.isnan(cells), column.typical, cells)
        if column.ordered:
            blocks.append((cells[:, None] - column.low) / column.range * numeric(column.weight))
        elif fold and len(column.levels) == 2:
            blocks.append(cells[:, None] * numeric(column.weight))
        else:
            blocks.append(
                (cells[:, None] == np.arange(len(column.levels))) * nominal(column.weight)
            )
    return np.hstack(blocks)


def l1_form(frame: pd.DataFrame, metric: MixedMetric) -> np.ndarray:
    """Weighted numbers and half-weight one-hot levels, whose L1 distance is Gower's.

    A column of two levels takes one dimension, which spares the peers work.
    """
    return _form(frame, metric, lambda w: w, lambda w: w / 2, fold=True) / len(metric.weights_)


def one_hot(frame: pd.DataFrame, metric: MixedMetric, gamma: float) -> np.ndarray:
    """The table for k-means whose squared distances are the costs of k-prototypes."""
    return _form(frame, metric, np.sqrt, lambda w: np.sqrt(gamma * w / 2))


def _scaled_up(
    build: Callable[[], Any], search: Callable[[Any, np.ndarray], Any], points: np.ndarray
) -> Timer:
    sample = np.random.default_rng(0).permutation(points)[:_SAMPLED_QUERIES]

    def run() -> float:
        start = time.perf_counter()
        index = build()
        built = time.perf_counter()
        search(index, sample)
        return built - start + (time.perf_counter() - built) * len(points) / len(sample)

    return run


def exact_searches(
    frame: pd.DataFrame, metric: MixedMetric, k: int, threads: int
) -> dict[str, Timer]:
    """All rows' neighbours, scaled up from a sample of queries."""
    points = l1_form(frame, metric)
    singles = points.astype(np.float32)

    def flat() -> faiss.Index:
        index = faiss.IndexFlat(singles.shape[1], faiss.METRIC_L1)
        index.add(singles)
        return index

    def nanoflann() -> Any:
        tree = pynanoflann.KDTree(k + 1, metric="l1", leaf_size=20)
        tree.fit(singles)
        return tree

    return {
        "nanoflann L1": _scaled_up(
            nanoflann, lambda tree, rows: tree.kneighbors(rows, n_jobs=threads), singles
        ),
        "FAISS flat L1": _scaled_up(flat, lambda index, rows: index.search(rows, k + 1), singles),
        "cKDTree L1": _scaled_up(
            lambda: cKDTree(points),
            lambda tree, rows: tree.query(rows, k + 1, p=1, workers=threads),
            points,
        ),
    }


def approximate_searches(
    points: np.ndarray, k: int, threads: int
) -> dict[str, Callable[[], np.ndarray]]:
    """Each builds its index, and returns k + 1 rows near each of `points`, itself among them."""
    # Importing it takes seconds, which other suites need not spend.
    from pynndescent import NNDescent

    singles = points.astype(np.float32)

    def descent() -> np.ndarray:
        index = NNDescent(singles, "manhattan", n_neighbors=k + 5, n_jobs=threads, random_state=0)
        return index.neighbor_graph[0][:, : k + 1]

    def small_world() -> np.ndarray:
        index = faiss.IndexHNSWFlat(singles.shape[1], 16, faiss.METRIC_L1)
        index.hnsw.efConstruction, index.hnsw.efSearch = 40, 24
        index.add(singles)
        return index.search(singles, k + 1)[1]

    return {"PyNNDescent": descent, "FAISS HNSW": small_world}


def recall(points: np.ndarray, found: np.ndarray, true: np.ndarray) -> float:
    """The share of true neighbours found, in a sample of rows. A row that ties with one counts."""
    shares = []
    for row in np.random.default_rng(0).permutation(len(points))[:2_000]:
        others = found[row][(found[row] != row) & (found[row] >= 0)][: true.shape[1]]
        distances = np.abs(points[[true[row, -1], *others]] - points[row]).sum(axis=1)
        shares.append(np.count_nonzero(distances[1:] <= distances[0] * (1 + 1e-6)) / true.shape[1])
    return float(np.mean(shares))


def prototype_cost(
    frame: pd.DataFrame, metric: MixedMetric, gamma: float, labels: np.ndarray
) -> float:
    """The objective of k-prototypes for any labelling, with its best centres."""
    cost = 0.0
    for column, cells in zip(
        metric._fitted.schema.columns, metric._fitted.encode(frame).cells, strict=True
    ):
        groups = pd.Series(cells).groupby(labels)
        if column.ordered:
            cost += (
                column.weight * ((cells - groups.transform("mean")) ** 2).sum() / column.range**2
            )
        else:
            cost += (
                gamma
                * column.weight
                * (len(cells) - groups.value_counts().groupby(level=0).max().sum())
            )
    return cost
