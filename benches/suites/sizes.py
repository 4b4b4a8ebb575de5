"""Every call at four sizes."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mixdist
import numpy as np
import pandas as pd
from harness import Bench, blobs, heading, line, peak_megabytes, race, shown, timer
from mixdist import KAMILA, KPrototypes, MixedImputer, MixedMetric, WeightedKMeans

SIZES = (100, 10_000, 100_000, 1_000_000)


def calls(n_rows: int, path: Path) -> dict[str, Callable[[], Any]]:
    X, y = mixdist.make_mixed_blobs(n_rows, n_clusters=8, nominal_levels=8, random_state=0)
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    points, few = X.iloc[:, :3].to_numpy(), X.head(100)
    metric = MixedMetric().fit(X)
    index, other = metric.index(), X.iloc[::-1]
    # About three neighbours a row, at any size.
    radius = float(np.quantile(index.kneighbors(few, 4)[0][:, -1], 0.3))
    prototypes = KPrototypes(n_init=1, random_state=0).fit(X)
    new, half = few.set_axis(range(n_rows, n_rows + 100)), np.arange(n_rows) % 2 == 0
    seeds = X[y == 0].head(min(500, n_rows // 20))
    fifth, cases, controls = X[: n_rows // 5], X[: n_rows // 20], X[n_rows // 20 :]
    pairs = mixdist.match(cases, controls, replace=True)
    return {
        "`fit`": lambda: MixedMetric().fit(X),
        "`fit`, informative": lambda: MixedMetric("informative").fit(X),
        "`pairwise`, 100 rows against all": lambda: metric.pairwise(few, X),
        "`index`": lambda: metric.index(X),
        "`kneighbors`, k = 10": lambda: index.kneighbors(n_neighbors=10),
        "`kneighbors`, `match_on`": lambda: index.kneighbors(n_neighbors=10, match_on="cat_0"),
        "`radius_neighbors`": lambda: index.radius_neighbors(radius=radius),
        "`close_pairs`": lambda: index.close_pairs(radius),
        "`similar`": lambda: index.similar(few[:1]),
        "`transform`, 64 random": lambda: metric.transform(X, n_components=64),
        "`fit_transform`, 64 principal": lambda: MixedMetric(
            n_components=64, projection="principal"
        ).fit_transform(X),
        "`explain_pairs`": lambda: metric.explain_pairs(X, other),
        "`explain_clusters`": lambda: metric.explain_clusters(X, y),
        "`KPrototypes.fit`": lambda: KPrototypes(random_state=0).fit(X),
        "`KAMILA.fit`": lambda: KAMILA(random_state=0).fit(X),
        "`WeightedKMeans.fit`": lambda: WeightedKMeans(random_state=0).fit(points),
        "`KPrototypes.predict`": lambda: prototypes.predict(X),
        "`silhouette_score`": lambda: mixdist.silhouette_score(X, y),
        "`silhouette_score`, 2% missing": lambda: mixdist.silhouette_score(gappy, y),
        "`MixedImputer`, 2% missing": lambda: MixedImputer().fit_transform(gappy),
        "`fit`, supervised": lambda: MixedMetric("supervised").fit(X, y),
        "`kneighbors`, a caliper": lambda: index.kneighbors(match_on={"num_0": 0.5}),
        "`KNeighborsRegressor`, fit and predict": lambda: (
            mixdist.KNeighborsRegressor().fit(X.iloc[:, 1:], X["num_0"]).predict(fifth)
        ),
        "`KNeighborsClassifier`, fit and predict": lambda: (
            mixdist.KNeighborsClassifier().fit(X, y).predict(fifth)
        ),
        "`OutlierDetector`": lambda: mixdist.OutlierDetector().fit_predict(X),
        "`match`, a twentieth against the rest": lambda: mixdist.match(cases, controls),
        "`balance`": lambda: mixdist.balance(cases, controls, pairs),
        "`match`, the same with `propensity=True`": lambda: mixdist.match(
            cases, controls, propensity=True
        ),
        "`lookalikes`, the best ninth": lambda: mixdist.lookalikes(seeds, X, n_rows // 9),
        "`similar`, a filter": lambda: index.similar(few[:1], where=half),
        "`updated`, 100 rows in and 10 out": lambda: index.updated(new, range(10)),
        "an index's `save` and `load`": lambda: (index.save(path), mixdist.load(path)),
        "`KMedoids.fit`": lambda: mixdist.KMedoids(random_state=0).fit(X),
        "`profile_clusters`, with weights": lambda: mixdist.profile_clusters(
            X, y, metric, sample_weight=1 + half
        ),
    }


def search(X: pd.DataFrame) -> Any:
    return MixedMetric().fit(X).kneighbors(n_neighbors=10)


def classify(X: pd.DataFrame) -> Any:
    return mixdist.KNeighborsClassifier().fit(X.iloc[:, 1:], X["num_0"] > 0).predict(X[::5])


def impute(X: pd.DataFrame) -> Any:
    return MixedImputer().fit_transform(X)


def match(X: pd.DataFrame) -> Any:
    return mixdist.match(X[: len(X) // 20], X[len(X) // 20 :], propensity=True)


def lookalikes(X: pd.DataFrame) -> Any:
    return mixdist.lookalikes(X[:500], X, len(X) // 9)


def update(X: pd.DataFrame) -> Any:
    return MixedMetric().fit(X).index().updated(X[:100], X.index[:100])


def kamila(X: pd.DataFrame) -> Any:
    return KAMILA(random_state=0).fit(X)


def memory() -> None:
    tables = [blobs(n_rows, missing_rate=0.02) for n_rows in SIZES[2:]]
    heading("Peak memory, 2% missing", *(f"{len(X):,} rows" for X in tables))
    for call in (search, classify, impute, match, lookalikes, update, kamila):
        line(call.__name__, *(f"{peak_megabytes(call, X):.0f} MB" for X in tables))


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        by_size = [calls(n_rows, Path(folder, "model")) for n_rows in SIZES]
        heading("Call", *(f"{n_rows:,} rows" for n_rows in SIZES))
        for name in by_size[0]:
            line(name, *(shown(race(timer(own[name]))[0]) for own in by_size))
    memory()
