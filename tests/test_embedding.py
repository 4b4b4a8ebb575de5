import pickle

import faiss
import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, TableWarning, make_mixed_blobs
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B, equal, squared_distances
from sklearn import cluster, metrics, neighbors


def test_squared_distances_are_gower_distances(blobs):
    metric = MixedMetric().fit(blobs)
    new = blobs[:50].assign(num_0=blobs["num_0"][:50] * 30, cat_0="unseen")
    vectors = metric.transform()
    assert vectors.dtype == np.float32 and vectors.flags.c_contiguous
    bound = metric.weights_[:3].sum() / (7 * 128)
    assert_allclose(squared_distances(vectors[:50], vectors), metric.pairwise()[:50], atol=bound)
    assert_allclose(
        squared_distances(metric.transform(new), vectors), metric.pairwise(new, blobs), atol=bound
    )


def test_levels_and_ordinals_are_exact(blobs):
    table = blobs[:80].iloc[:, 3:].assign(grade=np.arange(80) % 7 * 2)
    metric, new = (
        MixedMetric(ordinal=["grade"]).fit(table),
        table.assign(grade=table["grade"] + 0.5),
    )
    found = squared_distances(
        metric.transform(new, dtype=np.float64), metric.transform(dtype="float64")
    )
    assert_allclose(found, metric.pairwise(new, table), atol=1e-14)


@pytest.mark.parametrize("projection", ["random", "principal"])
@pytest.mark.parametrize(
    "seed", [None, 5, np.random.default_rng(1)], ids=["none", "int", "generator"]
)
def test_a_projection_depends_on_the_metric_and_arguments_alone(blobs, projection, seed):
    metric = MixedMetric(n_components=64, projection=projection, random_state=seed).fit(blobs)
    copy, vectors = pickle.loads(pickle.dumps(metric)), metric.transform(blobs)
    assert vectors.shape == (400, 64)
    metric.transform(n_components=90)
    assert_array_equal(metric.transform(blobs[5:9]), vectors[5:9])
    assert_array_equal(copy.transform(), vectors)


def test_random_axes_follow_the_seed_and_keep_distances(blobs):
    metric = MixedMetric().fit(blobs[:60])
    first, second = (metric.transform(n_components=4000, random_state=seed) for seed in (1, 2))
    assert not np.allclose(first, second)
    assert_allclose(squared_distances(first, first), metric.pairwise(), rtol=0.15, atol=0.01)


@pytest.mark.parametrize(
    ("n_bins", "tolerance"), [(32, 1e-9), (1024, 0.01)], ids=["exact", "range finder"]
)
def test_principal_axes_keep_the_most_variance(blobs, n_bins, tolerance):
    metric = MixedMetric(n_bins=n_bins).fit(blobs)
    wide = metric.transform(dtype=np.float64)
    best = np.linalg.svd(wide - wide.mean(axis=0), compute_uv=False)[:12] ** 2 / len(wide)
    assert_allclose(
        metric.transform(n_components=12, projection="principal", dtype=np.float64).var(axis=0),
        best,
        rtol=tolerance,
    )


def test_more_components_than_features_lose_nothing():
    vectors = equal(B, n_bins=2).transform(n_components=50, projection="principal")
    assert vectors.shape == (3, 50)
    assert_allclose(squared_distances(vectors, vectors), equal(B).pairwise(), atol=1e-6)


def test_an_outlier_does_not_merge_the_bulk():
    vectors = equal({"x": np.append(np.arange(100.0), 1e5)}).transform()
    assert len(np.unique(vectors, axis=0)) == 101 and vectors.shape[1] <= 2 * 128 + 2


def test_an_identifier_needs_a_projection():
    table = pd.DataFrame({"id": np.arange(200_000), "x": np.arange(200_000.0)})
    metric = MixedMetric(categorical="id").fit(table)
    for projection in ("random", "principal"):
        assert metric.transform(n_components=4, projection=projection).shape == (200_000, 4)
    with pytest.raises(MemoryError, match=r"column 'id'.*n_components"):
        metric.transform()


def test_gaps_and_asymmetric_columns_are_not_passed_over_in_silence():
    metric, row = equal(B), {"x": None, "c": None}
    with pytest.warns(TableWarning, match="'x', 'c' are imputed"):
        assert_array_equal(metric.transform(row), metric.transform({"x": 5, "c": "a"}))
    with pytest.raises(ValueError, match="'x', 'c' has missing"):
        metric.transform(row, on_missing="error")
    with pytest.warns(TableWarning, match="asymmetric column 'f'"):
        equal({"f": [0, 1]}, kinds={"f": "asymmetric"}).transform()


def test_feature_names():
    metric = equal(B, n_bins=2)
    names = ["x>=2.5", "x>=7.5", "x below range", "x above range", "c=a", "c=b", "c unseen"]
    assert metric.get_feature_names_out().tolist() == names
    assert (metric.transform({"x": 11, "c": "z"})[0] > 0).tolist() == [
        True,
        True,
        False,
        True,
        False,
        False,
        True,
    ]
    assert len(metric.set_params(n_components=3).get_feature_names_out()) == 3


def test_faiss_finds_the_true_neighbours(blobs):
    metric = MixedMetric().fit(blobs)
    index = faiss.IndexFlatL2(len(metric.get_feature_names_out()))
    index.add(metric.transform())
    distances, _ = index.search(metric.transform(blobs[:50]), 5)
    assert_allclose(distances, metric.kneighbors(blobs[:50])[0], atol=0.006)


@pytest.mark.parametrize(
    ("weights", "expected"), [("equal", 0.827), ("type_balanced", 0.846), ("balanced", 0.894)]
)
def test_the_published_accuracy_of_kmeans(weights, expected):
    model, tables = (
        cluster.KMeans(3, n_init=10, random_state=0),
        (make_mixed_blobs(800, random_state=seed) for seed in range(5)),
    )
    scores = [
        metrics.adjusted_rand_score(y, model.fit_predict(MixedMetric(weights).fit_transform(X)))
        for X, y in tables
    ]
    assert np.mean(scores) == pytest.approx(expected, abs=0.02)


def test_hdbscan_finds_separate_blobs():
    X, y = make_mixed_blobs(300, separation=8, purity=1, n_noise_nominal=0, random_state=0)
    assert (
        metrics.adjusted_rand_score(
            y, cluster.HDBSCAN(20, copy=True).fit_predict(MixedMetric().fit_transform(X))
        )
        > 0.99
    )


@pytest.mark.parametrize("name", ["adult", "bank", "diamonds"])
def test_recall_on_public_tables(real, name):
    table, _, options = real(name)
    metric = MixedMetric(**options).fit(table.dropna().sample(2500, random_state=0))
    matrix, reach = metric.pairwise(), metric.kneighbors(n_neighbors=10)[0][:, -1:] + 1e-12

    def recall(**options):
        found = (
            neighbors.NearestNeighbors(n_neighbors=10)
            .fit(metric.transform(**options))
            .kneighbors()[1]
        )
        return (np.take_along_axis(matrix, found, axis=1) <= reach).mean()

    assert recall() >= 0.97 and recall(n_components=128, projection="principal") >= 0.95
    assert recall(n_components=64, projection="principal") > recall(n_components=256)


@pytest.mark.parametrize(("count", "kind"), [(2, "principal"), (15, "principal"), (16, "random")])
def test_the_default_projection_depends_on_the_width(blobs, count, kind, tmp_path):
    metric = MixedMetric().fit(blobs)
    metric.save(tmp_path / "bare")
    expected = MixedMetric().fit(blobs).transform(n_components=count, projection=kind)
    for model in (metric, mixdist.load(tmp_path / "bare")):
        np.testing.assert_array_equal(model.transform(blobs, n_components=count), expected)


def test_a_metric_that_never_had_rows_still_projects(blobs):
    metric = mixdist.KPrototypes(2, n_init=1).fit(blobs).metric_
    with pytest.warns(mixdist.TableWarning, match="random"):
        assert metric.transform(blobs, n_components=2).shape == (400, 2)


def test_the_explained_variance_is_that_of_the_vectors(blobs):
    metric = MixedMetric().fit(blobs)
    wide = metric.transform(dtype=np.float64)
    squares = np.linalg.svd(wide - wide.mean(axis=0), compute_uv=False) ** 2
    np.testing.assert_allclose(metric.explained_variance_ratio(5), squares[:5] / squares.sum())
