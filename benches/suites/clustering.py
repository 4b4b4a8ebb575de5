"""Clustering."""

from collections.abc import Iterator
from functools import partial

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
    peak_megabytes,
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
from sklearn.metrics import silhouette_score as silhouette_of_matrix

segments = partial(blobs, n_clusters=8, nominal_levels=8)


def fit(kind: type, frame: pd.DataFrame, **options: object) -> object:
    return kind(random_state=0, **options).fit(
        frame.iloc[:, :3] if kind is WeightedKMeans else frame
    )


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


def against_kmeans(bench: Bench) -> None:
    titles = "KPrototypes", "KMeans, one-hot", "Our cost against that", "KAMILA"
    heading("k = 8, ten starts", "Rows", *titles)
    for name, frame, options in large_tables(bench, 100_000):
        prototypes = partial(
            fit, KPrototypes, frame, metric=MixedMetric(**options), clip_quantile=0
        )
        ours, kmeans = prototypes(), KMeans(8, n_init=10, random_state=0)
        dense = one_hot(frame, ours.metric_, ours.gamma_).astype(np.float32)
        # One start of each form shows which suits the table.
        forms = {"dense": dense, "sparse": csr_array(dense)}
        trial = KMeans(8, n_init=1, random_state=0)
        _, form = min((timer(partial(trial.fit, cells))(), form) for form, cells in forms.items())
        own, theirs, kamila = race(
            timer(prototypes),
            timer(partial(kmeans.fit, forms[form])),
            timer(partial(fit, KAMILA, frame, metric=MixedMetric("equal", **options))),
        )
        cost = partial(prototype_cost, frame, ours.metric_, ours.gamma_)
        peer = f"{shown(theirs)}, {form} ({times_as_long(theirs, own)})"
        excess = cost(ours.labels_) / cost(kmeans.labels_) - 1
        line(name, f"{len(frame):,}", shown(own), peer, f"{excess:+.1%}", shown(kamila))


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
    heading("Silhouette, 10,000 rows, k = 8", "mixdist", "scikit-learn, given our matrix")
    for name, frame, options in large_tables(bench, 10_000):
        labels, metric = np.arange(len(frame)) % 8, MixedMetric(**options)
        matrix = MixedMetric(**options).fit(frame).pairwise(dtype=np.float32)
        ours, theirs = race(
            timer(partial(silhouette_score, frame, labels, metric)),
            timer(partial(silhouette_of_matrix, matrix, labels, metric="precomputed")),
        )
        line(name, shown(ours), f"{shown(theirs)} ({times_as_long(theirs, ours)})")


def silhouettes_with_gaps(_: Bench) -> None:
    def seconds(n_rows: int, missing: str, shape: dict[str, int]) -> str:
        frame, labels = blobs(n_rows, missing_rate=0.1, **shape), np.arange(n_rows) % 8
        metric = MixedMetric(missing=missing)
        return shown(timer(partial(silhouette_score, frame, labels, metric))())

    sizes = 10_000, 100_000, 1_000_000
    titles = (f'`"expected"`, {n_rows:,} rows' for n_rows in sizes)
    heading("Silhouette, 10% missing", *titles, '`"skip"`, 10,000', "One `iter_pairwise` pass")
    for shape in ({}, {"n_numeric": 25, "n_nominal": 23}):
        frame = blobs(sizes[0], missing_rate=0.1, **shape)
        line(
            f"{frame.shape[1]} columns",
            *(seconds(n_rows, "expected", shape) for n_rows in sizes),
            seconds(sizes[0], "skip", shape),
            shown(timer(partial(one_pass, frame))()),
        )


def one_pass(frame: pd.DataFrame) -> int:
    return sum(1 for _ in MixedMetric().fit(frame).iter_pairwise())


def memory(_: Bench) -> None:
    large = segments(1_000_000)
    heading("Peak memory, 1,000,000 rows", "k = 8", "k = 128")
    for kind in (KPrototypes, KAMILA, WeightedKMeans):
        peaks = (
            peak_megabytes(partial(fit, kind, n_clusters=k, n_init=2, max_iter=3), large)
            for k in (8, 128)
        )
        line(kind.__name__, *(f"{peak:.0f} MB" for peak in peaks))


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
    for table in (
        against_kmeans,
        against_others,
        silhouettes,
        silhouettes_with_gaps,
        memory,
        agreement,
    ):
        table(bench)
