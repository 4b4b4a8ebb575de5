import json

import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import KAMILA, KPrototypes, MixedMetric, WeightedKMeans, make_mixed_blobs
from numpy.testing import assert_allclose


@pytest.mark.parametrize("missing", ["skip", "expected"])
def test_the_silhouette_is_that_of_the_matrix(gappy, missing):
    metrics = pytest.importorskip("sklearn.metrics")
    table = gappy.dropna(subset="num_0")
    labels = KPrototypes(4, random_state=0).fit_predict(table)
    labels[0] = 9
    metric = MixedMetric(missing=missing)
    found = mixdist.silhouette_samples(table, [f"group {label}" for label in labels], metric)
    assert not hasattr(metric, "weights_")
    assert_allclose(
        found,
        metrics.silhouette_samples(metric.fit(table).pairwise(), labels, metric="precomputed"),
        atol=1e-9,
    )


def test_unlabelled_rows_are_left_out_of_the_silhouette(blobs):
    metric, labels = MixedMetric().fit(blobs), np.arange(400) % 3 - 1
    assert np.isnan(mixdist.silhouette_samples(blobs, labels, metric)[::3]).all()
    assert mixdist.silhouette_score(blobs, labels, metric) == pytest.approx(
        mixdist.silhouette_score(blobs[labels >= 0], labels[labels >= 0], metric)
    )
    with pytest.raises(ValueError, match="at least 2 clusters"):
        mixdist.silhouette_score(blobs, np.zeros(400))
    with pytest.raises(ValueError, match=r"3 values.*400 rows"):
        mixdist.silhouette_score(blobs, [0, 1, 2])


def test_silhouette_and_medoids_match_r(shared):
    answer = json.loads((shared / "reference/pam_silhouette.json").read_text())
    case = json.loads((shared / "reference/daisy/heart60.json").read_text())
    table, metric = (
        pd.read_csv(shared / "reference/daisy/heart60.input.csv"),
        MixedMetric("equal", kinds=case["kinds"], ordinal=case["levels"]),
    )
    assert_allclose(
        mixdist.silhouette_samples(table, answer["labels"], metric),
        answer["silhouette"]["width"],
        atol=1e-9,
    )
    assert (
        mixdist.profile_clusters(table, answer["labels"], metric, n_columns=1)["medoid"].tolist()
        == answer["medoids"]
    )


def test_the_profile():
    table = pd.DataFrame(
        {"x": [0.0, 1, 2, 9, 10], "c": list("aaabb"), "noise": list("pqpqp")}, index=list("vwxyz")
    )
    profile = mixdist.profile_clusters(
        table, ["low"] * 3 + ["high"] * 2, MixedMetric({"noise": 0.01}), n_columns=2
    )
    assert profile.index.tolist() == [("high", "c"), ("high", "x"), ("low", "c"), ("low", "x")]
    level, number = profile.loc[("low", "c")], profile.loc[("low", "x")]
    assert level.drop("importance").tolist() == [3, "w", "a", "a", 1, 0.6, pytest.approx(1 / 0.6)]
    assert (number["value"], number["overall"]) == pytest.approx((1, 4.4)) and np.isnan(
        number["lift"]
    )


@pytest.mark.parametrize("kind", [KPrototypes, KAMILA, WeightedKMeans])
@pytest.mark.parametrize("k", range(2, 7))
def test_choose_k_finds_the_planted_number(kind, k):
    table = make_mixed_blobs(
        600, n_clusters=k, n_numeric=8, nominal_levels=k, separation=8, purity=0.95, random_state=k
    )[0]
    estimator = kind(random_state=0)
    choice = mixdist.choose_k(
        estimator, table.iloc[:, :8] if kind is WeightedKMeans else table, range(1, 9)
    )
    assert choice.best_k == k and not hasattr(estimator, "labels_")
    assert (choice.table.index.name, *choice.table) == (
        "k",
        "score",
        "silhouette",
        "prediction_strength",
    )


def with_shuffled_copies(table):
    random = np.random.default_rng(0)
    return table.assign(
        **{f"{name} copy": random.permutation(column.to_numpy()) for name, column in table.items()}
    )


def test_informative_weights_drop_noise_and_else_are_balanced(blobs):
    shares = MixedMetric("informative").fit(blobs).column_report()["share"]
    assert shares[["noise_0", "noise_1"]].sum() < 0.01
    unrelated = with_shuffled_copies(blobs).iloc[:, 7:]
    pd.testing.assert_series_equal(
        MixedMetric("informative").fit(unrelated).weights_, MixedMetric().fit(unrelated).weights_
    )


@pytest.mark.parametrize("name", ["heart", "credit_approval", "adult"])
def test_informative_weights_on_public_tables(real, name):
    table, labels, options = real(name)
    doubled = {
        key: {**given, **{f"{column} copy": value for column, value in given.items()}}
        for key, given in options.items()
    }
    noisy = MixedMetric("informative", **doubled).fit(with_shuffled_copies(table))
    assert noisy.column_report()["share"].filter(like=" copy").sum() < 0.05

    def purity(metric):
        return (
            labels.to_numpy()[metric.kneighbors(n_neighbors=10)[1]] == labels.to_numpy()[:, None]
        ).mean()

    assert purity(noisy) > purity(MixedMetric(**options).fit(table)) - 0.01
