import subprocess
import sys

import mixdist
import numpy as np
import pandas as pd
import polars
import pytest
import sklearn
from mixdist import KAMILA, KPrototypes, MixedImputer, MixedMetric, WeightedKMeans, make_mixed_blobs
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks
from sklearn.utils.validation import check_is_fitted

pytestmark = pytest.mark.filterwarnings(
    "ignore::mixdist.TableWarning", "ignore:.*does not inherit from"
)
CLUSTERERS = [KPrototypes(3, n_init=2), KAMILA(3, n_init=2), WeightedKMeans(3, n_init=2)]
TRANSFORMERS = [
    MixedMetric(),
    MixedMetric(n_components=4),
    MixedImputer(),
    CLUSTERERS[0],
    CLUSTERERS[2],
]


def waivers(estimator):
    if estimator not in CLUSTERERS:
        return {}
    reason = "a weight equals repeats only with the same fitted metric and starting centres"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.parametrize("estimator", TRANSFORMERS[:3] + CLUSTERERS, ids=repr)
def test_check_estimator(estimator):
    results = checks.check_estimator(
        estimator, expected_failed_checks=waivers(estimator), on_fail=None, on_skip=None
    )
    assert len(results) > 35
    assert {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
    } == {}
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == waivers(
        estimator
    ).keys()


@pytest.mark.parametrize("estimator", CLUSTERERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_clustering",
        "check_clusterer_compute_labels_predict",
        "check_non_transformer_estimators_n_iter",
    ],
)
def test_the_clustering_checks(estimator, check):
    getattr(checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_the_output_checks(estimator, check):
    getattr(checks, check)(type(estimator).__name__, estimator)


def test_the_imputer_follows_set_output():
    points = np.array([[0.0, 1], [1, np.nan], [5, 5]])
    assert MixedImputer(1).set_output(transform="pandas").fit_transform(points).loc[
        1
    ].to_dict() == {"x0": 1, "x1": 1}
    assert isinstance(
        MixedImputer().set_output(transform="polars").fit_transform(points), polars.DataFrame
    )


def test_any_position_in_a_pipeline():
    X, y = make_mixed_blobs(300, separation=5, missing_rate=0.05, random_state=1)
    steps = (
        MixedImputer(),
        MixedMetric(n_components=8, projection="principal"),
        WeightedKMeans(6, random_state=0),
    )
    pipeline = clone(make_pipeline(*steps, LogisticRegression()).set_output(transform="pandas"))
    assert pipeline.fit(X, y).score(X, y) > 0.9
    assert pipeline[:-1].transform(X[5:9]).index.tolist() == [5, 6, 7, 8]
    assert len(set(make_pipeline(MixedImputer(), KAMILA(3)).fit_predict(X))) == 3


def test_grid_search_reaches_nested_parameters(blobs):
    metric = MixedMetric()
    for estimator in (KPrototypes(metric=metric, random_state=0), KPrototypes(random_state=0)):
        search = GridSearchCV(
            estimator, {"n_clusters": [1, 4], "metric__weights": ["equal"]}, cv=2
        ).fit(blobs)
        assert (
            search.best_params_["n_clusters"] == 4
            and (search.best_estimator_.metric_.weights_ == 1).all()
        )
    assert metric.weights == "balanced"


def test_sample_weight_is_routed(blobs):
    weights = (blobs["num_0"] > 0).to_numpy(dtype=float)
    expected = KPrototypes(3, random_state=0).fit(blobs, sample_weight=weights)
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            KPrototypes(3, random_state=0)
            .set_fit_request(sample_weight=True)
            .set_score_request(sample_weight=True)
        )
        pipeline = clone(make_pipeline(MixedImputer(), model)).fit(blobs, sample_weight=weights)
        search = GridSearchCV(model, {"n_init": [10]}, cv=2).fit(blobs, sample_weight=weights)
        unasked = make_pipeline(KPrototypes(3, random_state=0)).fit(blobs, sample_weight=weights)
        with (
            sklearn.config_context(enable_metadata_auto_requests=False),
            pytest.raises(ValueError, match="sample_weight"),
        ):
            make_pipeline(KPrototypes()).fit(blobs, sample_weight=weights)
    assert_array_equal(unasked[-1].labels_, expected.labels_)
    assert_array_equal(pipeline[-1].labels_, expected.labels_)
    pd.testing.assert_frame_equal(
        search.best_estimator_.cluster_centers_, expected.cluster_centers_
    )


def test_scikit_learn_recognises_the_unfitted_state():
    with pytest.raises(NotFittedError):
        check_is_fitted(KAMILA())
    with pytest.raises(NotFittedError):
        KAMILA().predict(np.eye(2))


def test_no_extra_is_imported_until_it_is_needed():
    script = (
        "import sys, mixdist; X = mixdist.make_mixed_blobs()[0]; mixdist.KAMILA().fit(X); "
        "mixdist.MixedMetric().fit_transform(X);"
        "print(sorted({'sklearn', 'scipy', 'matplotlib', 'dask', 'narwhals', 'tqdm'} & "
        "set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_the_graph_step_searches_and_follows_the_sparse_interface(blobs):
    step = mixdist.KNeighborsTransformer(3).fit(blobs)
    assert_array_equal(step.kneighbors()[1], step.metric_.index(blobs).kneighbors(None, 3)[1])
    assert isinstance(step.transform(blobs), sparse.csr_matrix)
    with sklearn.config_context(sparse_interface="sparray"):
        graphs = step.transform(blobs), step.fit_transform(blobs), step.kneighbors_graph()
    assert all(isinstance(graph, sparse.csr_array) for graph in graphs)
