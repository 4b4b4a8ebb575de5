"""`choose_k` and `cluster_stability`."""

import mixdist
import numpy as np
import pandas as pd
import pytest
import sklearn
from mixdist import (
    HDBSCAN,
    KAMILA,
    AgglomerativeClustering,
    KMedoids,
    KPrototypes,
    MixedImputer,
    MixedMetric,
    WeightedKMeans,
    choose_k,
    cluster_stability,
    make_mixed_blobs,
    silhouette_score,
)
from numpy.testing import assert_allclose
from scipy.sparse import coo_matrix
from sklearn import cluster, metrics
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def planted(k, n_rows=600):
    return make_mixed_blobs(
        n_rows,
        n_clusters=k,
        n_numeric=8,
        nominal_levels=k,
        separation=8,
        purity=0.95,
        random_state=k,
    )[0]


class Recorded(ClusterMixin, BaseEstimator):
    """Cuts the first column at random places, and records what it did."""

    fits = []  # noqa: RUF012

    def __init__(self, n_clusters=3):
        self.n_clusters = n_clusters

    def fit(self, X, y=None):
        self.cuts_ = np.sort(X[: self.n_clusters - 1, 0])
        self.labels_ = self.predict(X)
        self.fits.append((X[:, 0], self))
        return self

    def predict(self, X):
        return np.searchsorted(self.cuts_, X[:, 0])


@pytest.mark.parametrize("kind", [KPrototypes, KAMILA, WeightedKMeans])
@pytest.mark.parametrize("k", [2, 4, 6])
def test_choose_k_finds_the_planted_number(kind, k):
    table, estimator = planted(k), kind(random_state=0)
    choice = choose_k(
        estimator, table.iloc[:, :8] if kind is WeightedKMeans else table, range(1, 9)
    )
    assert choice.best_k == k and choice.stable and not hasattr(estimator, "labels_")
    assert choice.table.index.name == "k" and choice.table.notna().iloc[1:].all(axis=None)


TABLE = planted(3, 240)
NUMBERS = TABLE.iloc[:, :8]
KMEANS = cluster.KMeans(n_init=3, random_state=0)
ANY_CLUSTERER = {
    "ours without predict": (AgglomerativeClustering(None, distance_threshold=0.5), TABLE),
    "medoids": (KMedoids(n_init=2, random_state=0), TABLE),
    "theirs": (KMEANS, NUMBERS),
    "theirs on lists": (KMEANS, NUMBERS.to_numpy().tolist()),
    "theirs without predict": (cluster.AgglomerativeClustering(), NUMBERS.to_numpy()),
    "a matrix": (
        cluster.AgglomerativeClustering(metric="precomputed", linkage="average"),
        MixedMetric().fit(TABLE).pairwise(),
    ),
    "a pipeline": (make_pipeline(MixedImputer(), KPrototypes(random_state=0)), TABLE),
    "an embedding": (make_pipeline(MixedMetric(n_bins=8), KMEANS), TABLE),
    "sparse": (make_pipeline(FunctionTransformer(coo_matrix), KMEANS), NUMBERS.to_numpy()),
    "nested": (make_pipeline(StandardScaler(), make_pipeline(KMEANS)), NUMBERS),
}


@pytest.mark.parametrize("case", ANY_CLUSTERER)
def test_any_clusterer_is_judged_and_left_as_it_was(case):
    estimator, table = ANY_CLUSTERER[case]
    before = repr(estimator)
    choice = choose_k(estimator, table, [2, 3, 6])
    assert (choice.best_k, choice.stable, choice.table["silhouette"].idxmax()) == (3, True, 3)
    assert repr(estimator) == before and not hasattr(estimator, "n_features_in_")

    estimator = sklearn.clone(estimator)
    for name in estimator.get_params():
        if name.endswith(("n_clusters", "distance_threshold")):
            estimator.set_params(**{name: 3 if name.endswith("n_clusters") else None})
    found = cluster_stability(estimator, table, n_resamples=3)
    assert found["size"].sum() == 240 and len(found) == 3 and (found["jaccard"] > 0.9).all()


def test_the_silhouette_is_in_the_clusterer_s_own_distance():
    ward = AgglomerativeClustering(4).fit(TABLE)
    assert choose_k(ward, TABLE, [2, 4]).table.loc[4, "silhouette"] == pytest.approx(
        silhouette_score(TABLE, ward.labels_)
    )
    theirs = cluster.AgglomerativeClustering(4, metric="manhattan", linkage="average")
    assert choose_k(theirs, NUMBERS, [4]).table.loc[4, "silhouette"] == pytest.approx(
        metrics.silhouette_score(NUMBERS, theirs.fit_predict(NUMBERS), metric="manhattan")
    )


def test_strength_and_its_spread_follow_their_definition():
    Recorded.fits.clear()
    found = choose_k(Recorded(), np.random.default_rng(0).random((60, 1)), [4]).table.loc[4]
    halves, strengths = Recorded.fits[1:], []
    for number, (values, model) in enumerate(halves):
        other = halves[number ^ 1][1].predict(values[:, None])
        groups = [other[model.labels_ == label] for label in range(4)]
        kept = [(g[:, None] == g)[np.triu_indices(len(g), 1)] for g in groups if len(g) != 1]
        strengths.append(min(pairs.mean() if len(pairs) else 0 for pairs in kept))
    assert len(strengths) == 6
    assert_allclose(found["prediction_strength"], np.mean(strengths))
    assert_allclose(found["strength_spread"], np.std(strengths, ddof=1))


@pytest.mark.parametrize("kind", [KPrototypes, KAMILA, WeightedKMeans])
def test_far_points_do_not_count_against_a_k(kind):
    random = np.random.default_rng(0)
    blobs = [random.normal(centre, 1, (100, 2)) for centre in ([0, 0], [20, 0], [0, 20])]
    table = np.vstack([*blobs, [[60, 60], [-50, 40], [40, -60]]])
    choice = choose_k(kind(random_state=0), table, range(2, 8))
    assert choice.best_k in (3, 4) and choice.stable


def test_nothing_is_stable_in_noise_or_where_every_row_is_alone():
    noise = np.random.default_rng(0).normal(size=(300, 6))
    choice = choose_k(KPrototypes(random_state=0), noise, [2, 3, 4, 150])
    assert not choice.stable and choice.best_k == choice.table["silhouette"].idxmax()
    assert choice.table.loc[150, ["prediction_strength", "smallest"]].tolist() == [0, 1]
    choice = choose_k(KPrototypes(random_state=0), noise, [1, 2, 3])
    assert (choice.best_k, choice.stable) == (1, False)


def test_jaccard_follows_its_definition():
    Recorded.fits.clear()
    table = np.random.default_rng(1).random((40, 1))
    found = cluster_stability(Recorded(6), table, n_resamples=9)
    (values, whole), *resamples = Recorded.fits
    assert len(resamples) == 9
    for label, record in found.iterrows():
        own, best = set(values[whole.labels_ == label]), []
        for drawn, model in resamples:
            if present := own & set(drawn):
                others = [set(drawn[model.labels_ == other]) for other in range(6)]
                best.append(max(len(present & o) / len(present | o) for o in others))
        assert_allclose(record, [len(own), np.mean(best)])


def test_the_halves_of_a_split_blob_are_unstable_and_a_fitted_model_keeps_its_numbers():
    random = np.random.default_rng(0)
    table = np.vstack([random.normal(0, 1, (300, 4)), random.normal(15, 1, (70, 4))])
    model = KPrototypes(4, n_init=2).fit(table)
    found = cluster_stability(model, table)
    assert found["size"].tolist() == np.bincount(model.labels_).tolist()
    assert found["jaccard"].idxmax() == model.labels_[-1] and found["jaccard"].min() < 0.75
    seeded = KPrototypes(4, n_init=1, random_state=0)
    pd.testing.assert_frame_equal(*(cluster_stability(seeded, table) for _ in range(2)))


def test_noise_has_no_row_and_is_no_match():
    model = HDBSCAN(30).fit(TABLE)
    found = cluster_stability(model, TABLE, n_resamples=3)
    assert found["size"].tolist() == np.bincount(model.labels_[model.labels_ >= 0]).tolist()
    assert cluster_stability(cluster.DBSCAN(1e-9), NUMBERS).empty


def test_starting_positions_mean_the_same_rows_in_a_resample():
    labels = KMedoids(3, random_state=0).fit_predict(TABLE)
    lasts = [np.flatnonzero(labels == label)[-1] for label in range(3)]
    assert cluster_stability(KMedoids(3, init=lasts), TABLE, n_resamples=3)["jaccard"].min() > 0.9


def test_clear_errors():
    for call in (cluster_stability, lambda *given: choose_k(*given, [2])):
        for estimator in (KPrototypes, MixedMetric(), "kmeans", make_pipeline(StandardScaler())):
            with pytest.raises(TypeError, match="must be a clusterer"):
                call(estimator, TABLE)
        with pytest.raises(ValueError, match="dense and square"):
            call(ANY_CLUSTERER["a matrix"][0], NUMBERS)
    with pytest.raises(TypeError, match="must have the parameter n_clusters"):
        choose_k(HDBSCAN(), TABLE, [2])
    with pytest.raises(ValueError, match="n_resamples=0"):
        cluster_stability(KPrototypes(), TABLE, n_resamples=0)


def test_a_clear_cluster_near_the_least_size_is_stable():
    points = np.random.default_rng(0).normal(np.repeat([0, 50, 100], [200, 200, 60]))[:, None]
    found = mixdist.cluster_stability(mixdist.HDBSCAN(45), points)
    assert len(found) == 3 and found["jaccard"].min() > 0.9
