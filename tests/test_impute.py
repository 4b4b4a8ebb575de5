import datetime
import importlib
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as arrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixdist import MixedImputer, MixedMetric


def naive_fills(imputer, known, new, k):
    """From the definition. A column that the row lacks costs the same against every known cell."""
    metric, filled = imputer.metric_, new.copy()
    for row in range(len(new)):
        query = new.iloc[[row]]
        lacking = new.columns[query.iloc[0].isna()]
        level = {
            c: known[c].where(known[c].isna(), known[c].median()) for c in lacking if "num" in c
        }
        distances = metric.pairwise(query, known.assign(**level))[0]
        related = known.drop(columns=lacking).notna().any(axis=1).to_numpy()
        for column in lacking:
            donors = np.where(known[column].notna() & related, distances, np.inf)
            chosen = np.flatnonzero((donors <= np.sort(donors)[k - 1]) & (donors < np.inf))
            values = known[column].iloc[chosen].tolist()
            nearest = {
                v: min(d for d, w in zip(donors[chosen], values, strict=True) if w == v)
                for v in values
            }
            filled.iloc[row, new.columns.get_loc(column)] = (
                np.median(values)
                if "num" in column
                else min(nearest, key=lambda v: (-values.count(v), nearest[v], v))
            )
    return filled


@pytest.mark.parametrize("missing", ["expected", "skip", "match"])
@pytest.mark.parametrize("shape", ["fine", "scarce", "coarse"])
def test_each_cell_comes_from_the_nearest_rows_that_have_it(gappy, shape, missing):
    if shape == "coarse":
        # So many ties that the shared search gives up.
        gappy = pd.concat([gappy[["num_0", "cat_0", "cat_1"]]] * 12, ignore_index=True)
        gappy = gappy.assign(num_0=gappy["num_0"] + gappy.index / 64).dropna(thresh=2)
    gappy["num_0"] = gappy["num_0"].mask((shape == "scarce") & (gappy.index % 9 > 0))
    known, new = gappy[:-100], gappy[-100:]
    imputer = MixedImputer(4, MixedMetric(missing=missing, min_filled=0), weights="uniform")
    imputer.fit(known)
    expected = naive_fills(imputer, known, new, 4)
    pd.testing.assert_frame_equal(imputer.transform(new), expected)
    # A large batch takes the other route for scarce and crowded columns.
    pd.testing.assert_frame_equal(imputer.transform(gappy)[-100:], expected)


@pytest.mark.parametrize("weights", ["soft", "uniform"])
@given(st.integers(0, 2**32), st.sampled_from([20, 400, 3000]), st.integers(1, 8))
@settings(max_examples=15)
@pytest.mark.filterwarnings("ignore::mixdist.TableWarning")
def test_shuffling_the_fitted_rows_changes_no_value(weights, seed, rows, k):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "group": random.choice(list("abc"), rows),
            "grade": random.integers(0, 3, rows) / 2,
            "answer": random.choice(list("pqrs"), rows),
            "amount": random.normal(size=rows),
        }
    ).mask(random.random((rows, 4)) < [0.05, 0.1, 0.3, 0.5])
    filled = MixedImputer(k, weights=weights).fit_transform(table)
    assert filled.notna().all(axis=None)
    shuffled = MixedImputer(k, weights=weights).fit_transform(
        table.sample(frac=1, random_state=seed % 2**31)
    )
    pd.testing.assert_frame_equal(shuffled.sort_index(), filled, check_exact=True)


@pytest.mark.parametrize("step", [1, -1])
def test_every_tied_donor_counts(step):
    table = pd.DataFrame({"g": ["m"] * 100 + ["f", "m"], "x": [*np.arange(100.0), 50, np.nan]})
    assert MixedImputer().fit_transform(table[::step]).loc[101, "x"] == 49.5


@pytest.mark.filterwarnings("ignore:.*left out of the search")
def test_a_row_without_a_donor_gets_the_median():
    assert MixedImputer().fit_transform({"x": [*np.arange(100.0), np.nan]}).iloc[-1, 0] == 49.5


def test_a_donor_has_a_column_in_common():
    known = {"a": [0.5, 1.5, 2.5, 3.5, *[np.nan] * 3], "b": [10.0, 20, 30, 40, 900, 901, 902]}
    for weights, expected in [("uniform", 25), ("soft", 40)]:
        imputer = MixedImputer(weights=weights).fit(known)
        assert imputer.transform({"a": 4.0, "b": None}).loc[0, "b"] == expected


def test_each_column_is_filled_by_the_columns_that_go_with_it():
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.normal(size=(1000, 20))).add_prefix("x")
    truth = truth.assign(twin=truth["x0"], side=np.where(truth["x1"] > 0, "up", "down"))
    gappy = truth.assign(**{name: truth[name][100:] for name in ("twin", "side")})
    soft, uniform = (
        MixedImputer(weights=weights).fit_transform(gappy)[:100] for weights in ("soft", "uniform")
    )
    errors = [(own["twin"] - truth["twin"]).abs().mean() for own in (soft, uniform)]
    assert errors[0] < errors[1] / 5
    assert (soft["side"] == truth["side"][:100]).mean() > 0.95


def test_a_row_is_filled_alike_alone_and_in_a_batch(gappy):
    imputer = MixedImputer().fit(gappy)
    rows = gappy[gappy.isna().any(axis=1)][:5]
    alone = pd.concat([imputer.transform(rows[at : at + 1]) for at in range(5)])
    pd.testing.assert_frame_equal(
        alone, MixedImputer(n_jobs=1).fit_transform(gappy).loc[rows.index]
    )


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_columns_come_back_in_the_fitted_order(gappy, library):
    query = gappy.assign(extra=1)[["extra", *gappy.columns[::-1]]]
    module = importlib.import_module(library)
    convert = {"pandas": pd.DataFrame, "polars": getattr(module, "from_pandas", None)}
    filled = (
        MixedImputer()
        .fit(gappy)
        .transform(convert.get(library, getattr(module, "table", None))(query))
    )
    assert list(getattr(filled, "column_names", filled.columns)) == [*gappy.columns, "extra"]


def test_a_pipeline_predicts_the_same_for_reordered_columns(gappy):
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    numbers = gappy[["num_0", "num_1", "num_2"]].dropna(thresh=2)
    steps = MixedImputer(), FunctionTransformer(np.asarray), LinearRegression()
    model = make_pipeline(*steps).fit(numbers, numbers["num_0"].fillna(0))
    assert (model.predict(numbers.iloc[:, ::-1]) == model.predict(numbers)).all()


DAYS = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", "2021-01-01", "2020-01-02"])
COLUMNS = {
    "Int64": pd.array([10, 21, 33, 900, 21], dtype="Int64"),
    "float32": np.array([1, 2, 3, 9, 2], dtype="float32"),
    "boolean": pd.array([True, True, True, False, True], dtype="boolean"),
    "string": pd.array(list("aaaba"), dtype="string"),
    "category": pd.Categorical(list("aaaba")),
    "ordered": pd.Categorical(["s", "m", "l", "l", "m"], ["s", "m", "l"], ordered=True),
    "zoned": DAYS.tz_localize("Asia/Tokyo"),
    "period": DAYS.to_period("D"),
    "duration": DAYS - DAYS[0],
    "date": DAYS.date,
    "time": [datetime.time(hour) for hour in (1, 2, 3, 9, 2)],
    "decimal": [Decimal(text) for text in ("1.5", "2.5", "3.5", "9", "2.5")],
    "constant": [7.5] * 5,
}
WHOLE = pd.DataFrame({"key": [0.0, 0.1, 0.2, 50, 0.1], **COLUMNS}, index=list("vwxyy"))


def with_a_gap(name):
    column = WHOLE[name].copy()
    column.iloc[4] = None
    return WHOLE[["key"]].assign(**{name: column.array})


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.filterwarnings("ignore:dropped")
def test_labels_and_dtypes_are_kept(name):
    table = with_a_gap(name)
    pd.testing.assert_frame_equal(MixedImputer(3).fit_transform(table), WHOLE[["key", name]])
    assert table[name].isna().sum() == 1


@pytest.mark.parametrize(
    "name",
    [
        "Int64",
        "float32",
        "boolean",
        "string",
        "category",
        "ordered",
        "zoned",
        "duration",
        "date",
        "decimal",
    ],
)
@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_polars_and_arrow_come_back_as_they_came(library, name):
    module = importlib.import_module(library)

    def convert(frame):
        table = arrow.Table.from_pandas(frame, preserve_index=False)
        return module.from_arrow(table) if library == "polars" else table

    table = convert(with_a_gap(name))
    filled, expected = MixedImputer(3).fit_transform(table), convert(WHOLE[["key", name]])
    assert filled.schema == table.schema
    rows = module.DataFrame.to_dicts if library == "polars" else module.Table.to_pylist
    assert rows(filled) == rows(expected)


def test_a_level_of_another_type_is_not_forced_into_the_column():
    filled = (
        MixedImputer()
        .fit({"c": ["a", "a", "b"]})
        .transform(pd.DataFrame({"c": DAYS[:1].insert(1, None)}))
    )
    assert filled["c"].tolist() == [DAYS[0], "a"]


def test_new_rows_whose_column_is_all_gaps():
    imputer = MixedImputer(3).fit(WHOLE[["key", "string", "zoned"]])
    for query in (
        {"key": 0.1, "string": None, "zoned": None},
        pd.DataFrame({"key": [0.1], "string": np.nan, "zoned": np.nan}),
    ):
        assert imputer.transform(query).iloc[0].tolist() == [0.1, "a", WHOLE["zoned"].iloc[1]]


@pytest.mark.parametrize("name", ["heart", "credit_approval", "adult"])
@pytest.mark.filterwarnings("ignore:.*left out of the search")
def test_it_beats_median_and_mode(real, name):
    table, _, options = real(name)
    truth = table.dropna()[:8000]
    hidden = truth.mask(np.random.default_rng(0).random(truth.shape) < 0.1)
    simple = hidden.fillna(
        {
            label: column.median() if column.dtype.kind == "f" else column.mode()[0]
            for label, column in hidden.items()
        }
    )
    filled = MixedImputer(metric=MixedMetric(missing="expected", **options)).fit_transform(hidden)
    metric = MixedMetric(**options).fit(truth)
    assert (
        metric.explain_pairs(truth, filled).to_numpy().sum()
        < metric.explain_pairs(truth, simple).to_numpy().sum()
    )
