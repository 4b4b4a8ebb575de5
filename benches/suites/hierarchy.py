"""Dendrograms and density clusters, beside their peers."""

import statistics
import time
from functools import partial
from typing import Any

import fastcluster
import genieclust
import hdbscan
import numpy as np
import pandas as pd
import sklearn.cluster
from harness import Bench, heading, line, shown, timer, times_as_long
from mixdist import HDBSCAN, MixedMetric, linkage
from peers import l1_form
from sklearn.metrics import adjusted_rand_score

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
    if work == "iter_pairwise":
        return sum(stop - start for start, stop, _ in metric.fit(frame).iter_pairwise())
    if work == "duplicate_groups":
        return metric.fit(frame).index().duplicate_groups()
    return linkage(frame, work, metric, n_jobs=threads)


def seconds(bench: Bench, work: str, frame: pd.DataFrame, options: Options) -> float:
    """A slow call is timed once."""
    run = timer(partial(ours, work, options, bench.threads, frame))
    return first if (first := run()) > 0.5 else statistics.median(run() for _ in range(3))


def fastcluster_seconds(distances: np.ndarray, method: str) -> float:
    """Given the matrix, whose pages are warm, and free to overwrite it."""
    own = np.sqrt(distances) if method == "ward" else distances.copy()
    start = time.perf_counter()
    fastcluster.linkage(own, method, preserve_input=False)
    return time.perf_counter() - start


def against_peers(bench: Bench, name: str, frame: pd.DataFrame, options: Options) -> None:
    def report(work: str, peer: str, theirs: float) -> None:
        own = seconds(bench, work, frame, options)
        line(name, work, shown(own), peer, shown(theirs), times_as_long(theirs, own))

    metric = metric_of(options, bench.threads).fit(frame)
    distances, points = metric.pairwise(condensed=True), l1_form(frame, metric)
    for method in MERGING:
        report(method, "`fastcluster`", fastcluster_seconds(distances, method))
    genie = genieclust.Genie(gini_threshold=1.0, metric="l1")
    singles = {
        "`fastcluster`": fastcluster_seconds(distances, "single"),
        "`genieclust`": timer(partial(genie.fit, points))(),
    }
    report("single", *min(singles.items(), key=lambda peer: peer[1]))
    # Its min_samples does not count the row itself.
    exact = {"min_samples": 4, "approx_min_span_tree": False, "core_dist_n_jobs": bench.threads}
    peer = hdbscan.HDBSCAN(metric="manhattan", algorithm="boruvka_kdtree", **exact)
    report("HDBSCAN", "`hdbscan`", timer(partial(peer.fit, points))())


def agreement(bench: Bench) -> None:
    heading("HDBSCAN's ARI, at most 5,000 rows", "With scikit-learn", "Of it with itself, shuffled")
    for real in bench.tables(least_rows=10_000):
        frame = real.frame.sample(min(len(real.frame), 5_000), random_state=0)
        model = ours("HDBSCAN", real.options, bench.threads, frame)
        distances = model.metric_.pairwise(frame)
        peer = sklearn.cluster.HDBSCAN(metric="precomputed", copy=True)
        theirs, order = (
            peer.fit_predict(distances),
            np.random.default_rng(0).permutation(len(frame)),
        )
        pairs = [
            (model.labels_, theirs),
            (theirs[order], peer.fit_predict(distances[order][:, order])),
        ]
        line(real.name, *(f"{adjusted_rand_score(*pair):.3f}" for pair in pairs))


def run(bench: Bench) -> None:
    heading(f"{ROWS:,} rows of", "Work", "mixdist", "Beside", "Its time", "Its time ÷ ours")
    for real in bench.tables(least_rows=ROWS, most_rows=100_000):
        against_peers(bench, real.name, real.complete().sample(ROWS, random_state=0), real.options)
    agreement(bench)
