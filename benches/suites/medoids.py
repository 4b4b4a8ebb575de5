"""K-medoids."""

from collections.abc import Iterator
from functools import partial

import kmedoids
import numpy as np
import pandas as pd
from harness import Bench, heading, line, race, shown, timer, times_as_long
from mixdist import KMedoids, MixedMetric
from onebatch import OneBatchPAM
from peers import l1_form

ROWS = 20_000


def samples(bench: Bench) -> Iterator[tuple[str, pd.DataFrame, MixedMetric]]:
    """Complete rows of the large tables, each with an unfitted metric."""
    for table in bench.tables(least_rows=ROWS, most_rows=100_000):
        frame = table.frame.dropna().sample(ROWS, random_state=0).reset_index(drop=True)
        yield table.name, frame, MixedMetric(missing="expected", **table.options)


def fit(frame: pd.DataFrame, k: int, metric: MixedMetric) -> KMedoids:
    return KMedoids(k, metric=metric, random_state=0).fit(frame)


def cost(frame: pd.DataFrame, metric: MixedMetric, medoids: np.ndarray) -> float:
    return metric.pairwise(frame.iloc[medoids], frame).min(axis=0).sum()


def race_on(bench: Bench, name: str, frame: pd.DataFrame, metric: MixedMetric) -> None:
    fitted = fit(frame, 1, metric).metric_
    matrix = fitted.pairwise(frame, dtype=np.float32)
    points = l1_form(frame, fitted).astype(np.float32)
    for k in (8, 50):
        batch = OneBatchPAM(k, distance="manhattan", n_jobs=bench.threads, random_state=0)
        pam = kmedoids.KMedoids(k, method="fasterpam", random_state=0)
        ours, *theirs = race(
            timer(partial(fit, frame, k, metric)),
            timer(partial(pam.fit, matrix)),
            timer(partial(batch.fit, points)),
        )
        own, cells = fit(frame, k, metric).cost_, []
        for seconds, peer in zip(theirs, (pam, batch), strict=True):
            cells.append(f"{shown(seconds)} ({times_as_long(seconds, ours)})")
            cells.append(f"{own / cost(frame, fitted, peer.medoid_indices_) - 1:+.2%}")
        line(name, k, shown(ours), *cells)


def run(bench: Bench) -> None:
    heading("20,000 rows", "k", "KMedoids", "FasterPAM", "Our cost", "OneBatchPAM", "Our cost")
    for sample in samples(bench):
        race_on(bench, *sample)
