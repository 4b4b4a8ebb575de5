import datetime
from decimal import Decimal

import numpy as np
import oracle
import pandas as pd
import pytest
from mixdist import MixedImputer, MixedMetric


@pytest.mark.filterwarnings("ignore:.*whole numbers")
@pytest.mark.parametrize("scarce", [False, True])
def test_each_cell_comes_from_the_nearest_rows_that_have_it(gappy, scarce):
    gappy["num_0"] = gappy["num_0"].mask(scarce & (gappy.index % 9 > 0))
    known, new = gappy[:400], gappy[400:]
    imputer = MixedImputer(4).fit(known)
    filled, matrix = imputer.transform(new), imputer.metric_.pairwise(new, known)
    pd.testing.assert_frame_equal(filled.mask(new.isna()), new)
    for column in new:
        donors = oracle.nearest(np.where(known[column].isna(), np.nan, matrix), 4)[1]
        for row in np.flatnonzero(new[column].isna()):
            values = known[column].iloc[donors[row]].tolist()
            assert filled[column].iloc[row] == (
                np.median(values) if "num" in column else max(values, key=values.count)
            )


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
    "constant": ["k"] * 5,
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
    module, arrow = pytest.importorskip(library), pytest.importorskip("pyarrow")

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
