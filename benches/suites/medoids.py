"""K-medoids."""

from collections.abc import Iterator
from functools import partial

import kmedoids
import numpy as np
import pandas as pd
from harness import Bench, blobs, heading, line, peak_megabytes, race, shown, timer, times_as_long
from mixdist import KMedoids, MixedMetric
from onebatch import OneBatchPAM
from peers import l1_form

ROWS = 20_000


def samples(bench: Bench) -> Iterator[tuple[str, pd.DataFrame, MixedMetric]]:
    """Complete rows of the large tables, each with an unfitted metric."""
    for table in bench.tables(least_rows=ROWS, most_rows=100_000):
        frame = table.frame.dropna().sample(ROWS, random_state=0).reset_index(drop=True)
        yield table.name, frame, MixedMetric(missing="expected", **table.options)


def fit(
    frame: pd.DataFrame, k: int = 8, metric: MixedMetric | None = None, seed: int = 0
) -> KMedoids:
    return KMedoids(k, metric=metric, random_state=seed).fit(frame)


def cost(frame: pd.DataFrame, metric: MixedMetric, medoids: np.ndarray) -> float:
    return metric.pairwise(frame.iloc[medoids], frame).min(axis=0).sum()


def race_on(bench: Bench, name: str, frame: pd.DataFrame, metric: MixedMetric) -> None:
    fitted = fit(frame, 1, metric).metric_
    matrix = fitted.pairwise(frame, dtype=np.float32)
    points = l1_form(frame, fitted).astype(np.float32)
    for k in (8, 50):
        batch = OneBatchPAM(k, distance="manhattan", n_jobs=bench.threads, random_state=0)
        ours, onebatch = race(
            timer(partial(fit, frame, k, metric)), timer(partial(batch.fit, points))
        )
        full = timer(partial(kmedoids.fasterpam, matrix, k, random_state=0, n_cpu=bench.threads))()
        excess = fit(frame, k, metric).cost_ / cost(frame, fitted, batch.medoid_indices_) - 1
        peers = (f"{shown(own)} ({times_as_long(own, ours)})" for own in (full, onebatch))
        line(name, k, shown(ours), *peers, f"{excess:+.2%}")


def speed(bench: Bench) -> None:
    heading("20,000 rows", "k", "KMedoids", "FasterPAM", "OneBatchPAM", "Our cost against that")
    for sample in samples(bench):
        race_on(bench, *sample)


def shapes(_: Bench) -> None:
    heading("k = 8", "100 rows", "10,000", "100,000", "1,000,000")
    tables = {
        "blobs": blobs,
        "sorted": lambda n: blobs(n).sort_values("num_0"),
        "evenly spaced": lambda n: pd.DataFrame({"x": np.linspace(0, 1, n)}),
        "20 distinct rows": lambda n: blobs(20).iloc[np.arange(n) % 20],
        "50 columns": partial(blobs, n_numeric=25, n_nominal=23),
        "30% missing": partial(blobs, missing_rate=0.3),
    }
    for name, make in tables.items():
        frames = map(make, (100, 10_000, 100_000, 1_000_000))
        line(name, *(shown(timer(partial(fit, frame))()) for frame in frames))


def a_million(_: Bench) -> None:
    heading("1,000,000 blobs", "KMedoids, k = 8", "Our `kneighbors`", "Peak memory")
    frame = blobs(1_000_000)
    search = timer(lambda: MixedMetric().fit(frame).kneighbors(n_neighbors=10))
    seconds = race(timer(partial(fit, frame)), search)
    line("", *map(shown, seconds), f"{peak_megabytes(fit, frame):.0f} MB")


def run(bench: Bench) -> None:
    for table in (speed, shapes, a_million):
        table(bench)
