import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, profile_clusters
from numpy.testing import assert_allclose
from pair_means import separation


def random_table(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(6, 70))
    table = pd.DataFrame(
        {
            "far": 1e9 + random.normal(size=n),
            "tied": random.integers(0, 4, n) * 1.5,
            "level": random.choice(list("abcd"), n, p=[0.55, 0.25, 0.1, 0.1]),
            "rank": random.integers(0, 5, n),
        }
    )
    gaps = random.random(table.shape) < random.choice([0, 0.3])
    return table.mask(gaps), random.integers(-1, random.integers(2, 9), n)


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
@pytest.mark.parametrize("seed", range(12))
def test_separation_and_the_named_level_follow_their_definitions(seed, missing):
    table, labels = random_table(seed)
    metric = MixedMetric(
        missing=missing, ordinal={"rank": range(5)}, min_filled=0, drop_constant=False
    )
    profile = profile_clusters(table, labels, metric)
    assert profile.index.unique("cluster").tolist() == sorted(set(labels) - {-1})
    for (cluster, name), found in profile.iterrows():
        own, rest = table[name][labels == cluster], table[name][(labels != cluster) & (labels >= 0)]
        gap_cost = None
        if missing == "match":
            gap_cost = 1.0 if name == "level" else table[name].max() - table[name].min()
        assert_allclose(found["separation"], separation(own, rest, gap_cost), atol=1e-9)
        if name == "level" and own.notna().any() and rest.notna().any():
            shares = own.value_counts(normalize=True)
            excess = shares.sub(rest.value_counts(normalize=True), fill_value=0)
            assert excess[found["value"]] == pytest.approx(excess.max())
            assert found["share"] == pytest.approx(shares[found["value"]])
    for _, ranks in profile["separation"].groupby("cluster"):
        assert ranks.round(9).fillna(-9).is_monotonic_decreasing


def test_the_fields():
    table = pd.DataFrame(
        {"x": [0.0, 1, 2, 9.5, 10], "c": list("aaabb"), "noise": list("pqpqp")},
        index=list("vwxyz"),
    )
    labels, metric = ["low"] * 3 + ["high"] * 2, MixedMetric({"noise": 0.01}).fit(table)
    profile = profile_clusters(table, labels, metric, n_columns=2)
    assert profile.index.tolist() == [("high", "c"), ("high", "x"), ("low", "c"), ("low", "x")]
    assert profile.loc[("low", "c")].to_dict() == {
        "size": 3,
        "medoid": "w",
        "separation": 1,
        "importance": metric.explain_clusters(table, labels).loc["low", "c"],
        "value": "a",
        "overall": "a",
        "share": 1,
        "overall_share": 0.6,
        "lift": pytest.approx(1 / 0.6),
    }
    number = profile.loc[("low", "x")]
    assert (number["value"], number["overall"]) == pytest.approx((1, 4.5))
    assert np.isnan(number["lift"])


def test_a_trait_that_differs_outranks_a_column_that_is_only_tight():
    table = pd.DataFrame(
        {
            "children": ["none"] * 100 + ["none"] * 850 + ["some"] * 50,
            "repeat": ["yes"] * 86 + ["no"] * 14 + ["yes"] * 63 + ["no"] * 837,
            "room": ["a"] * 60 + ["suite"] * 40 + ["a"] * 900,
        }
    )
    profile = profile_clusters(table, [0] * 100 + [1] * 900).loc[0]
    assert profile["value"].to_dict() == {"repeat": "yes", "room": "suite", "children": "none"}
    assert profile.index.tolist() == ["repeat", "room", "children"]
    assert profile["importance"].idxmax() == "children"


def test_noise_is_neither_a_cluster_nor_part_of_the_rest(blobs):
    labels, metric = np.arange(400) % 4 - 1, MixedMetric().fit(blobs)
    pd.testing.assert_frame_equal(
        profile_clusters(blobs, labels, metric),
        profile_clusters(blobs[labels >= 0], labels[labels >= 0], metric),
    )
    assert profile_clusters(blobs, np.full(400, -1), outcomes=["cat_0"]).empty
    assert profile_clusters(blobs, labels.clip(max=0))["separation"].isna().all()


@pytest.mark.parametrize("fitted_on", [None, "features", "everything"])
def test_outcomes_follow_each_cluster_and_take_no_part_in_the_rest(fitted_on):
    features, labels = mixdist.make_mixed_blobs(300, random_state=0)
    random = np.random.default_rng(0)
    churn = np.where(random.random(300) < np.array([0.05, 0.3, 0.9])[labels], "Yes", "No")
    table = features.assign(churn=churn, spend=labels + random.random(300), flat=2.5)
    table.loc[:20, "churn"] = None
    metric = None
    if fitted_on:
        columns = features if fitted_on == "features" else table.drop(columns="flat")
        metric = MixedMetric().fit(columns)
    outcomes = ["spend", "churn", "flat"]
    profile = profile_clusters(table, labels, metric, n_columns=2, outcomes=outcomes)
    assert profile.loc[1].index[2:].tolist() == outcomes
    plain, own = profile_clusters(features, labels, n_columns=2), profile.drop(outcomes, level=1)
    shared = ["medoid", "importance"] if fitted_on == "everything" else []
    pd.testing.assert_frame_equal(own.drop(columns=shared), plain.drop(columns=shared))

    known = table.dropna().assign(cluster=labels[21:])
    rates = profile.xs("churn", level="column")
    assert rates["value"].tolist() == ["Yes"] * 3
    assert_allclose(rates["share"], (known["churn"] == "Yes").groupby(known["cluster"]).mean())
    spend = profile.xs("spend", level="column")
    assert_allclose(spend["value"].astype(float), table["spend"].groupby(labels).mean())
    assert_allclose(
        spend["separation"][0], separation(table["spend"][labels == 0], table["spend"][labels > 0])
    )
    assert profile.xs("flat", level="column")["separation"].tolist() == [0, 0, 0]


def test_whole_numbers_as_outcomes_are_amounts_or_flags(blobs):
    table, labels = blobs.assign(orders=[1, 2, 3, 3] * 100, left=[1, 0, 0, 0] * 100), [0, 1] * 200
    profile = profile_clusters(table, labels, outcomes=["orders", "left"])
    assert profile.xs("orders", level="column")["value"].tolist() == [2, 2.5]
    assert profile.xs("left", level="column")["share"].tolist() == [0.5, 0]


@pytest.mark.parametrize("asymmetric", [False, True])
def test_large_clusters_with_many_patterns_of_gaps_get_their_medoids(asymmetric):
    table = mixdist.make_mixed_blobs(4_600, missing_rate=0.2, random_state=3)[0].dropna(thresh=4)
    flags = np.random.default_rng(0).random((6, len(table))) < 0.3
    kinds = dict.fromkeys("uvwxyz" * asymmetric, "asymmetric")
    table = table.assign(**dict(zip(kinds, flags, strict=False)))
    metric = MixedMetric(kinds=kinds, missing="expected" if asymmetric else "skip").fit(table)
    labels = np.append([-1, 2, 0] * 40, np.ones(len(table) - 120, dtype=int))
    found = profile_clusters(table, labels, metric, n_columns=1)["medoid"]
    for cluster, medoid in enumerate(found):
        own = table[labels == cluster]
        distances = metric.pairwise(own, dtype=np.float32)
        np.fill_diagonal(distances, np.nan)
        assert medoid == own.index[np.nanmean(distances, axis=1).argmin()]


def test_an_outcome_must_be_a_column(blobs):
    with pytest.raises(ValueError, match="outcomes names the column 'churn'"):
        profile_clusters(blobs, np.arange(400) % 2, outcomes=["churn"])


def test_an_ordinal_shows_the_level_that_sets_a_cluster_apart():
    answers = ["no", "yes", "yes", "no", "maybe"] * 20 + ["maybe"] * 100
    table = {"answer": pd.Categorical(answers, ["no", "maybe", "yes"], ordered=True)}
    found = profile_clusters(table, [0] * 100 + [1] * 100).loc[(0, "answer")]
    assert found[["value", "overall", "share", "overall_share"]].tolist() == [
        "no",
        "maybe",
        0.4,
        0.2,
    ]
