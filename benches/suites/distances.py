"""Distances."""

import numpy as np
from harness import Bench, blobs, compare, comparisons, timer
from mixdist import MixedMetric


def run(bench: Bench) -> None:
    comparisons()
    frame, gappy = blobs(10_000), blobs(10_000, missing_rate=0.05)

    def complete(n_jobs: int | None = None) -> np.ndarray:
        return MixedMetric(n_jobs=n_jobs).fit(frame).pairwise()

    peers = {
        "mixdist 0.1.0": bench.old("MixedMetric().fit(X).pairwise()", frame),
        "`np.full` of that shape": timer(lambda: np.full((10_000, 10_000), 1.0)),
        "ours, one thread": timer(lambda: complete(1)),
    }
    compare("`pairwise`, 10,000 rows", complete, peers)
    compare(
        "the same, 5% missing",
        lambda: MixedMetric().fit(gappy).pairwise(),
        {"ours, complete": timer(complete)},
    )

    large = blobs(1_000_000)
    compare(
        "`fit`, 1,000,000 rows",
        lambda: MixedMetric().fit(large),
        {"mixdist 0.1.0": bench.old("MixedMetric().fit(X)", large)},
    )
    for table in bench.tables(least_rows=10_000):
        peers = {"mixdist 0.1.0": bench.old("MixedMetric().fit(X)", table.frame)}
        compare(
            f"`fit`, {table.name}", lambda t=table: MixedMetric(**t.options).fit(t.frame), peers
        )
