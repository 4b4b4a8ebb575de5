"""Clustering."""

from __future__ import annotations

from functools import partial

import kmodes.kprototypes
import numpy as np
import pandas as pd
from harness import Bench, blobs, compare, comparisons, heading, line, peak_megabytes, timer
from mixdist import KAMILA, KPrototypes, MixedMetric, WeightedKMeans
from peers import one_hot, prototype_cost
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

segments = partial(blobs, n_clusters=8, nominal_levels=8)
OLD = "{}(n_clusters=8, random_state=0).fit(X).labels_"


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


def run(bench: Bench) -> None:
    comparisons()
    tiny, small, medium, large = (segments(n) for n in (300, 10_000, 100_000, 1_000_000))
    ours = fit(KPrototypes, medium)
    table, kmeans = one_hot(medium, ours.metric_, ours.gamma_), KMeans(8, n_init=10, random_state=0)
    peers = {
        "mixdist 0.1.0": bench.old(OLD.format("KPrototypes"), medium),
        "scikit-learn's KMeans, one-hot": timer(lambda: kmeans.fit(table)),
        "ours, Modha–Spangler": timer(partial(fit, KPrototypes, medium, gamma="modha-spangler")),
        "our KAMILA": timer(partial(fit, KAMILA, medium)),
        "ours, one thread": timer(partial(fit, KPrototypes, medium, n_jobs=1)),
    }
    compare("KPrototypes, 100,000 rows", partial(fit, KPrototypes, medium), peers)
    once = partial(fit, KPrototypes, large, n_init=1)
    compare(
        "KPrototypes, 1,000,000 rows, one start",
        once,
        {"ours, one thread": timer(partial(once, n_jobs=1))},
    )
    against_kmodes(bench, segments(2_000))
    compare(
        "KAMILA, 10,000 rows",
        partial(fit, KAMILA, small),
        {"mixdist 0.1.0": bench.old(OLD.format("KAMILA"), small)},
    )
    for kind, old in (
        (KPrototypes, "KPrototypes"),
        (KAMILA, "KAMILA"),
        (WeightedKMeans, "KPrototypes"),
    ):
        peers = {f"mixdist 0.1.0's {old}": bench.old(OLD.format(old), tiny)}
        compare(f"{kind.__name__}, 300 rows", partial(fit, kind, tiny), peers)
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

    heading("Labels of 100,000 rows from", "K-prototypes cost")
    old_labels = bench.ask_old(OLD.format("KPrototypes"), medium)[1]
    for name, labels in (
        ("KPrototypes", ours.labels_),
        ("mixdist 0.1.0", old_labels),
        ("KMeans, one-hot", kmeans.labels_),
    ):
        line(name, f"{prototype_cost(medium, ours.metric_, ours.gamma_, labels):,.1f}")

    heading("Peak memory, 1,000,000 rows", "k = 8", "k = 128")
    for kind in (KPrototypes, KAMILA, WeightedKMeans):
        peaks = (
            peak_megabytes(partial(fit, kind, n_clusters=k, n_init=2, max_iter=3), large)
            for k in (8, 128)
        )
        line(kind.__name__, *(f"{peak:.0f} MB" for peak in peaks))

    heading("Mean ARI over five seeds, true k", "KAMILA", "KPrototypes")
    scores = []
    for real in (table for table in bench.tables(most_rows=10_000) if table.labels is not None):
        metrics = {
            KAMILA: MixedMetric("equal", **real.options),
            KPrototypes: MixedMetric(**real.options),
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
