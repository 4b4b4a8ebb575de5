import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from mixdist import (
    KMedoids,
    MixedMetric,
    TableWarning,
    load,
    make_mixed_blobs,
    plot,
    profile_clusters,
    silhouette_score,
)
from numpy.testing import assert_allclose, assert_array_equal
from oracle import same_partition

LINE = {"x": [0.0, 1.5, 2, 9, 10, 10.5, 12.5]}


def best_swap(distances, medoids):
    """The lowest cost that replacing one medoid gives."""
    rests = (distances[np.delete(medoids, slot)].min(axis=0) for slot in range(len(medoids)))
    return min(np.minimum(distances, rest).sum(axis=1).min() for rest in rests)


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
def test_no_single_swap_lowers_the_cost(gappy, missing):
    metric = MixedMetric(missing=missing).fit(gappy)
    model = KMedoids(6, metric=metric, random_state=0).fit(gappy)
    distances = np.nan_to_num(metric.pairwise(), nan=1.0)
    assert model.cost_ == pytest.approx(distances[model.medoid_indices_].min(axis=0).sum())
    assert best_swap(distances, model.medoid_indices_) >= model.cost_ * (1 - 1e-12)


def test_it_reaches_the_cost_of_pam_in_r(shared):
    answer = json.loads((shared / "reference/pam_silhouette.json").read_text())
    case = json.loads((shared / "reference/daisy/heart60.json").read_text())
    table = pd.read_csv(shared / "reference/daisy/heart60.input.csv")
    metric = MixedMetric("equal", kinds=case["kinds"], ordinal=case["levels"]).fit(table)
    cost = metric.pairwise()[answer["medoids"]].min(axis=0).sum()
    for seed in range(20):
        model = KMedoids(len(answer["medoids"]), metric=metric, random_state=seed).fit(table)
        assert model.cost_ <= cost * (1 + 1e-12)


def test_past_the_exhaustive_search_little_is_left_to_gain():
    table = make_mixed_blobs(6000, n_clusters=5, random_state=0)[0].sort_values("num_0")
    metric = MixedMetric().fit(table)
    model = KMedoids(5, metric=metric, random_state=0).fit(table)
    assert best_swap(metric.pairwise(dtype=np.float32), model.medoid_indices_) > 0.997 * model.cost_


def test_every_one_of_a_few_distinct_rows_is_found_however_rare():
    kinds = np.repeat(np.arange(20), [5000] * 5 + [1] * 15)
    model = KMedoids(20, random_state=0).fit({"x": kinds * 1.5, "c": kinds % 3 == 0})
    assert model.cost_ == 0 and same_partition(model.labels_, kinds)
    with pytest.warns(TableWarning, match="only 2 distinct rows"):
        KMedoids(3).fit({"c": list("ppqq")})


def test_the_attributes_and_methods_agree(blobs):
    model = KMedoids(4, random_state=0).fit(blobs)
    medoids = blobs.iloc[model.medoid_indices_]
    assert model.cluster_centers_.to_numpy().tolist() == medoids.to_numpy().tolist()
    distances = model.metric_.pairwise(blobs, medoids)
    assert_array_equal(model.transform(blobs), distances)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert_array_equal(model.predict(blobs.iloc[:, ::-1]), model.labels_)
    assert model.score(blobs) == pytest.approx(-model.cost_)
    assert_allclose(model.populations_, np.sort(np.bincount(model.labels_))[::-1] / len(blobs))


@pytest.mark.parametrize("n_rows", [400, 12_000])
def test_weights_count_as_rows_and_positions_are_the_callers(n_rows):
    table = make_mixed_blobs(n_rows, random_state=0)[0]
    weights = np.arange(n_rows) % 2 * np.where(table["num_0"] > table["num_0"].median(), 9, 1)
    model = KMedoids(3, metric=MixedMetric().fit(table), random_state=0)
    repeated = model.fit(table.loc[table.index.repeat(weights)]).cost_
    model.fit(table, sample_weight=weights)
    assert model.cost_ == pytest.approx(repeated, rel=0.005)
    assert model.cost_ == pytest.approx(-model.score(table, sample_weight=weights))
    assert weights[model.medoid_indices_].all()
    assert model.labels_[model.medoid_indices_].tolist() == [0, 1, 2]


@pytest.mark.parametrize("init", [[0, 6], np.array([0, 6]), {"x": [-1.0, 99.0]}, [[0.0], [12.0]]])
def test_given_medoids_keep_their_order(init):
    model = KMedoids(2, init=init).fit(LINE, sample_weight=[1, 1, 1, 0, 1, 1, 1])
    assert model.medoid_indices_.tolist() == [1, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": "build"}, "init='build'"),
        ({"init": [0]}, "init has 1 medoids"),
        ({"init": [2, 2]}, "different rows"),
        ({"init": [0, 7]}, "init=7"),
        ({"init": [0, 3]}, "sample_weight is 0"),
        ({"n_clusters": 7}, "n_clusters=7"),
        ({"n_init": 0}, "n_init=0"),
        ({"max_iter": 0}, "max_iter=0"),
        ({"metric": "cosine"}, "metric='cosine'"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(**{"n_clusters": 2, **options}).fit(LINE, sample_weight=[1, 1, 1, 0, 1, 1, 1])


def test_rows_with_nothing_in_common_are_1_apart():
    table = pd.DataFrame({"x": [0.0, 1, 2] + [np.nan] * 4, "c": [None] * 3 + [*"aab", None]})
    model = KMedoids(2, metric=MixedMetric(), random_state=0).fit(table)
    assert model.cost_ == pytest.approx(2) and model.labels_[-1] == -1
    assert sorted(model.transform(table[:1])[0]) == pytest.approx([0.5, 1])


def test_an_almost_empty_medoid_gives_a_warning(blobs):
    blobs.iloc[7, 1:] = np.nan
    with pytest.warns(TableWarning, match="row 7 .*missing='expected'"):
        KMedoids(3, metric=MixedMetric(), random_state=0).fit(blobs)
    assert 7 not in KMedoids(3, random_state=0).fit(blobs).medoid_indices_


def test_a_saved_or_pickled_model_gives_the_same_answers(gappy, tmp_path):
    model = KMedoids(4, metric=MixedMetric().fit(gappy), random_state=0).fit(gappy)
    model.save(tmp_path / "model")
    for same in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(same.predict(gappy), model.labels_)
        assert_array_equal(same.transform(gappy), model.transform(gappy))
        assert_array_equal(same.medoid_indices_, model.medoid_indices_)
        pd.testing.assert_frame_equal(same.cluster_centers_, model.cluster_centers_)
        assert same.cost_ == model.cost_


def test_it_works_with_the_silhouette_profiles_and_plots(blobs):
    model = KMedoids(3, random_state=0).fit(blobs)
    clustering = blobs, model.labels_, model.metric_
    assert silhouette_score(*clustering) > 0.15
    medoids = profile_clusters(*clustering, n_columns=1)["medoid"]
    assert medoids.tolist() == model.medoid_indices_.tolist()
    assert plot.clusters(*clustering).has_data() and plot.silhouette(*clustering).has_data()
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::mixdist.TableWarning", "ignore:.*does not inherit from")
def test_it_follows_the_scikit_learn_protocol():
    from sklearn.utils import estimator_checks as checks

    waived = {"check_sample_weight_equivalence_on_dense_data": "the metric takes no row weights"}
    model = KMedoids(3, n_init=2)
    assert len(checks.check_estimator(model, expected_failed_checks=waived, on_skip=None)) > 35
    checks.check_clustering("KMedoids", model)
