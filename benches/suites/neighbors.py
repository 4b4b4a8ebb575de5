"""Neighbours."""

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
    race,
    shown,
    timer,
    times_as_long,
)
from mixdist import HDBSCAN, BallTree, MixedMetric
from scipy.spatial import cKDTree
from sklearn.datasets import make_blobs

K = 10
WIDE = {"n_numeric": 30, "n_nominal": 10, "n_noise_nominal": 10}
_SAMPLED_ROWS = 1_000


def search(frame: pd.DataFrame, k: int = K, **options: Any) -> Any:
    return MixedMetric(**options).fit(frame).kneighbors(n_neighbors=k)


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


def many_levels(n_rows: int) -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)

    def levels(rows_each: int) -> pd.Categorical:
        return pd.Categorical(random.integers(n_rows // rows_each, size=n_rows))

    x, y = random.normal(size=(2, n_rows))
    tables = {
        "two numbers and a store of 10 rows a level": {"x": x, "y": y, "store": levels(10)},
        "customer, product, amount and day": {
            "customer": levels(10),
            "product": levels(100),
            "amount": np.exp(x),
            "day": random.integers(365, size=n_rows),
        },
        "user, item and a flag": {"user": levels(10), "item": levels(100), "liked": x > 0.5},
    }
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def growth_with_many_levels() -> None:
    heading("Table", "Work", "100,000 rows", "1,000,000 rows", "Growth")
    small, large = many_levels(100_000), many_levels(1_000_000)
    for name in small:
        for work, call in {"10 neighbours": search, "HDBSCAN": HDBSCAN().fit}.items():
            times = [race(timer(partial(call, own[name])))[0] for own in (small, large)]
            line(name, work, *map(shown, times), times_as_long(*times[::-1]))


def run(bench: Bench) -> None:
    beside_every_distance()
    growth_with_many_levels()

    comparisons()
    small, large = blobs(20_000), blobs(1_000_000)
    old = bench.old(f"MixedMetric().fit(X).kneighbors(n_neighbors={K})", small)
    compare("blobs, 20,000 × 7", lambda: search(small), {"mixdist 0.1.0": old})
    alone = timer(lambda: search(large, n_jobs=1))
    compare("blobs, 1,000,000 × 7", lambda: search(large), {"ours, one thread": alone})
    for table in bench.tables(least_rows=50_000):
        work = f"{table.name}, {len(table.frame):,} rows"
        ten, thirty = (partial(search, table.frame, k, **table.options) for k in (K, 30))
        compare(work, ten, {"ours, 30 neighbours": timer(thirty)})
    for dimensions in (8, 3):
        points = make_blobs(200_000, dimensions, centers=20, random_state=0)[0]
        compare(
            f"`BallTree`, 200,000 points in {dimensions} dimensions",
            lambda p=points: BallTree(p).query(p, K),
            {"cKDTree": timer(lambda p=points: cKDTree(p).query(p, K, workers=bench.threads))},
        )
