"""Neighbours."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import search_tables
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
from mixdist import BallTree, MixedImputer, MixedMetric
from scipy.spatial import cKDTree
from sklearn.datasets import make_blobs

K = 10
WIDE = {"n_numeric": 30, "n_nominal": 10, "n_noise_nominal": 10}
_SAMPLED_ROWS = 1_000


def search(frame: pd.DataFrame, **options: Any) -> Any:
    return MixedMetric(**options).fit(frame).kneighbors(n_neighbors=K)


def shapes() -> dict[str, tuple[pd.DataFrame, dict[str, Any]]]:
    def baskets(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
        return frame, {"kinds": dict.fromkeys(frame, "asymmetric")}

    votes = search_tables.with_gaps("stevedata/TV16")
    return {
        "TV16 with its gaps": (votes, {}),
        'the same, `missing="expected"`': (votes, {"missing": "expected"}),
        "anes_partytherms with its gaps": (
            search_tables.with_gaps("stevedata/anes_partytherms"),
            {},
        ),
        "blobs": (blobs(20_000, **WIDE), {}),
        "blobs, 5% missing": (blobs(20_000, missing_rate=0.05, **WIDE), {}),
        "flags, 3% set": (search_tables.flags(20_000, 200, 0.03), {}),
        "baskets, 3% set": baskets(search_tables.flags(8_000, 200, 0.03)),
        "baskets, 10% set": baskets(search_tables.flags(30_000, 20, 0.1)),
    }


def beside_every_distance() -> None:
    heading("Table", "Rows × columns", "10 neighbours", "Every distance", "Ratio")
    for name, (frame, options) in shapes().items():
        metric, sample = MixedMetric(**options).fit(frame), frame.head(_SAMPLED_ROWS)

        def one_pass(metric: MixedMetric = metric, pair: Any = (sample, frame)) -> None:
            for _ in metric.iter_pairwise(*pair):
                pass

        ours, every = race(
            timer(partial(search, frame, **options)), timer(one_pass, len(frame) / len(sample))
        )
        size = f"{len(frame):,} × {frame.shape[1]}"
        line(name, size, shown(ours), shown(every), times_as_long(every, ours))


def questions() -> dict[str, Callable[[], Any]]:
    votes, gappy = (
        read("stevedata/TV16") for read in (search_tables.complete, search_tables.with_gaps)
    )
    radius = float(np.median(search(votes)[0][:, -1]))
    even, odd = votes.iloc[::2], votes.iloc[1::2]
    return {
        "half of TV16 against the other half": lambda: (
            MixedMetric().fit(even).kneighbors(odd, n_neighbors=K)
        ),
        "TV16, within the median tenth distance": lambda: (
            MixedMetric().fit(votes).index().radius_neighbors(radius=radius)
        ),
        'TV16, `match_on="female"`': lambda: (
            MixedMetric().fit(votes).index().kneighbors(n_neighbors=K, match_on="female")
        ),
        "`MixedImputer` on TV16 with its gaps": lambda: MixedImputer().fit_transform(gappy),
    }


def run(bench: Bench) -> None:
    beside_every_distance()

    comparisons()
    for work, call in questions().items():
        compare(work, call, {})
    small, large = blobs(20_000), blobs(1_000_000)
    old = bench.old(f"MixedMetric().fit(X).kneighbors(n_neighbors={K})", small)
    compare("blobs, 20,000 × 7", lambda: search(small), {"mixdist 0.1.0": old})
    alone = timer(lambda: search(large, n_jobs=1))
    compare("blobs, 1,000,000 × 7", lambda: search(large), {"ours, one thread": alone})
    for table in bench.tables(least_rows=50_000):
        work = f"{table.name}, {len(table.frame):,} rows"
        compare(work, partial(search, table.frame, **table.options), {})
    repeated = large.iloc[np.random.default_rng(0).integers(20, size=len(large))]
    compare("1,000,000 rows, 20 distinct", lambda: search(repeated), {})
    index, record = MixedMetric().fit(large).index(), large.iloc[7].to_dict()
    compare("one dict, index of 1,000,000 rows", lambda: index.kneighbors(record, K), {})

    for dimensions in (8, 3):
        points = make_blobs(200_000, dimensions, centers=20, random_state=0)[0]
        compare(
            f"`BallTree`, 200,000 points in {dimensions} dimensions",
            lambda p=points: BallTree(p).query(p, K),
            {"cKDTree": timer(lambda p=points: cKDTree(p).query(p, K, workers=bench.threads))},
        )

    heading("All rows' 10 neighbours", "Peak memory beyond input and output")
    for frame in (small, large):
        line(
            f"blobs, {len(frame):,} rows",
            f"{peak_megabytes(search, frame) - len(frame) * K * 16 / 1e6:.0f} MB",
        )
