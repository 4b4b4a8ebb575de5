"""What no result may depend on. Every public call is held to each rule, on seeded tables."""

import inspect
import pickle

import duckdb
import mixdist
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixdist import MixedMetric
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning")
N_ROWS, CUT = 150, 50
NUMBERS, LEVELS = ["age", "spend"], ["plan", "region"]


class Case:
    """A table with ties and gaps, in one of its forms. Each use of `X` gets a new copy."""

    def __init__(self, seed, *, container=None, reverse=False, unit=1, weight=1, names=None):
        random = np.random.default_rng(seed)
        group = random.choice(3, N_ROWS, p=[0.5, 0.3, 0.2])
        names, self.unit, self.container = np.array(names or list("abcd")), unit, container
        self.table = pd.DataFrame(
            {
                "age": (20.0 + 15 * group + random.integers(0, 20, N_ROWS)) * unit,
                "spend": random.lognormal(group, 0.7) * unit,
                "plan": names[np.where(random.random(N_ROWS) < 0.8, group, 3)],
                "region": names[random.choice(3, N_ROWS, p=[0.6, 0.3, 0.1])],
            }
        )
        self.table.loc[random.choice(N_ROWS, 6), "spend"] = np.nan
        self.table = self.table.iloc[:, ::-1] if reverse else self.table
        self.labels, self.names = group, names
        self.y = names[np.where(random.random(N_ROWS) < 0.8, group, random.choice(3, N_ROWS))]
        self.amounts = group + random.normal(size=N_ROWS)
        self.weights = random.integers(1, 5, N_ROWS) * weight
        self.calipers = {"age": 3 * unit}
        self.revive = lambda model: model

    def rows(self, rows=slice(None), columns=None):
        table = self.table[rows].reset_index(drop=True)
        table = table if columns is None else table[[c for c in table if c in columns]]
        return table if self.container is None else self.container(table)

    @property
    def X(self):
        return self.rows()

    def fit(self, model, *y, X=None, **options):
        return self.revive(model.fit(self.X if X is None else X, *y, **options))

    def plain(self, table):
        """In the first form's order, unit and names."""
        table = table if isinstance(table, pd.DataFrame) else table.to_pandas()
        codes = {name: code for code, name in enumerate(self.names)}
        return table[NUMBERS] / self.unit, table[LEVELS].map(codes.get)

    def codes(self, classes):
        return [list(self.names).index(name) for name in classes]


def of_metric(case):
    metric, other = case.fit(MixedMetric()), case.X
    index, columns = case.revive(metric.index(case.X)), NUMBERS + LEVELS
    vectors = metric.transform(case.X, dtype=np.float64)
    return [
        metric.pairwise(case.X),
        next(metric.iter_pairwise(case.X))[2],
        metric.kneighbors(other, other)[0],
        metric.explain(case.X, 0, 1)[columns],
        metric.explain_pairs(case.rows(slice(1)), case.X)[columns],
        metric.explain_clusters(case.X, case.labels)[columns],
        metric.drift(case.rows(slice(CUT))).loc[columns],
        ((vectors - vectors[0]) ** 2).sum(axis=1),
        index.kneighbors(case.X, match_on=case.calipers)[0],
        index.similar(case.rows(slice(1)))["distance"],
        index.updated(case.rows(slice(CUT)), range(CUT)).kneighbors(where=case.labels > 0)[0],
        index.close_pairs(0.05)["distance"],
        index.duplicate_groups(0.05),
        case.fit(MixedMetric("informative")).weights_[columns],
        case.fit(MixedMetric("supervised"), case.y).weights_[columns],
    ]


def with_centres(clusterer):
    def results(case):
        model = case.fit(clusterer(3, random_state=0), sample_weight=case.weights)
        found = [model.labels_, model.predict(case.X), *case.plain(model.cluster_centers_)]
        if hasattr(model, "fit_transform"):
            found.append(model.fit_transform(case.X))
        return found

    return results


def of_kmeans(case):
    model, points = mixdist.WeightedKMeans(3, random_state=0), case.rows(columns=NUMBERS)
    return [case.fit(model, X=points, sample_weight=case.weights).labels_]


def of_classifier(case):
    model = case.fit(mixdist.KNeighborsClassifier(), case.y)
    shares = model.predict_proba(case.X)[:, np.argsort(case.codes(model.classes_))]
    return [case.codes(model.predict(case.X)), shares]


def of_matching(case):
    def sides():
        return case.rows(slice(CUT)), case.rows(slice(CUT, None))

    pairs = mixdist.match(*sides(), match_on=case.calipers, random_state=0)
    report = mixdist.balance(*sides(), pairs)
    scored = mixdist.match(*sides(), propensity=True)["distance"].mean().round(3)
    return [len(pairs), scored, pairs["distance"].sum(), report.loc[NUMBERS, "before"]]


def of_profile(case):
    profile = mixdist.profile_clusters(case.X, case.labels, sample_weight=case.weights)
    return [profile[["medoid", "separation", "share", "overall_share"]]]


def judged(call, *arguments, **options):
    def results(case):
        model = mixdist.KAMILA(3, n_init=2, random_state=0)
        found = call(model, case.X, *arguments, sample_weight=case.weights, **options)
        return [found.table.drop(columns="score") if hasattr(found, "table") else found]

    return results


CALLS = {
    "MixedMetric NeighborIndex": of_metric,
    "KAMILA": with_centres(mixdist.KAMILA),
    "KPrototypes": with_centres(mixdist.KPrototypes),
    "KMedoids": with_centres(mixdist.KMedoids),
    "WeightedKMeans": of_kmeans,
    "wkmean": lambda c: mixdist.wkmean(3, c.rows(columns=NUMBERS), c.weights, random_state=0)[1:2],
    "BallTree": lambda c: [
        mixdist.BallTree(c.rows(columns=["age"])).query(c.rows(columns=["age"]), 9)[0] / c.unit
    ],
    "HDBSCAN": lambda c: [c.fit(mixdist.HDBSCAN()).labels_],
    "AgglomerativeClustering": lambda c: [c.fit(mixdist.AgglomerativeClustering(5)).labels_],
    "linkage": lambda c: [mixdist.linkage(c.X, "average")[:, 2]],
    "KNeighborsClassifier": of_classifier,
    "KNeighborsRegressor": lambda c: [c.fit(mixdist.KNeighborsRegressor(), c.amounts).predict(c.X)],
    "KNeighborsTransformer": lambda c: [c.fit(mixdist.KNeighborsTransformer()).transform(c.X).data],
    "MixedImputer": lambda c: [
        *c.plain(c.fit(mixdist.MixedImputer()).transform(c.X)),
        *c.plain(mixdist.MixedImputer().fit_transform(c.X)),
    ],
    "OutlierDetector": lambda c: [c.fit(mixdist.OutlierDetector()).decision_function(c.X)],
    "lookalikes": lambda c: [
        mixdist.lookalikes(
            c.rows(c.labels == 2),
            c.rows(c.labels < 2).to_dict("list") if c.container is None else c.rows(c.labels < 2),
        )["score"]
    ],
    "match balance": of_matching,
    "profile_clusters": of_profile,
    "choose_k KChoice": judged(mixdist.choose_k, [2, 3]),
    "cluster_stability": judged(mixdist.cluster_stability, n_resamples=2),
    "silhouette_samples": lambda c: [mixdist.silhouette_samples(c.X, c.labels)],
    "silhouette_score": lambda c: [mixdist.silhouette_score(c.X, c.labels)],
    "gower_matrix": lambda c: [mixdist.gower_matrix(c.X)],
    "gower_topn": lambda c: [mixdist.gower_topn(c.rows(slice(1)), c.X)["values"]],
}
FORMS = {
    "polars": {"container": pl.from_pandas},
    "arrow": {"container": pa.table},
    "stream": {"container": lambda table: duckdb.connect().from_df(table).arrow()},
    "reversed columns": {"reverse": True},
    "other names": {"names": list("zyxw")},
    "another unit": {"unit": 0.1},
    "tiny weights": {"weight": 1 / 3_000},
}


def assert_agree(found, expected):
    for own, other in zip(found, expected, strict=True):
        assert np.size(other) > 0
        assert_allclose(np.asarray(own, float), np.asarray(other, float), rtol=1e-7, atol=1e-9)


def test_every_public_call_is_held_to_the_rules():
    take_no_table = {"NotFittedError", "TableWarning", "load", "make_mixed_blobs"}
    calls = {name for name in mixdist.__all__ if callable(getattr(mixdist, name))}
    assert set(" ".join(CALLS).split()) == calls - take_no_table


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("call", CALLS)
def test_the_form_of_a_table_changes_no_result(call, seed, subtests):
    expected = CALLS[call](Case(seed))
    for name, form in FORMS.items():
        with subtests.test(name):
            assert_agree(CALLS[call](Case(seed, **form)), expected)


@pytest.mark.parametrize("way", ["file", "pickle"])
@pytest.mark.parametrize(
    "call", [c for c in CALLS if hasattr(getattr(mixdist, c.split()[0]), "save")]
)
def test_saving_changes_no_bit(call, way, tmp_path):
    def reloaded(model):
        has_rows = "include_rows" in inspect.signature(model.save).parameters
        model.save(tmp_path / "model", **({"include_rows": True} if has_rows else {}))
        return mixdist.load(tmp_path / "model")

    case = Case(0)
    case.revive = reloaded if way == "file" else lambda model: pickle.loads(pickle.dumps(model))
    for found, expected in zip(CALLS[call](case), CALLS[call](Case(0)), strict=True):
        assert_array_equal(found, expected)
