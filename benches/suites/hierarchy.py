"""Dendrograms and density clusters, beside their peers."""

import time
from functools import partial
from typing import Any

import fast_hdbscan
import fastcluster
import genieclust
import hdbscan
import numpy as np
import pandas as pd
from harness import Bench, blobs, compare, comparisons, race, timer
from mixdist import HDBSCAN, MixedMetric, linkage
from peers import l1_form
from sklearn.base import clone

ROWS = 20_000
MERGING = ("ward", "average", "complete")
Options = dict[str, Any]


def metric_of(options: Options, threads: int) -> MixedMetric:
    return MixedMetric(missing="expected", n_jobs=threads, **options)


def ours(work: str, options: Options, threads: int, frame: pd.DataFrame) -> Any:
    """One of our calls, from the frame: the metric is fitted within it."""
    metric = metric_of(options, threads)
    if work == "HDBSCAN":
        return HDBSCAN(metric=metric, n_jobs=threads).fit(frame)
    if work == "kneighbors":
        return metric.fit(frame).kneighbors()
    return linkage(frame, work, metric, n_jobs=threads)


def seconds(bench: Bench, work: str, frame: pd.DataFrame, options: Options) -> float:
    return race(timer(partial(ours, work, options, bench.threads, frame)))[0]


def fastcluster_seconds(distances: np.ndarray, method: str) -> float:
    """Given the matrix, whose pages are warm, and free to overwrite it."""
    own = np.sqrt(distances) if method == "ward" else distances.copy()
    start = time.perf_counter()
    fastcluster.linkage(own, method, preserve_input=False)
    return time.perf_counter() - start


def against_peers(bench: Bench, name: str, frame: pd.DataFrame, options: Options) -> None:
    metric = metric_of(options, bench.threads).fit(frame)
    distances, points = metric.pairwise(condensed=True), l1_form(frame, metric)
    peers = {
        method: {"`fastcluster`": partial(fastcluster_seconds, distances, method)}
        for method in (*MERGING, "single")
    }
    genie = genieclust.Genie(gini_threshold=1.0, metric="l1")
    # It would keep the spanning tree of the same array.
    peers["single"]["`genieclust`"] = timer(lambda: clone(genie).fit(points))
    # Their min_samples does not count the row itself.
    same = {"min_samples": 4, "metric": "manhattan"}
    exact = hdbscan.HDBSCAN(
        algorithm="boruvka_kdtree",
        approx_min_span_tree=False,
        core_dist_n_jobs=bench.threads,
        **same,
    )
    fast, singles = fast_hdbscan.HDBSCAN(**same), points.astype(np.float32)
    # It compiles its loops on first use.
    fast.fit(singles)
    peers["HDBSCAN"] = {
        "`fast_hdbscan` (approximate)": timer(partial(fast.fit, singles)),
        "`hdbscan`": timer(partial(exact.fit, points)),
    }
    for work, timers in peers.items():
        compare(f"{name}, {work}", partial(ours, work, options, bench.threads, frame), timers)


def with_gaps(bench: Bench, name: str, frame: pd.DataFrame, options: Options) -> None:
    """Only a peer that is given the matrix can take missing values."""
    distances = metric_of(options, bench.threads).fit(frame).pairwise(condensed=True)
    for method in ("ward", "average"):
        peers = {"`fastcluster`": partial(fastcluster_seconds, distances, method)}
        compare(f"{name}, {method}", partial(ours, method, options, bench.threads, frame), peers)


def run(bench: Bench) -> None:
    comparisons()
    for real in bench.tables(least_rows=ROWS, most_rows=100_000):
        against_peers(bench, real.name, real.complete().sample(ROWS, random_state=0), real.options)
    for real in bench.tables(least_rows=100_001):
        sample = real.frame.sample(ROWS, random_state=0)
        with_gaps(bench, f"{real.name} with its gaps", sample, real.options)
    with_gaps(bench, "blobs, 5% missing", blobs(ROWS, missing_rate=0.05), {})
