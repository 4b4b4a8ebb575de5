"""Every call at four sizes."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mixdist
import numpy as np
from harness import Bench, heading, line, race, shown, timer
from mixdist import KAMILA, BallTree, KPrototypes, MixedImputer, MixedMetric, WeightedKMeans

SIZES = (100, 10_000, 100_000, 1_000_000)


def calls(n_rows: int, path: Path) -> dict[str, Callable[[], Any]]:
    X, y = mixdist.make_mixed_blobs(n_rows, n_clusters=8, nominal_levels=8, random_state=0)
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    points, few = X.iloc[:, :3].to_numpy(), X.head(100)
    metric = MixedMetric().fit(X)
    index, other = metric.index(), X.iloc[::-1]
    # About three neighbours a row, at any size.
    radius = float(np.quantile(index.kneighbors(few, 4)[0][:, -1], 0.3))
    prototypes, kamila = (
        KPrototypes(n_init=1, random_state=0).fit(X),
        KAMILA(n_init=1, random_state=0).fit(X),
    )
    fifth, cases, controls = X[: n_rows // 5], X[: n_rows // 20], X[n_rows // 20 :]
    pairs = mixdist.match(cases, controls, replace=True)
    return {
        "`fit`": lambda: MixedMetric().fit(X),
        "`fit`, informative": lambda: MixedMetric("informative").fit(X),
        "`pairwise`, 100 rows against all": lambda: metric.pairwise(few, X),
        "`iter_pairwise`, the same": lambda: sum(1 for _ in metric.iter_pairwise(few, X)),
        "`gower_topn`": lambda: mixdist.gower_topn(few[:1], X),
        "`index`": lambda: metric.index(X),
        "`kneighbors`, k = 10": lambda: index.kneighbors(n_neighbors=10),
        "`kneighbors`, `match_on`": lambda: index.kneighbors(n_neighbors=10, match_on="cat_0"),
        "`radius_neighbors`": lambda: index.radius_neighbors(radius=radius),
        "`close_pairs`": lambda: index.close_pairs(radius),
        "`kneighbors_graph`, symmetric": lambda: index.kneighbors_graph(symmetric=True),
        "`similar`": lambda: index.similar(few[:1]),
        "`BallTree`, build and query": lambda: BallTree(points).query(points, 10),
        "`transform`, 64 random": lambda: metric.transform(X, n_components=64),
        "`fit_transform`, 64 principal": lambda: MixedMetric(
            n_components=64, projection="principal"
        ).fit_transform(X),
        "`explain`": lambda: metric.explain(X, 0, 1),
        "`explain_pairs`": lambda: metric.explain_pairs(X, other),
        "`explain_clusters`": lambda: metric.explain_clusters(X, y),
        "`KPrototypes.fit`": lambda: KPrototypes(random_state=0).fit(X),
        "`KAMILA.fit`": lambda: KAMILA(random_state=0).fit(X),
        "`WeightedKMeans.fit`": lambda: WeightedKMeans(random_state=0).fit(points),
        "`KPrototypes.predict`": lambda: prototypes.predict(X),
        "`KAMILA.predict_proba`": lambda: kamila.predict_proba(X),
        "`silhouette_score`": lambda: mixdist.silhouette_score(X, y),
        "`silhouette_score`, 2% missing": lambda: mixdist.silhouette_score(gappy, y),
        "`MixedImputer`, 2% missing": lambda: MixedImputer().fit_transform(gappy),
        "`fit`, supervised": lambda: MixedMetric("supervised").fit(X, y),
        "`kneighbors`, a caliper": lambda: index.kneighbors(match_on={"num_0": 0.5}),
        "`KNeighborsClassifier`, fit and predict": lambda: (
            mixdist.KNeighborsClassifier().fit(X, y).predict(fifth)
        ),
        "`KNeighborsTransformer`": lambda: mixdist.KNeighborsTransformer().fit_transform(X),
        "`OutlierDetector`": lambda: mixdist.OutlierDetector().fit_predict(X),
        "`match`, a twentieth against the rest": lambda: mixdist.match(cases, controls),
        "`balance`": lambda: mixdist.balance(cases, controls, pairs),
        "`save` with rows, and `load`": lambda: (
            metric.save(path, include_rows=True),
            mixdist.load(path),
        ),
    }


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        by_size = [calls(n_rows, Path(folder, "model")) for n_rows in SIZES]
        heading("Call", *(f"{n_rows:,} rows" for n_rows in SIZES))
        for name in by_size[0]:
            line(name, *(shown(race(timer(own[name]))[0]) for own in by_size))
