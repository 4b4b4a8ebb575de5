import pickle

import mixdist
import numpy as np
import pandas as pd
import pytest
import scipy.cluster.hierarchy as scipy_hierarchy
import sklearn.cluster
import sklearn.utils.estimator_checks as checks
from mixdist import AgglomerativeClustering, MixedMetric, TableWarning, linkage, make_mixed_blobs
from numpy.testing import assert_allclose, assert_array_equal

METHODS = ["ward", "average", "complete", "single"]


def same_partition(a, b):
    return np.array_equal(pd.factorize(a)[0], pd.factorize(b)[0])


def by_scipy(distances, method):
    return scipy_hierarchy.linkage(np.sqrt(distances) if method == "ward" else distances, method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [12, 150, 2_500])
def test_without_ties_the_matrix_is_scipys(method, n_rows):
    table = make_mixed_blobs(2_500, random_state=0)[0].head(n_rows)
    metric = MixedMetric().fit(table)
    merges, expected = linkage(table, method), by_scipy(metric.pairwise(condensed=True), method)
    assert scipy_hierarchy.is_valid_linkage(merges)
    assert_allclose(merges, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
def test_gaps_follow_the_metric(method, missing):
    table = make_mixed_blobs(900, n_numeric=8, missing_rate=0.05, random_state=1)[0]
    metric = MixedMetric(missing=missing).fit(table)
    expected = by_scipy(metric.pairwise(condensed=True), method)
    assert_allclose(linkage(table, method, metric)[:, 2], expected[:, 2], rtol=0, atol=1e-9)


@pytest.mark.parametrize("method", ["ward", "average"])
@pytest.mark.parametrize("missing", ["expected", "match"])
def test_large_clusters_with_gaps_have_scipys_heights(method, missing):
    # With a gap in at most one number, no two distances tie.
    table = make_mixed_blobs(4_000, n_numeric=3, random_state=2)[0]
    gappy = ["num_0", "cat_0"]
    table[gappy] = table[gappy].mask(np.random.default_rng(0).random((4_000, 2)) < 0.1)
    metric = MixedMetric(missing=missing).fit(table)
    expected = by_scipy(metric.pairwise(condensed=True), method)
    assert_allclose(linkage(table, method, metric), expected, rtol=0, atol=1e-9)


def test_scipy_cuts_and_draws_the_matrix(blobs):
    model = AgglomerativeClustering(4).fit(blobs)
    for count in (1, 4, 37, len(blobs)):
        theirs = scipy_hierarchy.fcluster(model.linkage_, count, "maxclust")
        assert_array_equal(model.cut(count), pd.factorize(theirs)[0])
    assert_array_equal(model.labels_, model.cut(4))
    leaves = scipy_hierarchy.dendrogram(model.linkage_, no_plot=True)["leaves"]
    assert sorted(leaves) == list(range(len(blobs)))


def test_a_threshold_cuts_as_in_scikit_learn(blobs):
    peer = sklearn.cluster.AgglomerativeClustering
    options = {"n_clusters": None, "linkage": "average", "distance_threshold": 0.3}
    ours = AgglomerativeClustering(**options).fit(blobs)
    theirs = peer(metric="precomputed", **options).fit(ours.metric_.pairwise(blobs))
    assert 1 < ours.n_clusters_ == theirs.n_clusters_
    assert same_partition(ours.labels_, theirs.labels_)
    assert_array_equal(ours.children_, theirs.children_)
    assert_allclose(ours.distances_, theirs.distances_)
    at_the_top = ours.set_params(distance_threshold=ours.distances_[-1]).fit(blobs)
    assert at_the_top.n_clusters_ == 2


@pytest.mark.parametrize("method", METHODS)
def test_shuffling_the_rows_changes_no_cluster(gappy, method):
    shuffled = gappy.sample(frac=1, random_state=0)
    model = AgglomerativeClustering(12, linkage=method)
    labels = pd.Series(model.fit_predict(gappy))
    assert same_partition(labels[shuffled.index], model.fit_predict(shuffled))


@pytest.mark.parametrize("method", METHODS)
def test_rows_with_nothing_in_common_are_one_apart(method):
    table = pd.DataFrame({"a": [0.0, 1.5, np.nan, np.nan], "b": [np.nan, np.nan, 0.0, 1.5]})
    metric = MixedMetric("equal", ranges={"a": (0, 150), "b": (0, 15)})
    heights = linkage(table, method, metric)[:, 2]
    expected = by_scipy(np.array([0.01, 1, 1, 1, 1, 0.1]), method)[:, 2]
    assert_allclose(heights, expected)


def test_almost_empty_rows_are_named_under_gowers_rule(penguins):
    with pytest.warns(TableWarning, match="2 row.*missing='expected'"):
        linkage(penguins, metric=MixedMetric())
    assert np.isfinite(linkage(penguins)).all()


def test_one_row_and_all_rows_alike(blobs):
    metric = MixedMetric().fit(blobs)
    assert linkage(blobs.head(1), metric=metric).shape == (0, 4)
    for method in METHODS:
        merges = linkage(blobs.iloc[[0] * 500], method, metric)
        assert scipy_hierarchy.is_valid_linkage(merges) and not merges[:, 2].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linkage": "centroid"}, "linkage must be"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"n_clusters": 401}, "more than the number of rows"),
        ({"n_clusters": None}, "exactly one"),
        ({"distance_threshold": 0.5}, "exactly one"),
        ({"n_clusters": None, "distance_threshold": -1}, "distance_threshold"),
    ],
)
def test_bad_arguments_are_named(blobs, options, message):
    with pytest.raises(ValueError, match=message):
        AgglomerativeClustering(**options).fit(blobs)


def test_a_saved_model_can_be_cut_again(blobs, tmp_path):
    model = AgglomerativeClustering(3, linkage="complete").fit(blobs)
    model.save(tmp_path / "tree")
    for restored in (mixdist.load(tmp_path / "tree"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.labels_, model.labels_)
        assert_array_equal(restored.cut(9), model.cut(9))
    model.linkage_[5, 0] = 1e6
    model.save(tmp_path / "tree")
    with pytest.raises(ValueError, match="no cluster at that step"):
        mixdist.load(tmp_path / "tree")


def test_the_silhouette_and_profiles_take_the_labels():
    table, truth = make_mixed_blobs(separation=6, purity=1.0, random_state=0)
    model = AgglomerativeClustering(3).fit(table)
    assert same_partition(model.labels_, truth)
    assert mixdist.silhouette_score(table, model.labels_, model.metric_) > 0.4
    assert len(mixdist.profile_clusters(table, model.labels_, model.metric_, n_columns=1)) == 3


@pytest.mark.filterwarnings("ignore::mixdist.TableWarning", "ignore:.*does not inherit from")
def test_the_scikit_learn_protocol():
    checks.check_estimator(AgglomerativeClustering(), on_skip=None)
    checks.check_clustering("AgglomerativeClustering", AgglomerativeClustering())
