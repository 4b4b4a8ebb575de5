"""The classifier, the regressor, the graph step and the outlier detector."""

import pickle

import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsTransformer,
    MixedImputer,
    MixedMetric,
    OutlierDetector,
    make_mixed_blobs,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.manifold import TSNE
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

CLASSES = [KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer, OutlierDetector]
TABLE, LABELS = make_mixed_blobs(400, missing_rate=0.03, random_state=2)
AMOUNTS = np.random.default_rng(0).normal(LABELS)
KNOWN, NEW = TABLE[:300], TABLE[300:]
COARSE = pd.DataFrame({"a": np.resize(list("pqr"), 400), "b": np.resize([0.5, 1, 2, 2.5, 4], 400)})


def naive_votes(model, matrix):
    """Each fitted row's share of each vote."""
    last = np.sort(matrix)[:, [min(model.n_neighbors, matrix.shape[1]) - 1]]
    votes = (matrix <= last * (1 + 1e-9)).astype(float)
    if model.weights == "distance":
        votes /= matrix
    if model.weights == "soft":
        votes *= np.exp((matrix.min(axis=1, keepdims=True) - matrix) / model.bandwidth_)
    return votes / votes.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.filterwarnings("ignore::mixdist.TableWarning", "ignore:.*does not inherit from")
def test_check_estimator(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    assert len(results) > 35
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(("kind", "y"), [(CLASSES[0], LABELS), (CLASSES[1], AMOUNTS)])
def test_without_ties_it_is_scikit_learn_on_the_matrix(kind, y, outputs, weights):
    y = y if outputs == 1 else np.column_stack([y, y[::-1]])
    ours = kind(7, weights=weights).fit(KNOWN, y[:300])
    theirs = getattr(neighbors, kind.__name__)(7, weights=weights, metric="precomputed")
    theirs.fit(ours.metric_.pairwise(KNOWN), y[:300])
    # The first rows are at distance 0 from themselves.
    asked = TABLE[280:]
    matrix = ours.metric_.pairwise(asked, KNOWN)
    untied = np.ones((120, outputs), dtype=bool)
    if kind is KNeighborsClassifier:
        assert_allclose(ours.predict_proba(asked), theirs.predict_proba(matrix))
        shares = np.sort(np.reshape(ours.predict_proba(asked), (outputs, 120, -1)))
        untied = (shares[..., -1] > shares[..., -2]).T
    found, expected = (
        own.reshape(120, -1) for own in (ours.predict(asked), theirs.predict(matrix))
    )
    assert untied.mean() > 0.9
    assert_allclose(found[untied], expected[untied])
    counts = np.arange(120)
    if outputs == 1 or kind is KNeighborsRegressor:
        assert_allclose(ours.score(asked, y[280:], counts), theirs.score(matrix, y[280:], counts))
    assert_array_equal(ours.kneighbors(asked), theirs.kneighbors(matrix))
    assert (ours.kneighbors_graph(asked, 3) != theirs.kneighbors_graph(matrix, 3)).nnz == 0


@pytest.mark.parametrize("weights", ["uniform", "distance", "soft"])
@pytest.mark.parametrize("k", [1, 30, 70, 500])
def test_every_tied_row_counts_in_any_order(k, weights):
    asked = pd.DataFrame({"a": list("pqz"), "b": [1.5, 3.25, 0.5]})
    model = KNeighborsRegressor(k, weights=weights).fit(COARSE, AMOUNTS)
    votes = naive_votes(model, model.metric_.pairwise(asked, COARSE))
    assert_allclose(model.predict(asked), votes @ AMOUNTS)

    order = np.random.default_rng(k).permutation(400)
    shuffled = KNeighborsRegressor(k, weights=weights).fit(COARSE.iloc[order], AMOUNTS[order])
    assert_array_equal(shuffled.predict(asked), model.predict(asked))
    model = KNeighborsClassifier(k, weights=weights).fit(COARSE, LABELS)
    shares = naive_votes(model, model.metric_.pairwise(asked, COARSE)) @ np.eye(3)[LABELS]
    expected = 0.99 * shares + 0.01 / 3 if weights == "soft" else shares
    assert_allclose(model.predict_proba(asked), expected)


@pytest.mark.parametrize("weights", ["uniform", "soft"])
@pytest.mark.parametrize("table", [TABLE, COARSE], ids=["fine", "coarse"])
def test_without_a_table_each_fitted_row_is_predicted_by_the_others(table, weights):
    model = KNeighborsRegressor(weights=weights).fit(table, AMOUNTS)
    matrix = model.metric_.pairwise(table) + np.diag(np.full(400, np.inf))
    expected = naive_votes(model, matrix) @ AMOUNTS
    assert_allclose(model.predict(None), expected)
    assert model.score(None, AMOUNTS) == pytest.approx(r2_score(AMOUNTS, expected))
    lines = model.explain(None)
    assert (lines.index != lines["neighbor"]).all()
    assert_allclose((lines["share"] * lines["target"]).groupby(level=0).sum(), expected)

    model = KNeighborsClassifier(weights=weights).fit(table, LABELS)
    matrix = model.metric_.pairwise(table) + np.diag(np.full(400, np.inf))
    shares = naive_votes(model, matrix) @ np.eye(3)[LABELS]
    assert_allclose(model.predict_proba(None), shares, atol=0.01)
    assert_allclose(shares[np.arange(400), model.predict(None)], shares.max(axis=1))


def test_an_explanation_lists_the_rows_that_vote():
    known, names = KNOWN.rename("row {}".format), np.array(list("abc"))[LABELS[:300]]
    model = KNeighborsClassifier().fit(known, names)
    lines = model.explain(NEW.reindex([305, 999, 301]))
    assert lines.index.unique().tolist() == [305, 301]
    own, matrix = lines.loc[301], model.metric_.pairwise(NEW.loc[[301]], known)
    rows = known.index.get_indexer(own["neighbor"])
    assert own["distance"].is_monotonic_increasing
    assert_array_equal(own["distance"], matrix[0, rows])
    assert_array_equal(own["target"], names[rows])
    assert_allclose(own["share"], naive_votes(model, matrix)[0, rows])
    assert own["share"].sum() == pytest.approx(1)
    several = KNeighborsRegressor().fit(TABLE, np.column_stack([AMOUNTS, -AMOUNTS])).explain(NEW)
    assert_array_equal(several["target_0"], -several["target_1"])


@pytest.mark.parametrize("missing", ["skip", "expected"])
def test_a_blank_row_gets_the_stated_answer(missing):
    metric, asked = MixedMetric(missing=missing), TABLE[:1].reindex([0, 1])
    shares = KNeighborsClassifier(metric=metric).fit(TABLE, LABELS).predict_proba(asked)
    assert_allclose(shares[1], 0.99 * np.bincount(LABELS) / 400 + 0.01 / 3)
    assert shares[0, LABELS[0]] > 0.5
    regressor = KNeighborsRegressor(metric=metric).fit(TABLE, AMOUNTS)
    assert regressor.predict(asked)[1] == pytest.approx(AMOUNTS.mean())
    assert (regressor.kneighbors(asked, 401)[1][:, -1] == 400).all()
    detector = OutlierDetector(metric=metric).fit(TABLE)
    assert detector.score_samples(asked)[1] == -1
    assert detector.explain(asked).loc[1].sum() == pytest.approx(1)
    graph = KNeighborsTransformer(metric=metric).fit(TABLE).transform(asked)
    assert np.diff(graph.indptr).tolist() == [6, 6]


@pytest.mark.parametrize(
    ("kind", "y", "cause"),
    [
        (KNeighborsClassifier, [0.5, 1, 2], "continuous"),
        (KNeighborsClassifier, ["a", np.nan, "b"], "position 1"),
        (KNeighborsClassifier, pd.Series(["a", 1, "b"]), "mixes types"),
        (KNeighborsRegressor, ["a", "b", "c"], "must hold numbers"),
        (KNeighborsRegressor, [1, np.inf, 2], "infinity"),
        (KNeighborsRegressor, [1, np.nan, 2], "position 1"),
        (KNeighborsRegressor, [1, 2], "each of 3 rows"),
    ],
)
def test_a_bad_target_is_named(kind, y, cause):
    with pytest.raises(ValueError, match=cause):
        kind().fit({"x": [0.5, 1.5, 4.0]}, y)


def test_y_reaches_the_metric_in_a_search():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 12))).add_prefix("n")
    table, names = TABLE[["num_0", "num_1"]].join(noise), pd.Series(LABELS).map("k{}".format)
    grid = {"metric__weights": ["balanced", "supervised"]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=3, scoring="roc_auc_ovr")
    assert search.fit(table, names).best_params_ == {"metric__weights": "supervised"}
    assert cross_val_score(make_pipeline(KNeighborsRegressor(15)), TABLE, AMOUNTS).mean() > 0.2


def test_the_graph_feeds_scikit_learn():
    step = KNeighborsTransformer(25)
    voted = make_pipeline(step, neighbors.KNeighborsClassifier(metric="precomputed"))
    plain = KNeighborsClassifier(5, weights="uniform", metric=MixedMetric(missing="expected"))
    expected = plain.fit(KNOWN, LABELS[:300]).predict(NEW)
    assert_array_equal(voted.fit(KNOWN, LABELS[:300]).predict(NEW), expected)
    factor = make_pipeline(step, neighbors.LocalOutlierFactor(metric="precomputed", novelty=True))
    asked = NEW[:2].assign(num_0=[1e3, NEW["num_0"].iloc[1]])
    assert factor.fit(KNOWN).predict(asked).tolist() == [-1, 1]
    tsne = TSNE(metric="precomputed", init="random", perplexity=8, max_iter=250)
    assert np.isfinite(make_pipeline(step, tsne).fit_transform(NEW)).all()
    graph = MixedMetric(missing="expected").fit(TABLE).index().kneighbors_graph(None, 25)
    assert (step.fit_transform(TABLE) != graph).nnz == 0


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
def test_an_outlier_score_is_the_mean_distance_to_the_nearest_other_rows(gappy, missing):
    metric = MixedMetric(missing=missing).fit(gappy)
    detector = OutlierDetector(6, contamination=0.05, metric=metric)
    flagged, scores = detector.fit_predict(gappy), detector.score_samples(gappy)
    assert_allclose(-scores, metric.kneighbors(n_neighbors=6)[0].mean(axis=1))
    new = NEW[:40]
    assert_allclose(-detector.score_samples(new), metric.kneighbors(new, None, 6)[0].mean(axis=1))
    assert_array_equal(flagged, detector.predict(gappy))
    assert abs((flagged == -1).mean() - 0.05) < 0.005
    assert_allclose(detector.explain(gappy).sum(axis=1), -scores)


def test_an_explanation_shares_the_last_places_among_ties():
    table = pd.DataFrame({"a": list("xppp"), "b": list("pxxx")})
    detector = OutlierDetector(1, metric=MixedMetric("equal"))
    for rows in (table, table[::-1]):
        assert_allclose(detector.fit(rows).explain({"a": "p", "b": "p"}), [[1 / 8, 3 / 8]])


def test_wild_cells_are_flagged_and_named_though_other_rows_have_gaps():
    wild = NEW.dropna()[:20].assign(num_1=lambda rows: rows["num_1"] + 1e3)
    detector = OutlierDetector().fit(KNOWN)
    assert (detector.predict(wild) == -1).all()
    assert (detector.explain(wild).idxmax(axis=1) == "num_1").all()


@pytest.mark.parametrize("kind", [*CLASSES, MixedImputer])
def test_rows_and_targets_are_saved_only_on_request(kind, tmp_path):
    def answer(model):
        found = (model.predict if hasattr(model, "predict") else model.transform)(NEW)
        return found.toarray() if kind is KNeighborsTransformer else np.asarray(found)

    y = np.array(["no", "maybe", "yes"])[LABELS] if kind is KNeighborsClassifier else AMOUNTS
    model, path = kind().fit(KNOWN, y[:300]), tmp_path / "model.mixdist"
    expected = answer(model)
    model.save(path, include_rows=True)
    whole = path.stat().st_size
    for copy in (mixdist.load(path), pickle.loads(pickle.dumps(model))):
        assert_array_equal(answer(copy), expected, strict=True)
        assert vars(copy).keys() == vars(model).keys()
    with pytest.warns(UserWarning, match="include_rows=True"):
        model.save(path)
    assert path.stat().st_size < whole - KNOWN.select_dtypes("number").size * 6
    assert getattr(mixdist.load(path), "_targets", None) is None
    with pytest.raises(ValueError, match="include_rows=True"):
        answer(mixdist.load(path))
    assert_array_equal(answer(model), expected)
