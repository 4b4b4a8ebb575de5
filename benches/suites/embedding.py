"""Embedding."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Bench, blobs, compare, comparisons, heading, line
from mixdist import MixedMetric
from sklearn.neighbors import NearestNeighbors

WIDTHS = [
    ("random", None),
    *(("principal", d) for d in (128, 64, 32, 16)),
    ("random", 256),
    ("random", 64),
]


def embed(frame: pd.DataFrame, n_components: int | None = None) -> np.ndarray:
    return MixedMetric().fit(frame).transform(n_components=n_components)


def recall(metric: MixedMetric, vectors: np.ndarray, k: int = 10) -> float:
    """The share of Euclidean neighbours that are no further than the k-th true one."""
    found = NearestNeighbors(n_neighbors=k).fit(vectors).kneighbors(return_distance=False)
    distances = np.take_along_axis(metric.pairwise(), found, axis=1)
    return float((distances <= metric.kneighbors(n_neighbors=k)[0][:, -1:] + 1e-12).mean())


def run(bench: Bench) -> None:
    comparisons()
    frame = blobs(100_000)
    for width in (None, 256):
        old = bench.old(f"MixedMetric().fit(X).transform(n_components={width})", frame)
        compare(
            f"fit and `transform`, 100,000 rows, {width or 'all'} columns",
            partial(embed, frame, width),
            {"mixdist 0.1.0": old},
        )
    tables = list(bench.tables(10_000, 100_000))
    for table in tables:
        metric = partial(MixedMetric, n_components=128, projection="principal", **table.options)
        compare(
            f"fit and 128 principal axes, {table.name}",
            lambda m=metric, t=table: m().fit(t.frame).transform(t.frame[:1]),
            {},
        )

    heading(
        "Recall of 10 neighbours, 2,500 rows",
        *(f"{width} {kind}" if width else "Full width" for kind, width in WIDTHS),
    )
    for table in tables:
        metric = MixedMetric(**table.options).fit(table.complete().sample(2_500, random_state=0))
        recalls = (
            recall(metric, metric.transform(n_components=width, projection=kind))
            for kind, width in WIDTHS
        )
        line(
            f"{table.name} ({len(metric.get_feature_names_out())} features)",
            *(f"{value:.3f}" for value in recalls),
        )
