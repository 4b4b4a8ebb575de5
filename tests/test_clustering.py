"""What holds for all three clusterers."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mixdist import (
    KAMILA,
    KPrototypes,
    MixedMetric,
    TableWarning,
    WeightedKMeans,
    load,
    make_mixed_blobs,
    profile_clusters,
)
from numpy.testing import assert_allclose, assert_array_equal
from oracle import same_partition
from sklearn import metrics

every_kind = pytest.mark.parametrize("kind", [KPrototypes, KAMILA, WeightedKMeans])
mixed_kinds = pytest.mark.parametrize("kind", [KPrototypes, KAMILA])


def usable(kind, table):
    return table.iloc[:, :3] if kind is WeightedKMeans else table


@every_kind
@pytest.mark.parametrize("init", ["k-means++", "farthest", "uniform"])
def test_planted_clusters_are_found_from_every_seeding(kind, init):
    X, y = make_mixed_blobs(
        300, separation=25, purity=1, n_noise_nominal=0, missing_rate=0.01, random_state=1
    )
    model = kind(3, init=init, random_state=0).fit(usable(kind, X))
    assert same_partition(model.labels_, y)
    assert_allclose(model.populations_, np.sort(np.bincount(y))[::-1] / 300)
    assert_allclose(model.cluster_centers_.iloc[:, :3], X.iloc[:, :3].groupby(model.labels_).mean())
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X.iloc[:, ::-1]), model.labels_)


@every_kind
def test_one_seed_gives_one_result(kind, gappy):
    one, two = (
        kind(5, random_state=3, n_jobs=n_jobs).fit(usable(kind, gappy)) for n_jobs in (1, 3)
    )
    assert_array_equal(one.labels_, two.labels_)
    assert one.score(gappy) == two.score(gappy) == pytest.approx(-one._cost)


@every_kind
def test_rows_of_weight_0_are_set_aside_and_then_labelled(kind, blobs):
    table = usable(kind, blobs)
    wild = pd.concat([table[:5].assign(num_0=1e6), table], ignore_index=True)
    model = kind(3, random_state=0).fit(wild, sample_weight=wild.index >= 5)
    expected = kind(3, random_state=0).fit(table)
    pd.testing.assert_frame_equal(model.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(model.labels_, expected.predict(wild))


@every_kind
def test_a_weight_of_2_counts_as_two_rows_and_given_centres_keep_their_order(kind, blobs):
    table, weights = usable(kind, blobs), np.arange(400) % 3 + 1
    options = (
        {"init": table[:4]}
        if kind is WeightedKMeans
        else {"init": table[:4], "metric": MixedMetric().fit(table)}
    )
    weighted = kind(4, **options).fit(table, sample_weight=weights)
    repeated = kind(4, **options).fit(table.loc[table.index.repeat(weights)])
    # KAMILA smooths by the real number of rows, so a few rows on a border may differ.
    pd.testing.assert_frame_equal(
        weighted.cluster_centers_, repeated.cluster_centers_, atol=0.15 if kind is KAMILA else 1e-8
    )
    backwards = kind(4, **{**options, "init": table[3::-1]}).fit(table, sample_weight=weights)
    assert_array_equal(backwards.labels_, 3 - weighted.labels_)


@every_kind
def test_empty_rows_and_empty_centres(kind):
    table = pd.DataFrame(
        {"x": [0.0, 0.5, 9, 9.5, 9.25, np.nan], "y": [1.5, 2.5, np.nan, np.nan, np.nan, np.nan]}
    )
    model = kind(2, init=[[9, 2], [0, 2]]).fit(table)
    assert model.labels_.tolist() == [1, 1, 0, 0, 0, -1]
    assert_allclose(model.cluster_centers_, [[9.25, np.nan], [0.25, 2]])


@mixed_kinds
def test_a_gap_in_a_given_centre_stands_for_the_tables_mode(kind):
    table = {"x": [0.0, 0.5, 1, 9, 9.5, 10, 10.5], "c": list("bbbaabb")}
    with_gap, with_mode = (
        kind(2, init=[[5, level], [5, "a"]], max_iter=1).fit(table) for level in (None, "b")
    )
    pd.testing.assert_frame_equal(with_gap.cluster_centers_, with_mode.cluster_centers_)


@mixed_kinds
def test_an_unfitted_metric_is_copied_and_fitted_each_time(kind):
    metric = MixedMetric("equal")
    model = kind(2, metric=metric, random_state=0).fit({"x": [0.0, 1, 9, 10], "c": list("aabb")})
    model.fit({"x": [100.0, 101, 900, 901], "c": list("ppqq")})
    centres = model.cluster_centers_.sort_values("x")
    assert centres["x"].tolist() == pytest.approx([100.5, 900.5]) and centres["c"].tolist() == [
        "p",
        "q",
    ]
    assert not hasattr(metric, "weights_")
    with pytest.raises(ValueError, match="no fitted rows"):
        model.metric_.kneighbors()


@mixed_kinds
def test_a_fitted_metric_is_used_as_it_is(kind):
    metric = MixedMetric("equal").fit({"x": [0.0, 100], "c": ["a", "b"]})
    model = kind(2, metric=metric, random_state=0).fit(
        {"x": [1.0, 2, 3, 8, 9], "c": ["new"] * 3 + ["a"] * 2}
    )
    assert model.cluster_centers_["c"].tolist() == ["new", "a"]
    assert model.metric_.pairwise([[0, "a"]], [[50, "a"]]) == 0.25
    assert metric.pairwise().shape == (2, 2)


@mixed_kinds
@pytest.mark.filterwarnings("ignore:dropped")
def test_centres_are_in_the_tables_own_terms(kind):
    size = pd.Categorical(list("sssll"), list("sml"), ordered=True)
    days = pd.Timestamp("2020-01-01", tz="Europe/Rome") + pd.to_timedelta(
        [0, 1, 2, 50, 52], unit="D"
    )
    table = pd.DataFrame({"size": size, "same": "k", "day": days, "flag": [True] * 3 + [False] * 2})
    model = kind(2, random_state=0).fit(table)
    centre = model.cluster_centers_.iloc[0]
    assert centre.drop("day").to_dict() == {"size": "s", "same": "k", "flag": True}
    assert (
        abs(centre["day"] - days[1]) < pd.Timedelta("1ms")
        and centre.index.tolist() == table.columns.tolist()
    )
    assert_array_equal(kind(2, init=model.cluster_centers_).fit_predict(table), model.labels_)


@mixed_kinds
def test_a_column_of_weight_0_has_no_say(kind, blobs):
    model = kind(4, metric=MixedMetric({"num_0": 0, "cat_0": 0}), random_state=0)
    shuffled = blobs.assign(**{name: blobs[name].to_numpy()[::-1] for name in ("num_0", "cat_0")})
    assert_array_equal(model.fit_predict(blobs), model.fit_predict(shuffled))


@mixed_kinds
@pytest.mark.parametrize("max_iter", [1, 50])
def test_skewed_categories_fill_every_cluster(kind, max_iter):
    table = pd.DataFrame(
        np.random.default_rng(0).choice(list("abc"), (500, 4), p=[0.9, 0.07, 0.03])
    )
    model = kind(12, max_iter=max_iter, random_state=0).fit(table)
    assert len(set(model.labels_)) == 12 and model.n_iter_ <= max_iter
    assert_array_equal(model.predict(table), model.labels_)


@every_kind
@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({"max_iter": 0}, None, "max_iter=0"),
        ({"n_init": 0}, None, "n_init=0"),
        ({"tol": -1}, None, "tol=-1"),
        ({"n_clusters": 5}, None, "n_clusters=5"),
        ({"init": "random"}, None, "init='random'"),
        ({"init": [[1.0]]}, None, "init has 1 centres"),
        ({"metric": "cosine"}, None, "metric='cosine'"),
        ({}, [1, -2, 1, 1], "sample_weight.*-2"),
        ({}, [0, 0, 0, 0], "sample_weight is 0"),
        ({}, [1, 1], r"sample_weight.*\(2,\)"),
    ],
)
def test_a_bad_argument_is_named_with_its_value(kind, options, weights, message):
    model = kind(**{"n_clusters": 2, **options})
    with pytest.raises(ValueError, match=message):
        model.fit([[0.0], [1], [9], [10]], sample_weight=weights)
    assert not hasattr(model, "labels_") and not hasattr(model, "metric_")


@pytest.mark.parametrize(
    ("kind", "weights", "least"), [(KAMILA, "equal", 0.47), (KPrototypes, "balanced", 0.40)]
)
def test_quality_on_public_tables(real, kind, weights, least):
    scores = []
    for table, truth, options in map(
        real, ["penguins", "heart", "credit_approval", "dermatology", "horse_colic"]
    ):
        models = (
            kind(truth.nunique(), metric=MixedMetric(weights, **options), random_state=seed)
            for seed in range(5)
        )
        scores += [metrics.adjusted_rand_score(truth, model.fit_predict(table)) for model in models]
    assert np.mean(scores) >= least


def with_a_wild_cell():
    table, truth = make_mixed_blobs(2000, random_state=0)
    table.loc[::20, "num_0"], table.loc[5, "num_0"] = np.nan, 1e5
    return table, truth


@mixed_kinds
@pytest.mark.parametrize("metric", ["none", "unfitted", "fitted"])
def test_one_wild_cell_does_not_spoil_the_clusters(kind, metric, tmp_path):
    agreement = metrics.adjusted_rand_score
    table, truth = with_a_wild_cell()
    metric = {"none": None, "unfitted": MixedMetric(), "fitted": MixedMetric().fit(table)}[metric]
    model = kind(3, metric=metric, random_state=0).fit(table)
    assert agreement(truth, model.labels_) > 0.85
    ends = table["num_0"].quantile([0, 0.99]).tolist()
    assert model.clipped_ == {"num_0": pytest.approx(ends)}
    assert model.metric_.pairwise(table[5:6], table[5:6].assign(num_0=100.0)) > 0
    model.save(tmp_path / "model")
    for same in (model, load(tmp_path / "model")):
        assert_array_equal(same.predict(table), model.labels_)
        assert (same.score(table), same.clipped_) == (pytest.approx(-model._cost), model.clipped_)
    assert agreement(truth, model.set_params(clip_quantile=0).fit_predict(table)) < 0.8


@mixed_kinds
def test_a_table_without_far_tails_is_not_clipped(kind, blobs):
    default, unclipped = (kind(3, clip_quantile=q, random_state=0).fit(blobs) for q in (0.01, 0))
    assert default.clipped_ == {} and default.score(blobs) == unclipped.score(blobs)
    with pytest.raises(ValueError, match=r"clip_quantile=0\.5"):
        kind(3, clip_quantile=0.5).fit(blobs)


@mixed_kinds
def test_a_row_of_weight_2_counts_twice_towards_a_tail(kind):
    table, weights = with_a_wild_cell()[0], np.arange(2000) % 3 + 1
    model = kind(3, n_init=1, max_iter=1)
    weighted = model.fit(table, sample_weight=weights).clipped_
    assert weighted == model.fit(table.loc[table.index.repeat(weights)]).clipped_


@mixed_kinds
@pytest.mark.parametrize("name", ["adult", "credit_approval"])
def test_no_cluster_is_spent_on_outliers(real, kind, name):
    table, _, options = real(name)
    metric = MixedMetric("equal" if kind is KAMILA else "balanced", **options)
    assert kind(8, metric=metric, random_state=0).fit(table).populations_.min() >= 0.01


@mixed_kinds
def test_a_file_of_version_1_does_not_clip(kind):
    model = load(Path(__file__).parent / f"data/saved/v1/{kind.__name__}.mixdist")
    assert model.clip_quantile == 0


@mixed_kinds
@pytest.mark.parametrize("init", ["k-means++", "uniform"])
def test_columns_of_weight_0_leave_the_labels_as_they_are(kind, init, penguins):
    noise = np.random.default_rng(0).random((10, len(penguins)))
    extra = {f"extra {i}": cells if i % 2 else cells > 0.5 for i, cells in enumerate(noise)}
    with_them, without = (
        kind(3, metric=metric, init=init, n_init=1, random_state=0).fit_predict(table)
        for metric, table in (
            (MixedMetric(dict.fromkeys(extra, 0)), penguins.assign(**extra)),
            (MixedMetric("equal"), penguins),
        )
    )
    assert_array_equal(with_them, without)


@every_kind
def test_too_few_distinct_rows_give_a_warning(kind):
    table = {"x": [1.5, 1.5, 4.0, 4.0] if kind is WeightedKMeans else list("ppqq")}
    with pytest.warns(TableWarning, match="only 2 distinct rows"):
        model = kind(3, random_state=0).fit(table)
    assert model.populations_.tolist() == [0.5, 0.5, 0]


def test_the_metric_of_kamila_has_the_shares_that_it_used():
    random = np.random.default_rng(0)
    table = {"even": random.random(2_000), "skewed": random.lognormal(0, 2, 2_000)}
    assert_allclose(KAMILA(3).fit(table).metric_.column_report()["share"], 0.5)


@pytest.mark.parametrize("clusterer", [KAMILA, KPrototypes])
@pytest.mark.parametrize("numeric_range", ["minmax", "robust"])
def test_centres_and_profiles_show_the_true_means_of_a_clipped_column(clusterer, numeric_range):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"spend": random.lognormal(5, 1.5, 2_000), "age": random.random(2_000)})
    metric = MixedMetric(numeric_range=numeric_range)
    model = clusterer(3, metric=metric, random_state=0).fit(table)
    means = table.groupby(model.labels_).mean()
    assert "spend" in model.clipped_
    assert_allclose(model.cluster_centers_, means)
    profile = profile_clusters(table, model.labels_, metric).xs("spend", level="column")
    assert_allclose(profile["value"].astype(float), means["spend"])
    assert_allclose(profile["overall"].astype(float), table["spend"].mean())


@pytest.mark.parametrize("weighted", [False, True])
def test_starts_on_a_sample_find_a_tiny_far_group_and_settle_on_all_rows(weighted):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat([0, 1, 2, 3], [20_000, 12_000, 8_000, 2]))
    points = np.array([0, 20, 40, 5_000])[groups, None] + random.normal(size=(len(groups), 2))
    weights = random.integers(3, size=len(groups)) + (groups == 3) if weighted else None
    for seed in range(4):
        models = [WeightedKMeans(4, random_state=seed, n_jobs=threads) for threads in (1, 2)]
        one, two = (model.fit(points, sample_weight=weights) for model in models)
        assert_array_equal(one.labels_, groups)
        assert_array_equal(one.cluster_centers_, two.cluster_centers_)
        means = [
            np.average(points, 0, (groups == k) * (1 if weights is None else weights))
            for k in range(4)
        ]
        assert_allclose(one.cluster_centers_, means, atol=1e-9)


@pytest.mark.parametrize(
    "model", [KAMILA(3), KPrototypes(3), KPrototypes(3, gamma="modha-spangler")], ids=repr
)
def test_starts_on_a_sample_are_as_good_as_starts_on_all_rows(model):
    table, _ = make_mixed_blobs(40_000, missing_rate=0.05, random_state=0)
    model.set_params(random_state=0, n_init=10).fit(table)
    assert_array_equal(model.predict(table), model.labels_)
    score = model.score(table)
    model.set_params(n_init=1, **({"gamma": model.gamma_} if hasattr(model, "gamma_") else {}))
    best = max(model.set_params(random_state=seed).fit(table).score(table) for seed in range(4))
    assert score >= best - 1e-3 * abs(best)
