"""Neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import sklearn.neighbors
from harness import Bench, Timer, blobs, compare, comparisons, heading, line, peak_megabytes, timer
from mixdist import BallTree, MixedMetric
from peers import exact_searches
from scipy.spatial import cKDTree
from sklearn.datasets import make_blobs

K = 10


def search(frame: pd.DataFrame, **options: Any) -> Any:
    return MixedMetric(**options).fit(frame).kneighbors(n_neighbors=K)


def forced(metric: MixedMetric, queries: pd.DataFrame | None, strategy: str) -> Any:
    index = metric._index(None)
    with index._running(strategy) as job:
        return index._searcher().nearest(index._queries(queries), K, job, strategy=strategy)


def run(bench: Bench) -> None:
    def all_rows(work: str, frame: pd.DataFrame, more: dict[str, Timer], **options: Any) -> None:
        peers = exact_searches(frame, MixedMetric(**options).fit(frame), K, bench.threads)
        compare(work, lambda: search(frame, **options), {**peers, **more})

    comparisons()
    small, medium, large = blobs(20_000), blobs(100_000), blobs(1_000_000)
    old = bench.old(f"MixedMetric().fit(X).kneighbors(n_neighbors={K})", small)
    all_rows(
        "blobs, 20,000 rows",
        small,
        {"mixdist 0.1.0": old, "ours, one thread": timer(lambda: search(small, n_jobs=1))},
    )
    all_rows(
        "blobs, 100,000 rows", medium, {"ours, one thread": timer(lambda: search(medium, n_jobs=1))}
    )
    all_rows("blobs, 1,000,000 rows", large, {})
    wide = blobs(20_000, n_numeric=30, n_nominal=10, n_noise_nominal=10)
    all_rows(
        "blobs, 20,000 rows, 50 columns",
        wide,
        {"our plain scan": timer(lambda: forced(MixedMetric().fit(wide), None, "scan"))},
    )
    for table in bench.tables(least_rows=10_000):
        frame = table.complete()
        all_rows(f"{table.name}, {len(frame):,} complete rows", frame, {}, **table.options)
        if len(frame) < len(table.frame):
            compare(
                f"{table.name}, all {len(table.frame):,} rows",
                lambda t=table: search(t.frame, **t.options),
                {},
            )

    gappy = blobs(100_000, missing_rate=0.05)
    compare(
        "blobs, 100,000 rows, 5% missing",
        lambda: search(gappy),
        {"ours, complete": timer(lambda: search(medium))},
    )
    repeated = large.iloc[np.random.default_rng(0).integers(20, size=len(large))]
    compare(
        "1,000,000 rows, 20 distinct",
        lambda: search(repeated),
        {"ours, blobs": timer(lambda: search(large))},
    )
    metric, row = MixedMetric().fit(large), large.iloc[[7]]
    compare(
        "one query, no index, 1,000,000 rows",
        lambda: metric.kneighbors(row, n_neighbors=K),
        {"our plain scan": timer(lambda: forced(metric, row, "scan"))},
    )
    index, record = metric.index(), row.iloc[0].to_dict()
    compare("one dict, index of 1,000,000 rows", lambda: index.kneighbors(record, K), {})
    compare("one-row frame, the same index", lambda: index.kneighbors(row, K), {})

    for dimensions in (8, 3):
        points = make_blobs(200_000, dimensions, centers=20, random_state=0)[0]
        peers = {"cKDTree": timer(lambda p=points: cKDTree(p).query(p, K, workers=bench.threads))}
        searcher = sklearn.neighbors.NearestNeighbors(
            n_neighbors=K, algorithm="ball_tree", n_jobs=bench.threads
        )
        peers["scikit-learn's BallTree"] = timer(
            lambda p=points, s=searcher: s.fit(p).kneighbors(p)
        )
        compare(
            f"`BallTree`, 200,000 points in {dimensions} dimensions",
            lambda p=points: BallTree(p).query(p, K),
            peers,
        )

    heading("All rows' 10 neighbours", "Peak memory beyond input and output")
    for frame in (small, large):
        line(
            f"blobs, {len(frame):,} rows",
            f"{peak_megabytes(search, frame) - len(frame) * K * 16 / 1e6:.0f} MB",
        )
