"""What is particular to each clusterer."""

import json

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
import sklearn.metrics
from mixdist import KAMILA, KPrototypes, MixedMetric, WeightedKMeans, make_mixed_blobs, wkmean
from numpy.testing import assert_allclose, assert_array_equal
from oracle import same_partition

LINE = {"x": [0.0, 1, 9, 10]}


def agreement(a, b):
    return sklearn.metrics.adjusted_rand_score(a, b)


def test_prototype_costs_follow_the_formula(gappy):
    model = KPrototypes(3, random_state=0).fit(gappy)
    numbers, levels, weights = gappy.iloc[:, :3], gappy.iloc[:, 3:], model.metric_.weights_
    ranges = numbers.max() - numbers.min()
    assert model.gamma_ == pytest.approx((numbers / ranges).std(ddof=0).mean())
    for cluster, centre in model.cluster_centers_.iterrows():
        squares = ((numbers - centre[numbers.columns].astype(float)) / ranges) ** 2
        mismatches = (levels.astype(object) != centre[levels.columns]) & levels.notna()
        costs = (squares * weights).sum(axis=1) + model.gamma_ * (
            mismatches * weights[levels.columns]
        ).sum(axis=1)
        assert_allclose(model.transform(gappy)[:, cluster], costs)
    assert model.cost_ == pytest.approx(model.transform(gappy).min(axis=1).sum())
    assert KPrototypes(2).fit(levels).gamma_ == 1


@pytest.mark.parametrize("name", ["penguins", "heart", "credit_approval"])
def test_prototypes_match_r(shared, name):
    case = json.loads((shared / f"reference/kproto/{name}.json").read_text())
    table = pd.read_csv(shared / f"reference/kproto/{name}.input.csv")
    starts = table.iloc[case["init_rows"]]
    model = KPrototypes(
        len(starts),
        gamma=case["lambda"],
        clip_quantile=0,
        init=starts,
        metric=MixedMetric("equal", kinds=case["kinds"]),
    ).fit(table)
    assert model.labels_.tolist() == case["labels"]
    assert model.cost_ == pytest.approx(case["tot_withinss"], rel=1e-12)
    for column, values in case["centers"].items():
        assert model.cluster_centers_[column].tolist() == pytest.approx(values)


def test_modha_spangler_is_not_lured_by_a_pure_split_of_noise():
    random, truth = np.random.default_rng(0), np.arange(300) % 2
    table = {"x": random.normal(10 * truth), "coin": random.choice(["heads", "tails"], 300)}
    assert same_partition(
        KPrototypes(2, gamma="modha-spangler", random_state=0).fit_predict(table), truth
    )


def test_rare_flags_do_not_take_over():
    table, truth = make_mixed_blobs(3000, random_state=0)
    flags = {f"flag_{number}": table.index // 3 == number for number in range(3)}
    assert (
        agreement(truth, KPrototypes(3, random_state=0).fit_predict(table.assign(**flags))) > 0.85
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KPrototypes(2, gamma=-1), "gamma=-1"),
        (KPrototypes(2, gamma=np.nan), "gamma=nan"),
        (KAMILA(2, smoothing=-1), "smoothing=-1"),
        (KAMILA(2, bandwidth=0), "bandwidth=0"),
        (WeightedKMeans(2, metric=lambda differences: differences), "one cost for each"),
        (WeightedKMeans(2, metric=lambda differences: differences[:, 0]), "not negative"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(LINE)


def test_kamila_splits_four_points_on_every_seed():
    assert all(
        same_partition(KAMILA(2, random_state=seed).fit_predict(LINE), [0, 0, 1, 1])
        for seed in range(40)
    )


def test_kamila_far_from_every_centre():
    x = np.concatenate([np.linspace(-0.5, 0.5, 60), np.linspace(9.5, 10.5, 50)])
    model, far = KAMILA(2, random_state=0).fit({"x": x}), {"x": [3, 4, 1e6]}
    assert (
        model.predict(far).tolist() == model.predict_proba(far).argmax(axis=1).tolist() == [0, 0, 1]
    )


def test_kamila_with_rows_on_a_centre_and_identical_rows():
    table, truth = make_mixed_blobs(600, separation=5, random_state=1)
    table.iloc[:60], truth[:60] = table.iloc[[0] * 60].to_numpy(), truth[0]
    model = KAMILA(3, random_state=0).fit(table)
    assert agreement(truth, model.labels_) > 0.95
    assert abs(model.score(model.cluster_centers_[:1]) - model.log_likelihood_ / 600) < 10


def test_kamila_places_rows_without_numbers_by_their_categories():
    table, truth = make_mixed_blobs(
        600, separation=5, purity=0.97, n_noise_nominal=0, random_state=1
    )
    table.iloc[:120, :3] = np.nan
    assert agreement(truth[:120], KAMILA(3, random_state=0).fit_predict(table)[:120]) > 0.8


def test_kamila_probabilities(blobs):
    model = KAMILA(3, smoothing=0.5, random_state=0).fit(blobs)
    counts = pd.crosstab(model.labels_, blobs["cat_0"]) + 0.5
    assert list(model.level_probabilities_) == blobs.columns[3:].tolist()
    assert_allclose(
        model.level_probabilities_["cat_0"][counts.columns], counts.div(counts.sum(axis=1), axis=0)
    )
    assert_allclose(model.predict_proba(blobs).sum(axis=1), 1)
    assert_array_equal(model.predict_proba(blobs).argmax(axis=1), model.labels_)


@pytest.mark.parametrize(("max_iter", "tol"), [(1, 0), (4, 0), (300, 0), (300, 0.01)])
def test_kmeans_matches_scikit_learn(max_iter, tol):
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(3000, 4)), random.random(3000) if tol == 0 else None
    options = {"init": points[:6], "n_init": 1, "max_iter": max_iter, "tol": tol}
    ours, theirs = (
        kind(6, **options).fit(points, sample_weight=weights)
        for kind in (WeightedKMeans, sklearn.cluster.KMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert_allclose(ours.transform(points), theirs.transform(points))
    assert (ours.inertia_, ours.n_iter_) == (pytest.approx(theirs.inertia_), theirs.n_iter_)


def test_kmeans_with_a_cost_function():
    points = np.random.default_rng(0).normal(size=(3000, 2))
    model = WeightedKMeans(
        3, metric=lambda differences: np.abs(differences).sum(axis=1), n_init=2, random_state=0
    ).fit(points)
    costs = np.abs(points[:, None] - model.cluster_centers_).sum(axis=2)
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert model.inertia_ == pytest.approx(costs.min(axis=1).sum())
    with pytest.raises(ZeroDivisionError):
        WeightedKMeans(3, metric=lambda differences: 1 / 0).fit(points)


@pytest.mark.parametrize("method", ["k++_pdf", "k++_max", "uniform"])
def test_wkmean(method):
    data = [[0], [1], [2], [10]]
    for weights, expected in (
        (None, ([1, 10], [3, 1], 2)),
        ([1, 0, 1, 6], ([10, 1], [0.75, 0.25], 0.25)),
    ):
        for found, wanted in zip(
            wkmean(2, data, weights, method=method, random_state=0), expected, strict=True
        ):
            assert_allclose(np.ravel(found), wanted)


@pytest.mark.parametrize("emphasis", [{}, {"cat_0": 3, "num_1": 0}])
def test_kamila_does_not_balance_twice(blobs, emphasis):
    balanced, plain = (
        KAMILA(3, metric=MixedMetric(weights, emphasis=emphasis), random_state=0).fit(blobs)
        for weights in ("balanced", "equal")
    )
    assert balanced.log_likelihood_ == pytest.approx(plain.log_likelihood_)
