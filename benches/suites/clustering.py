"""Clustering."""

from collections.abc import Iterator
from functools import partial

import faiss
import kmedoids
import kmodes.kprototypes
import numpy as np
import pandas as pd
from harness import (
    Bench,
    blobs,
    compare,
    comparisons,
    heading,
    line,
    race,
    shown,
    timer,
    times_as_long,
)
from mixdist import KAMILA, KMedoids, KPrototypes, MixedMetric, WeightedKMeans, silhouette_score
from peers import one_hot, prototype_cost
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

segments = partial(blobs, n_clusters=8, nominal_levels=8)


def fit(kind: type, frame: pd.DataFrame, **options: object) -> object:
    return kind(random_state=0, **options).fit(frame)


def against_kmodes(bench: Bench, frame: pd.DataFrame) -> None:
    numbers = frame.columns[:3]
    scaled = frame.assign(
        **{name: frame[name] / np.ptp(frame[name]) for name in numbers}
    ).to_numpy()
    peer = kmodes.kprototypes.KPrototypes(8, n_init=10, random_state=0, n_jobs=bench.threads)
    compare(
        f"KPrototypes, {len(frame):,} rows",
        partial(fit, KPrototypes, frame),
        {"`kmodes`": timer(lambda: peer.fit(scaled, categorical=[3, 4, 5, 6]))},
    )


def large_tables(bench: Bench, most_rows: int) -> Iterator[tuple[str, pd.DataFrame, dict]]:
    """Complete rows, and the metric's options."""
    for table in bench.tables(least_rows=10_000):
        frame = table.complete()
        yield table.name, frame.sample(min(most_rows, len(frame)), random_state=0), table.options
    yield "blobs", segments(most_rows), {}


def faiss_labels(points: np.ndarray) -> np.ndarray:
    """By default it trains on 256 rows per cluster."""
    kmeans = faiss.Kmeans(points.shape[1], 8, nredo=10)
    kmeans.train(points)
    return kmeans.assign(points)[1]


def against_kmeans(bench: Bench) -> None:
    peers = "scikit-learn", "Our cost", "FAISS, on a sample", "Our cost"
    heading("k = 8, ten starts", "Rows", "KAMILA", "KPrototypes", *peers)
    for name, frame, options in large_tables(bench, 100_000):
        prototypes = partial(
            fit, KPrototypes, frame, metric=MixedMetric(**options), clip_quantile=0
        )
        ours, kmeans = prototypes(), KMeans(8, n_init=10, random_state=0)
        dense = one_hot(frame, ours.metric_, ours.gamma_).astype(np.float32)
        # One start of each form shows which suits the table.
        trial = KMeans(8, n_init=1, random_state=0)
        form = min(dense, csr_array(dense), key=lambda cells: timer(partial(trial.fit, cells))())
        own, kamila, *theirs = race(
            timer(prototypes),
            timer(partial(fit, KAMILA, frame, metric=MixedMetric(**options))),
            timer(partial(kmeans.fit, form)),
            timer(partial(faiss_labels, dense)),
        )
        cost, cells = partial(prototype_cost, frame, ours.metric_, ours.gamma_), []
        for seconds, labels in zip(theirs, (kmeans.labels_, faiss_labels(dense)), strict=True):
            cells.append(f"{shown(seconds)} ({times_as_long(seconds, own)})")
            cells.append(f"{cost(ours.labels_) / cost(labels) - 1:+.1%}")
        line(name, f"{len(frame):,}", shown(kamila), shown(own), *cells)


def against_others(bench: Bench) -> None:
    comparisons()
    against_kmodes(bench, segments(2_000))
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(1_000_000, 8)), random.random(1_000_000)
    same = {"init": points[:16], "n_init": 1, "max_iter": 30, "tol": 0}
    peers = {
        "scikit-learn's KMeans": timer(
            lambda: KMeans(16, **same).fit(points, sample_weight=weights)
        )
    }
    compare(
        "WeightedKMeans, 1,000,000 × 8, k = 16, 30 passes",
        lambda: WeightedKMeans(16, **same).fit(points, sample_weight=weights),
        peers,
    )


def silhouettes(bench: Bench) -> None:
    heading("Silhouette, 10,000 rows, k = 8", "mixdist", "`kmedoids`, given our matrix")
    for name, frame, options in large_tables(bench, 10_000):
        labels, metric = np.arange(len(frame)) % 8, MixedMetric(**options)
        matrix = MixedMetric(**options).fit(frame).pairwise(dtype=np.float32)
        ours, theirs = race(
            timer(partial(silhouette_score, frame, labels, metric)),
            timer(partial(kmedoids.silhouette, matrix, labels, n_cpu=bench.threads)),
        )
        line(name, shown(ours), f"{shown(theirs)} ({times_as_long(theirs, ours)})")


def agreement(bench: Bench) -> None:
    heading("Mean ARI over five seeds, true k", "KAMILA", "KPrototypes", "KMedoids")
    scores = []
    for real in (table for table in bench.tables(most_rows=100_000) if table.labels is not None):
        metrics = {
            KAMILA: MixedMetric("equal", **real.options),
            KPrototypes: MixedMetric(**real.options),
            KMedoids: MixedMetric(missing="expected", **real.options),
        }
        fits = [
            [
                kind(real.labels.nunique(), metric=metric, random_state=seed).fit_predict(
                    real.frame
                )
                for seed in range(5)
            ]
            for kind, metric in metrics.items()
        ]
        scores.append(
            [np.mean([adjusted_rand_score(real.labels, labels) for labels in own]) for own in fits]
        )
        line(real.name, *(f"{score:.3f}" for score in scores[-1]))
    if scores:
        line("mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def run(bench: Bench) -> None:
    for table in (against_kmeans, against_others, silhouettes, agreement):
        table(bench)
