"""Arbitrary small frames and arguments give the oracle's answer or a clear error, never a panic."""

import datetime
import inspect
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import mixdist
import numpy as np
import oracle
import pandas as pd
import pytest
from clear_errors import clear_errors_only
from hypothesis import given
from hypothesis import strategies as st
from mixdist import KAMILA, BallTree, KPrototypes, MixedImputer, MixedMetric, WeightedKMeans
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning", "error::RuntimeWarning")

CLEAN_CELLS = {
    "numeric": st.integers(-3, 3).map(float)
    | st.floats(-1e6, 1e6).map(lambda value: round(value, 3)),
    "nominal": st.sampled_from(["a", "b", "c", "d"]),
    "asymmetric": st.booleans(),
}
ANY_CELLS = [
    st.floats(),
    st.floats(-10, 10),
    st.integers(-3, 3),
    st.integers(-(2**70), 2**70),
    st.booleans(),
    st.text(max_size=2),
    st.sampled_from(["1", "2.5", "007", " ", "1,5", "2020-01-01", "2020-13-45", "1e999"]),
    st.sampled_from(["Never", "Often", "Rarely", "Don't know", "1-2", "3+", "<1", "2h 5m", "1h"]),
    st.sampled_from(["a;b", "b;a", "a", "b", "[]", "['a', 'b']", ["a", "b"], []]),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, datetime.UTC])),
    st.timedeltas(),
    st.sampled_from([Decimal("1.5"), Decimal("NaN"), pd.NA, pd.NaT, b"x", (1, 2), [1], 1j]),
]
ODD = [
    None,
    -1,
    0,
    1,
    2,
    0.5,
    10**12,
    np.nan,
    np.inf,
    True,
    "x",
    "",
    [],
    [0],
    ["a", "b"],
    {"a": 1},
    {"a": (0, 1)},
    {"a": "ordinal"},
    np.eye(2),
]


@st.composite
def clean_tables(draw):
    kinds = dict(
        enumerate(draw(st.lists(st.sampled_from(list(CLEAN_CELLS)), min_size=1, max_size=4)))
    )
    rows = st.lists(
        st.tuples(*(CLEAN_CELLS[kind] | st.none() for kind in kinds.values())),
        min_size=1,
        max_size=9,
    )
    return kinds, pd.DataFrame(draw(rows)), pd.DataFrame(draw(rows))


@st.composite
def wild_tables(draw):
    n_rows, columns = draw(st.integers(0, 14)), {}
    for label in "abc"[: draw(st.integers(1, 3))]:
        cells = draw(st.sampled_from([*ANY_CELLS, st.one_of(ANY_CELLS)])) | st.none()
        columns[label] = pd.Series(
            draw(st.lists(cells, min_size=n_rows, max_size=n_rows)), dtype=object
        )
    frame = pd.DataFrame(columns)
    return draw(st.sampled_from([frame, frame.to_numpy(), frame.to_dict("records")]))


@given(
    clean_tables(),
    st.sampled_from(["equal", "balanced", "type_balanced", "informative"]),
    st.sampled_from(["skip", "expected", "match"]),
    st.integers(1, 4),
)
def test_distances_and_neighbours_equal_the_oracle(tables, weights, missing, k):
    kinds, fitted, new = tables
    metric = MixedMetric(
        weights, kinds=kinds, missing=missing, drop_constant=False, min_filled=0
    ).fit(fitted)
    by_share = weights in ("balanced", "informative")
    matrix = metric.pairwise(new, fitted)
    assert_allclose(
        matrix,
        oracle.gower(fitted, new, fitted, kinds, metric.weights_, missing, by_share),
        rtol=1e-12,
        atol=1e-15,
    )
    for found in (metric.kneighbors(new, n_neighbors=k), metric.index().kneighbors(new, k)):
        oracle.assert_same(found, oracle.nearest(matrix, k))


@given(clean_tables(), st.sampled_from([KPrototypes, KAMILA]), st.integers(1, 4))
def test_clusterers_label_as_they_predict_also_after_saving(tables, kind, k):
    kinds, fitted, new = tables
    model = kind(k, metric=MixedMetric(kinds=kinds), n_init=2, random_state=0)
    varying = fitted.loc[:, fitted.nunique() > 1]
    if len(varying.dropna(how="all")) < k:
        with pytest.raises(ValueError, match=r"n_clusters=|no column is left"):
            model.fit(fitted)
        return
    with tempfile.TemporaryDirectory() as folder:
        model.fit(fitted).save(Path(folder, "model"))
        assert_array_equal(model.predict(fitted), model.labels_)
        assert_array_equal(mixdist.load(Path(folder, "model")).predict(new), model.predict(new))
        assert np.isfinite(model.score(new))


def calls_on_tables(X, Y):
    labels = np.arange(len(X)) % 2
    yield lambda: mixdist.gower_matrix(X, Y)
    yield lambda: mixdist.gower_topn(X, Y)
    yield (
        lambda: (
            MixedMetric("informative", numeric_range="robust").fit(X).explain_clusters(X, labels)
        )
    )
    yield lambda: MixedMetric(ordinal=[0]).fit(X).index(Y).close_pairs(0.5, match_on=[0])
    yield (
        lambda: (
            MixedMetric(kinds={0: "numeric"})
            .fit(X)
            .transform(Y, n_components=2, projection="principal")
        )
    )
    yield (
        lambda: MixedMetric(drop_constant=False).fit(X).set_output(transform="pandas").transform(Y)
    )
    yield lambda: MixedMetric().fit(X).explain(Y, 0, 1)
    yield lambda: MixedImputer().fit(X).transform(Y)
    yield lambda: MixedImputer().fit_transform(X)
    yield lambda: KPrototypes(2, gamma="modha-spangler", n_init=1).fit(X).transform(Y)
    yield lambda: KAMILA(2, n_init=1).fit(X).predict_proba(Y)
    yield lambda: mixdist.wkmean(2, X)
    yield lambda: BallTree(X).query(Y)
    yield lambda: mixdist.silhouette_score(X, labels)
    yield lambda: mixdist.profile_clusters(X, labels)
    yield lambda: mixdist.choose_k(KPrototypes(n_init=1), X, [1, 2])
    yield lambda: mixdist.cluster_stability(KPrototypes(2, n_init=1), X, n_resamples=2)
    yield lambda: MixedMetric("supervised", missing="match").fit(X, labels).drift(Y)
    yield lambda: MixedMetric().fit(X).index(Y).duplicate_groups(0.1, match_on={0: 1})
    yield lambda: mixdist.KNeighborsClassifier(2).fit(X, labels).predict(Y)
    yield lambda: mixdist.KNeighborsRegressor(weights="distance").fit(X, labels).predict(Y)
    yield lambda: mixdist.KNeighborsTransformer().fit(X).transform(Y)
    yield lambda: mixdist.OutlierDetector().fit(X).explain(Y)
    yield lambda: mixdist.balance(X, Y, mixdist.match(X, Y))
    yield lambda: mixdist.match(X, Y, method="greedy", ratio=2)
    yield lambda: mixdist.match(X, Y, propensity=0.5, ratio=2)
    yield lambda: mixdist.lookalikes(X, pd.DataFrame(Y).rename(index=repr), 3)
    yield lambda: MixedMetric().fit(X).index().updated(Y, range(len(X))).kneighbors(X)
    yield lambda: mixdist.KMedoids(2).fit(X).transform(Y)
    yield lambda: mixdist.linkage(X, "average")
    yield lambda: mixdist.HDBSCAN(2).fit(X).predict(Y)


def test_any_table_gives_a_result_or_a_clear_error():
    results = Counter()

    @given(wild_tables(), wild_tables(), st.booleans())
    def attempt(X, Y, alike):
        for number, call in enumerate(calls_on_tables(X, X if alike else Y)):
            results[number] += 0
            with clear_errors_only():
                call()
                results[number] += 1

    attempt()
    assert min(results.values()) > 0, results


X = pd.DataFrame({"a": [0.0, 1.5, 2.5, np.nan, 9.5, 10.5], "b": list("xxyyxy")})
POINTS, LABELS = [[0.0, 1], [1, 1], [5, 5]], [0, 0, 0, 1, 1, 1]


def public_calls():
    """Each with arguments that work."""
    metric, tree, model = MixedMetric().fit(X), BallTree(POINTS), KPrototypes(2, n_init=1).fit(X)
    index, voters = metric.index(), mixdist.KNeighborsClassifier().fit(X, LABELS)
    yield from (
        (method, {})
        for method in (
            metric.pairwise,
            metric.iter_pairwise,
            metric.kneighbors,
            metric.index,
            metric.transform,
        )
    )
    yield from (
        (method, {})
        for method in (
            index.kneighbors,
            tree.render,
            mixdist.make_mixed_blobs,
            metric.get_feature_names_out,
        )
    )
    yield from ((method, {"radius": 0.5}) for method in (index.radius_neighbors, index.close_pairs))
    yield from (
        (method, {"X": X})
        for method in (KPrototypes(2, n_init=1).fit, model.predict, model.score, model.transform)
    )
    yield from (
        (call, {"X": X, "labels": LABELS})
        for call in (metric.explain_clusters, mixdist.silhouette_samples, mixdist.profile_clusters)
    )
    yield from ((call, {"data_x": X}) for call in (mixdist.gower_matrix, mixdist.gower_topn))
    yield from ((method, {"point": [0, 1]}) for method in (tree.find, tree.nearest))
    yield metric.explain, {"X": X, "i": 0, "j": 1}
    yield metric.explain_pairs, {"A": X, "B": X}
    yield index.similar, {"row": X[:1]}
    yield tree.query_radius, {"points": POINTS, "r": 1}
    yield BallTree, {"points": POINTS}
    yield mixdist.wkmean, {"k": 2, "data": POINTS}
    yield mixdist.choose_k, {"estimator": model, "X": X, "k_values": [2]}
    yield mixdist.cluster_stability, {"estimator": model, "X": X, "n_resamples": 2}
    yield from ((call, {"X": X}) for call in (metric.drift, mixdist.linkage))
    yield from (
        (call, {}) for call in (index.duplicate_groups, voters.kneighbors, voters.kneighbors_graph)
    )
    yield index.similar, {"label": 0}
    yield from ((call, {"X": X, "y": LABELS}) for call in (type(voters)().fit, voters.score))
    yield mixdist.KNeighborsRegressor().fit, {"X": X, "y": LABELS}
    yield mixdist.AgglomerativeClustering().fit(X).cut, {"n_clusters": 2}
    yield index.updated, {}
    yield mixdist.lookalikes, {"seeds": X[:2], "candidates": X}
    yield mixdist.match, {"left": X[:2], "right": X}
    yield mixdist.balance, {"left": X[:2], "right": X, "pairs": mixdist.match(X[:2], X)}
    yield from (
        (kind, {})
        for kind in (
            MixedMetric,
            MixedImputer,
            mixdist.HDBSCAN,
            mixdist.OutlierDetector,
            mixdist.KNeighborsClassifier,
            mixdist.KNeighborsTransformer,
            mixdist.AgglomerativeClustering,
        )
    )
    yield from (
        (kind, {"n_clusters": 2})
        for kind in (KPrototypes, KAMILA, WeightedKMeans, mixdist.KMedoids)
    )


@pytest.mark.parametrize(
    ("call", "arguments"),
    list(public_calls()),
    ids=lambda value: getattr(value, "__qualname__", ""),
)
def test_any_argument_gives_a_result_or_a_clear_error(call, arguments):
    def attempt(**changes):
        result = call(**{**arguments, **changes})
        if hasattr(call, "fit"):
            result.fit(POINTS) if call is WeightedKMeans else result.fit(X, LABELS)

    attempt()
    for name in inspect.signature(call).parameters.keys() - {"metric_options"}:
        for value in ODD:
            with clear_errors_only():
                attempt(**{name: value})
