"""Silhouette, imputation and informative weights."""

from __future__ import annotations

import numpy as np
import pandas as pd
from harness import Bench, RealTable, blobs, compare, comparisons, heading, line, timer
from mixdist import MixedImputer, MixedMetric, silhouette_score
from sklearn.impute import KNNImputer


def purity(metric: MixedMetric, labels: pd.Series) -> float:
    classes = labels.to_numpy()
    return float((classes[metric.kneighbors(n_neighbors=10)[1]] == classes[:, None]).mean())


def with_noise(table: RealTable) -> None:
    random = np.random.default_rng(0)
    copies = {
        f"{name} copy": random.permutation(column.to_numpy())
        for name, column in table.frame.items()
    }
    options = {
        key: {**given, **{f"{name} copy": value for name, value in given.items()}}
        for key, given in table.options.items()
    }
    noisy = table.frame.assign(**copies)
    informative = MixedMetric("informative", **options).fit(noisy)
    metrics = (
        MixedMetric(**table.options).fit(table.frame),
        MixedMetric(**options).fit(noisy),
        informative,
    )
    share = informative.column_report()["share"].reindex(list(copies)).sum()
    line(table.name, f"{share:.1%}", *(f"{purity(metric, table.labels):.3f}" for metric in metrics))


def hidden_cells(table: RealTable) -> None:
    truth = table.complete()
    hidden = truth.mask(np.random.default_rng(0).random(truth.shape) < 0.1)
    typical = {
        name: column.median() if column.dtype.kind == "f" else column.mode()[0]
        for name, column in hidden.items()
    }
    filled = MixedImputer(metric=MixedMetric(missing="expected", **table.options)).fit_transform(
        hidden
    )
    metric = MixedMetric(**table.options).fit(truth)
    line(
        table.name,
        *(
            f"{metric.explain_pairs(truth, guess).sum(axis=1).mean():.5f}"
            for guess in (filled, hidden.fillna(typical))
        ),
    )


def run(bench: Bench) -> None:
    comparisons()
    small, large = blobs(10_000), blobs(1_000_000, n_clusters=8)
    labels = np.arange(len(large)) % 8
    old = bench.old(
        "silhouette_score(MixedMetric().fit(X).pairwise(), X.index % 8, metric='precomputed')",
        small,
    )
    compare(
        "silhouette, 10,000 rows",
        lambda: silhouette_score(small, labels[:10_000]),
        {"mixdist 0.1.0 and scikit-learn": old},
    )
    search = timer(lambda: MixedMetric().fit(large).kneighbors(n_neighbors=10))
    compare(
        "silhouette, 1,000,000 rows, 8 clusters",
        lambda: silhouette_score(large, labels),
        {"our `kneighbors`": search},
    )
    numbers = blobs(20_000, n_numeric=10, n_nominal=0, n_noise_nominal=0, missing_rate=0.1)
    peers = {"scikit-learn's KNNImputer": timer(lambda: KNNImputer().fit_transform(numbers))}
    compare(
        "imputer, 20,000 × 10 numbers, 10% missing",
        lambda: MixedImputer().fit_transform(numbers),
        peers,
    )

    tables = [table for table in bench.tables() if table.labels is not None]
    heading(
        "With a shuffled copy of each column",
        "Copies' share, informative",
        "Purity: clean table",
        "balanced",
        "informative",
    )
    for table in tables:
        with_noise(table)
    heading("Distance to the truth, 10% of cells hidden", "MixedImputer", "Median and mode")
    for table in (table for table in tables if len(table.complete()) > 100):
        hidden_cells(table)
