"""The same values give the same result in every container and dtype."""

import datetime
import decimal
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pytest
from mixdist import KPrototypes, MixedImputer, MixedMetric
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B, equal, first_row

COLUMNS = {"x": [0.0, 1.0, 100.0], "c": ["a", "a", "b"]}
FRAME = pd.DataFrame(COLUMNS)
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]
CONTAINERS = {
    "dict": COLUMNS,
    "polars": pl.DataFrame(COLUMNS),
    "polars categorical": pl.DataFrame(COLUMNS, schema_overrides={"c": pl.Categorical}),
    "arrow": pa.table(COLUMNS),
    "arrow batch": pa.table(COLUMNS).to_batches()[0],
    "arrow dictionary": pa.table({**COLUMNS, "c": pa.array(COLUMNS["c"]).dictionary_encode()}),
    "arrow dtypes": pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
    "object array": np.array(ROWS, dtype=object),
    "structured array": FRAME.to_records(index=False),
    "lists": ROWS,
    "named tuples": [namedtuple("Row", "x c")(*row) for row in ROWS],
    "dicts": FRAME.to_dict("records"),
    "objects": FRAME.astype(object),
    "strings": FRAME.astype({"c": "string", "x": "Float64"}),
    "categorical": FRAME.astype({"c": pd.CategoricalDtype(["z", "b", "a", "y"])}),
    "sparse": FRAME.astype({"x": "Sparse[float]"}),
    "decimals": FRAME.assign(x=[decimal.Decimal(value) for value in (0, 1, 100)]),
    "bytes": FRAME.assign(
        c=np.array([b"a", b"a", b"b"]), x=np.array(COLUMNS["x"], ">f4").astype("f2")
    ),
    "integer labels": FRAME.set_axis([7, 3], axis=1),
    "tuple labels": FRAME.set_axis(pd.MultiIndex.from_tuples([("m", "x"), ("m", "c")]), axis=1),
}

if hasattr(pa, "string_view"):
    CONTAINERS["arrow view"] = pa.table({**COLUMNS, "c": pa.array(COLUMNS["c"], pa.string_view())})


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_bits(name):
    assert_allclose(first_row(CONTAINERS[name]), [0, 0.005, 1])
    metric = equal(CONTAINERS[name])
    assert_array_equal(metric.pairwise(CONTAINERS[name]), equal(FRAME).pairwise())
    assert metric.explain(CONTAINERS[name], 2, 1).tolist() == pytest.approx([0.5, 0.495])


TYPED = pd.DataFrame(
    {
        "big": pd.array([2**53, 2**53 + 1, None, 2**53, 2**53 + 1], dtype="Int64"),
        "flag": pd.array([True, None, False, True, True], dtype="boolean"),
        "size": pd.Categorical(["m", "s", None, "xl", "s"], ["s", "m", "l", "xl"], ordered=True),
        "when": pd.to_datetime(
            ["2020-01-01", None, "2021-06-01", "2020-03-01", "2020-01-02"]
        ).tz_localize("Asia/Tokyo"),
        "wait": pd.to_timedelta([1, 2, 3, None, 9], unit="h"),
        "text": ["a", " ", None, "b", "a"],
    }
)


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        lambda frame: pa.concat_tables(
            [pa.table(frame[:2]), pa.Table.from_pandas(frame[2:], preserve_index=False)]
        ),
        lambda frame: pl.from_pandas(frame).with_columns(
            pl.col("size").cast(pl.String).cast(pl.Enum(["s", "m", "l", "xl"]))
        ),
        lambda frame: frame.astype(dict.fromkeys(["big", "flag", "when", "wait"], object)),
    ],
)
def test_types_and_gaps_survive_conversion(convert):
    ours, theirs = MixedMetric().fit(TYPED), MixedMetric().fit(convert(TYPED))
    pd.testing.assert_frame_equal(theirs.column_report(), ours.column_report())
    assert_array_equal(theirs.pairwise(), ours.pairwise())
    assert_array_equal(ours.pairwise(convert(TYPED), TYPED), ours.pairwise(TYPED.copy(), TYPED))


DAYS = pd.Series(pd.to_timedelta([0, 1, 100, None], unit="D"))
DATES = pd.Timestamp("2021-01-01") + DAYS
TIMES = {
    "naive": DATES,
    "zoned": DATES.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris"),
    "dates": DATES.dt.date,
    "durations": DAYS,
    "periods": DATES.dt.to_period("D"),
    "days": DATES.to_numpy().astype("M8[D]"),
    "objects": [datetime.timedelta(days) for days in (0, 1, 100)] + [None],
    "clock": [datetime.time(0, 0), datetime.time(0, 1), datetime.time(1, 40), None],
}


@pytest.mark.parametrize("name", TIMES)
def test_times_are_numeric(name):
    assert_allclose(first_row({"t": TIMES[name]}), [0, 0.01, 1, np.nan])


def test_the_unit_and_the_zone_of_a_query_do_not_matter():
    metric = equal({"t": DATES.to_numpy().astype("M8[us]")})
    for query in (
        DATES.to_numpy().astype("M8[ns]"),
        TIMES["dates"],
        TIMES["periods"],
        ["2021-01-01", "2021-01-02", "2021-04-11", ""],
    ):
        assert_array_equal(metric.pairwise({"t": query}), metric.pairwise())
    assert_allclose(
        metric.pairwise(pl.DataFrame({"t": [datetime.date(2021, 1, 2)]}), {"t": DATES}),
        [[0.01, 0, 0.99, np.nan]],
    )
    zoned = equal({"t": TIMES["zoned"][:3]})
    assert_array_equal(
        zoned.kneighbors({"t": TIMES["zoned"].dt.tz_convert("Asia/Tokyo")[:3]}, n_neighbors=1)[0],
        np.zeros((3, 1)),
    )


@pytest.mark.parametrize(
    "query",
    [TIMES["zoned"], DAYS, [1.5], ["01/02/2021"]],
    ids=["zoned", "durations", "numbers", "text"],
)
def test_an_ambiguous_time_is_refused(query):
    with pytest.raises(ValueError, match="column 't'"):
        equal({"t": DATES}).pairwise({"t": query})


def test_a_query_may_be_one_dict_or_series_in_any_order_with_extra_columns():
    metric, expected = equal(B), [[0.25, 0, 0.75]]
    for query in (
        {"c": "a", "extra": 1, "x": 5},
        pd.Series({"c": "a", "x": 5.0}),
        [[5, "a"]],
        B.iloc[[1], ::-1],
    ):
        assert_allclose(metric.pairwise(query, B), expected)


@pytest.mark.parametrize("kind", ["string", "large_string"])
def test_arrow_text_in_slices_and_chunks_reads_as_objects_do(kind):
    levels = [
        "",
        " ",
        None,
        "a",
        "a\0",
        "é",
        "sixteen letters!",
        "sixteen letters!?",
        "sixteen letters!!",
    ]
    levels += [f"{'long ' * (number % 9)}{number}" for number in range(3_000)]
    random = np.random.default_rng(0)
    cells = np.array(levels, dtype=object)[
        np.append(random.integers(9, size=300), random.integers(3_009, size=9_000))
    ]
    whole = pa.array(cells, pa.type_for_alias(kind))
    table = pa.table({"c": pa.chunked_array([whole[:0], whole[:77], whole[77:]])})
    ours, theirs = (equal(column, categorical="c") for column in (table, {"c": cells}))
    assert ours._fitted.schema.columns[0].levels == theirs._fitted.schema.columns[0].levels
    assert_array_equal(ours._fitted.rows.cells, theirs._fitted.rows.cells)


def test_a_lazy_frame_must_be_collected():
    with pytest.raises(TypeError, match=r"LazyFrame.*collect"):
        equal(pl.LazyFrame(COLUMNS))


def test_masked_cells_are_missing():
    table = np.ma.array([[0.0, 1], [5, 99], [10, 3]], mask=[[0, 0], [0, 1], [0, 0]])
    assert_allclose(first_row(table), [0, 0.5, 1])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (B[["x"]], "lacks the column 'c'"),
        (B[["x", "c", "x"]], "repeats the column label 'x'"),
        ([[1.0]], "1 features.*2 features"),
        ([[1.0, "a"], [2.0]], "row 1 has 1 cells"),
        (np.zeros(2), "2-D"),
        ({"x": [1, 2], "c": ["a"]}, "differ in length"),
        ({"x": 1.0, "c": ["a"]}, "column 'c'.*not a single value"),
    ],
)
def test_a_table_that_does_not_match_is_refused(query, message):
    with pytest.raises(ValueError, match=message):
        equal(B).pairwise(query)


def test_inputs_are_neither_modified_nor_kept():
    table = np.array([[0.0, 1.5], [5, 2.5], [1000, 9.5]])
    before = table.copy()
    metric = equal(table, numeric_range="robust", clip_quantile=0.2)
    assert_array_equal(table, before)
    expected = metric.pairwise()
    table[:] = 0
    assert_array_equal(metric.pairwise(), expected)


class Stream:
    """Offers nothing but Arrow's stream protocol, as a DuckDB relation does."""

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table(COLUMNS).__arrow_c_stream__(requested_schema)


def test_streams_and_dicts_of_foreign_columns_are_tables():
    for table in (
        Stream(),
        pl.DataFrame(COLUMNS).to_dict(),
        {k: pa.array(v) for k, v in COLUMNS.items()},
    ):
        assert_allclose(first_row(table), [0, 0.005, 1])


def test_a_dictionary_may_hold_a_null_a_repeat_or_intervals():
    column = pa.DictionaryArray.from_arrays([0, 2, 1, 3, None], ["a", None, "a", "b"])
    assert_allclose(first_row(pa.table({"c": column})), [0, 0, np.nan, 1, np.nan])
    bands = pd.DataFrame({"c": pd.cut([1, 5, 9, 2], 3)})
    assert_allclose(first_row(pa.table(bands)), [0, 0.5, 1, 0])


LAYOUTS = {
    "view": lambda: pa.array(["a", "b", None, "a"], pa.string_view()),
    "runs": lambda: pyarrow.compute.run_end_encode(["a", "b", None, "a"]),
    "unsigned": lambda: pa.array([2**64 - 1, 7, None, 2**64 - 1], pa.uint64()),
    "bool8": lambda: pa.array([1, 0, None, 1], pa.int8()).cast(pa.bool8()),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_rare_arrow_layouts_can_be_explained_weighted_and_filled(name):
    column = LAYOUTS[name]()
    frame = pd.DataFrame({"x": [0.5, 9.5, 9.0, 1.5], "c": pd.arrays.ArrowExtensionArray(column)})
    assert equal(frame).explain(frame, 0, 1).tolist() == pytest.approx([0.5, 0.5])
    model = KPrototypes(2, random_state=0).fit(frame, sample_weight=[1, 1, 1, 0])
    assert model.labels_[0] == model.labels_[3] != model.labels_[1]
    filled = MixedImputer(1, metric=MixedMetric()).fit_transform(frame)["c"]
    assert filled.dtype == frame["c"].dtype
    assert pa.array(filled.array).to_pylist()[2] == column.to_pylist()[1]
