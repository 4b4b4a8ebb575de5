import pickle

import mixdist
import numpy as np
import pandas as pd
import pytest
import sklearn.cluster as peers
import sklearn.utils.estimator_checks as checks
from mixdist import HDBSCAN, MixedMetric, TableWarning, make_mixed_blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score


def on_the_matrix(model, table):
    """scikit-learn's fit, with the model's settings and distance."""
    options = model.get_params(deep=False)
    options.update(metric="precomputed", copy=False)
    del options["progress"]
    return peers.HDBSCAN(**options).fit(model.metric_.pairwise(table))


def by_first_row(labels):
    return pd.factorize(np.where(labels < 0, np.nan, labels))[0]


@pytest.fixture
def islands():
    table, truth = make_mixed_blobs(
        900, n_noise_nominal=0, separation=7, purity=1.0, random_state=0
    )
    return table, np.asarray(truth)


@pytest.mark.parametrize("selection", ["eom", "leaf"])
@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize(("n_clusters", "size"), [(1, 5), (1, 60), (4, 2), (4, 12)])
def test_without_ties_all_is_as_in_scikit_learn(selection, single, n_clusters, size):
    # Only with min_samples of 1 or 2 does mutual reachability not tie.
    table = make_mixed_blobs(
        500, n_clusters=n_clusters, n_nominal=0, n_noise_nominal=0, random_state=size
    )[0]
    options = {"cluster_selection_method": selection, "allow_single_cluster": single}
    for min_samples in (1, 2):
        ours = HDBSCAN(size, min_samples, **options).fit(table)
        theirs = on_the_matrix(ours, table)
        assert_array_equal(ours.labels_, by_first_row(theirs.labels_))
        assert_allclose(ours.probabilities_, theirs.probabilities_, atol=1e-9)


def test_epsilon_keeps_near_clusters_together():
    table = pd.DataFrame({"x": np.add.outer([0.0, 3, 40, 43, 98], np.arange(5) / 2).ravel()})
    for epsilon, expected in [
        (0.0, [0, 1, 2, 3, 4]),
        (0.02, [0, 0, 1, 1, 2]),
        (0.4, [0, 0, 0, 0, 1]),
    ]:
        model = HDBSCAN(5, 2, cluster_selection_method="leaf", cluster_selection_epsilon=epsilon)
        assert_array_equal(model.fit_predict(table), np.repeat(expected, 5))


@pytest.mark.parametrize("size", [5, 10, 15])
def test_penguins_agree_with_scikit_learn_up_to_ties(penguins, size):
    ours = HDBSCAN(size).fit(penguins)
    assert ours.labels_.max() >= 2
    assert adjusted_rand_score(ours.labels_, on_the_matrix(ours, penguins).labels_) > 0.98


@pytest.mark.parametrize("name", ["bank", "adult"])
def test_public_tables_agree_with_scikit_learn_up_to_ties(real, name):
    frame, _, options = real(name)
    table = frame.sample(2_500, random_state=0)
    ours = HDBSCAN(
        10, 5, cluster_selection_method="leaf", metric=MixedMetric(missing="expected", **options)
    ).fit(table)
    assert ours.labels_.max() >= 2
    assert adjusted_rand_score(ours.labels_, on_the_matrix(ours, table).labels_) > 0.97


def test_shuffling_the_rows_changes_nothing(gappy):
    shuffled = gappy.sample(frac=1, random_state=0)
    first, second = HDBSCAN().fit(gappy), HDBSCAN().fit(shuffled)
    assert first.labels_.max() > 0
    assert_array_equal(by_first_row(first.labels_[shuffled.index]), second.labels_)
    assert_array_equal(first.probabilities_[shuffled.index], second.probabilities_)
    assert_array_equal(by_first_row(first.predict(gappy)), by_first_row(second.predict(gappy)))


def test_copies_of_a_row_are_a_cluster(blobs):
    model = HDBSCAN().fit(blobs.iloc[np.tile(np.arange(20), 50)])
    assert_array_equal(model.labels_, np.tile(np.arange(20), 50))
    assert (model.probabilities_ == 1).all()
    assert model.predict(blobs.head(22)).tolist() == [*range(20), -1, -1]


def test_new_rows_join_their_cluster_and_far_ones_none(islands):
    table, truth = islands
    model = HDBSCAN(20).fit(table[:700])
    assert adjusted_rand_score(model.labels_, truth[:700]) == 1
    assert_array_equal(model.predict(table[:700]), model.labels_)
    assert adjusted_rand_score([*model.labels_, *model.predict(table[700:])], truth) == 1
    assert (model.predict(table[:9].assign(num_0=60.0)) == -1).all()


def test_without_clusters_all_is_noise(blobs):
    model = HDBSCAN(300).fit(blobs)
    assert (model.labels_ == -1).all() and not model.probabilities_.any()
    assert (model.predict(blobs) == -1).all()


def test_under_gowers_rule_almost_empty_rows_are_noise(penguins):
    with pytest.warns(TableWarning, match="2 row"):
        model = HDBSCAN(10, metric=MixedMetric()).fit(penguins)
    empty = penguins["body_mass_g"].isna().to_numpy()
    assert (model.labels_[empty] == -1).all() and (model.predict(penguins)[empty] == -1).all()
    assert np.mean(model.labels_ >= 0) > 0.8


def test_rows_with_nothing_in_common_are_no_neighbours():
    values, gaps = np.arange(6) / 2, np.full(6, np.nan)
    table = pd.DataFrame({"a": [*values, *gaps], "b": [*gaps, *values]})
    model = HDBSCAN(4, metric=MixedMetric()).fit(table)
    assert model.labels_.tolist() == [0] * 6 + [1] * 6
    assert np.isfinite(model.probabilities_).all()


@pytest.mark.parametrize(
    "options",
    [
        {"min_cluster_size": 1},
        {"min_cluster_size": 401},
        {"min_samples": 0},
        {"min_samples": 401},
        {"cluster_selection_method": "best"},
        {"cluster_selection_epsilon": np.nan},
        {"allow_single_cluster": "no"},
    ],
    ids=str,
)
def test_bad_arguments_are_named(blobs, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        HDBSCAN(**options).fit(blobs)


def test_rows_are_saved_only_on_request(islands, tmp_path):
    table = islands[0]
    model = HDBSCAN(20).fit(table[:700])
    model.save(tmp_path / "bare")
    model.save(tmp_path / "whole", include_rows=True)
    bare = mixdist.load(tmp_path / "bare")
    assert_array_equal(bare.labels_, model.labels_)
    assert_array_equal(bare.probabilities_, model.probabilities_)
    with pytest.raises(ValueError, match="include_rows=True"):
        bare.predict(table)
    for restored in (mixdist.load(tmp_path / "whole"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict(table), model.predict(table))
    model.labels_[0] = 99
    model.save(tmp_path / "bare")
    with pytest.raises(ValueError, match="labels and clusters"):
        mixdist.load(tmp_path / "bare")


def test_the_silhouette_and_profiles_leave_noise_out(blobs):
    model = HDBSCAN(10).fit(blobs)
    noise = model.labels_ == -1
    assert 0 < noise.sum() < len(blobs)
    scores = mixdist.silhouette_samples(blobs, model.labels_, model.metric_)
    assert_array_equal(np.isnan(scores), noise)
    profiles = mixdist.profile_clusters(blobs, model.labels_, model.metric_, n_columns=1)
    assert profiles["size"].sum() == (~noise).sum()


@pytest.mark.filterwarnings("ignore::mixdist.TableWarning", "ignore:.*does not inherit from")
def test_the_scikit_learn_protocol():
    checks.check_estimator(HDBSCAN(), on_skip=None)
    checks.check_clustering("HDBSCAN", HDBSCAN())
