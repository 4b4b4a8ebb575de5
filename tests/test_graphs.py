import numpy as np
import pytest
from mixdist import MixedMetric
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.manifold import TSNE, Isomap
from sklearn.neighbors import KNeighborsTransformer, LocalOutlierFactor

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.EfficiencyWarning")


@pytest.mark.parametrize(("radius", "least"), [(1e-9, 2), (0.05, 4)])
@pytest.mark.parametrize("symmetric", [False, True])
def test_dbscan_sees_duplicates_as_on_the_matrix(gappy, radius, least, symmetric):
    metric, model = (
        MixedMetric().fit(gappy),
        DBSCAN(radius, min_samples=least, metric="precomputed"),
    )
    expected = model.fit_predict(np.nan_to_num(metric.pairwise(), nan=9))
    assert len(set(expected)) > 2
    assert_array_equal(
        model.fit_predict(
            metric.index().radius_neighbors_graph(radius=radius, symmetric=symmetric)
        ),
        expected,
    )


def test_outlier_factors_are_those_of_the_matrix(blobs):
    metric, model = MixedMetric().fit(blobs), LocalOutlierFactor(10, metric="precomputed")
    expected = model.fit(metric.pairwise()).negative_outlier_factor_
    assert_allclose(
        model.fit(metric.index().kneighbors_graph(n_neighbors=10)).negative_outlier_factor_,
        expected,
    )


def test_graphs_are_laid_out_as_by_kneighbors_transformer(blobs):
    metric = MixedMetric().fit(blobs[:300])
    theirs = KNeighborsTransformer(n_neighbors=4, metric="precomputed").fit(metric.pairwise())
    for queries, matrix in (
        (None, metric.pairwise()),
        (blobs[300:], metric.pairwise(blobs[300:], blobs[:300])),
    ):
        found, expected = metric.index().kneighbors_graph(queries, 4), theirs.transform(matrix)
        for part in ("indptr", "indices", "data"):
            assert_array_equal(getattr(found, part), getattr(expected, part))


def test_a_symmetric_graph_is_the_union_with_its_mirror(gappy):
    index = MixedMetric().fit(gappy).index()
    plain, both = (
        index.kneighbors_graph(n_neighbors=3).tocoo(),
        index.kneighbors_graph(n_neighbors=3, symmetric=True),
    )
    assert all((np.diff(row) >= 0).all() for row in np.split(both.data, both.indptr[1:-1]))
    edges, both = set(zip(plain.row, plain.col, plain.data, strict=True)), both.tocoo()
    assert sorted(zip(both.row, both.col, both.data, strict=True)) == sorted(
        edges | {(j, i, d) for i, j, d in edges}
    )
    with pytest.raises(ValueError, match="X=None"):
        index.kneighbors_graph(gappy, symmetric=True)


def test_manifold_methods_and_hdbscan_accept_the_graphs(blobs):
    index = MixedMetric().fit(blobs[:120]).index()
    graph = index.kneighbors_graph(n_neighbors=50)
    assert np.isfinite(Isomap(n_neighbors=50, metric="precomputed").fit_transform(graph)).all()
    assert np.isfinite(
        TSNE(perplexity=10, metric="precomputed", init="random", max_iter=250).fit_transform(graph)
    ).all()
    assert (
        HDBSCAN(10, metric="precomputed", copy=True)
        .fit_predict(index.kneighbors_graph(n_neighbors=50, symmetric=True))
        .max()
        >= 1
    )
