import datetime
import json
import os
import pickle
import zipfile
from decimal import Decimal
from pathlib import Path

import mixdist
import numpy as np
import pandas as pd
import pytest
from fuzz_load import fuzz
from mixdist import KPrototypes, MixedMetric, NotFittedError, WeightedKMeans
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B, assert_same, equal
from saved_models import SURVEY, TABLE, answers, models

SAVED = Path(__file__).parent / "data/saved"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.mixdist"


def reloaded(model, path, **options):
    model.save(path, **options)
    return mixdist.load(path)


@pytest.mark.parametrize("name", models())
def test_files_of_format_1_open_whole(name):
    model, expected = (
        mixdist.load(SAVED / f"v1/{name}.mixdist"),
        json.loads((SAVED / "v1/answers.json").read_text())[name],
    )
    assert type(model).__name__ == name
    if name == "MixedMetric":
        assert_allclose(model.pairwise()[0], expected["distances"])
        assert_allclose(model.pairwise(TABLE)[0], expected["distances"])
        assert_allclose(
            model.transform(TABLE[:1], n_components=2, projection="principal")[0],
            expected["principal"],
            rtol=1e-5,
        )
        assert_allclose(
            model.transform(TABLE[:1], n_components=2)[0], expected["random"], rtol=1e-5
        )
    else:
        assert model.predict(TABLE).tolist() == model.labels_.tolist() == expected["labels"]
        assert model.score(TABLE) == pytest.approx(expected["score"])
        assert model.cluster_centers_["spend"].tolist() == pytest.approx(expected["spend"])


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ("skip", [1.0, 1.0, 0.0, 1.0, 1.0]),
        ("expected", [0.71631711, 0.71631711, 0.0, 0.61398609, 0.61398609]),
    ],
)
def test_files_of_format_1_keep_their_rules_for_gaps_and_text(missing, expected):
    table = {
        "spend": [1.5, 2.0, None, 3.5, 400.0],
        "plan": ["Gold", "gold", "?", None, "Gold"],
        "day": ["2021-01-05", "2021-01-06", "2021-03-01", "2021-01-05", None],
    }
    metric = mixdist.load(SAVED / f"v1/gaps-{missing}.mixdist")
    assert_allclose(metric.pairwise(table)[2], expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore::mixdist.TableWarning")
@pytest.mark.parametrize("version", ["v2", "v3"])
def test_files_of_later_formats_open_whole(version):
    expected = json.loads((SAVED / version / "answers.json").read_text())
    savable = {name for name in mixdist.__all__ if hasattr(getattr(mixdist, name), "save")}
    assert savable - set(expected) == ({"NeighborIndex"} if version == "v2" else set())
    for name, own in expected.items():
        model = mixdist.load(SAVED / version / f"{name}.mixdist")
        assert (type(model).__name__, answers(model)) == (name, own)


def test_the_columns_of_a_survey_open_whole():
    metric = mixdist.load(SAVED / "v3/survey.mixdist")
    assert_allclose(metric.pairwise(SURVEY)[0, 1], (1 / 2 + 1 + 2 / 3 + 1) / 4)


@pytest.mark.parametrize("name", ["KPrototypes", "KAMILA", "WeightedKMeans"])
def test_a_clusterer_comes_back_with_every_attribute(name, path):
    model = models()[name]
    loaded = reloaded(model, path)
    pd.testing.assert_frame_equal(loaded.cluster_centers_, model.cluster_centers_)
    assert repr(loaded) == repr(model) and vars(loaded).keys() == vars(model).keys()
    assert loaded.score(TABLE) == model.score(TABLE)


def test_rows_are_saved_only_on_request(blobs, path):
    metric = MixedMetric().fit(blobs.set_axis([f"patient {number}" for number in range(400)]))
    principal = metric.transform(blobs, n_components=8, projection="principal")
    for model in (KPrototypes(2, metric=metric).fit(blobs), metric):
        model.save(path)
        assert (
            b"patient" not in path.read_bytes()
            and blobs["num_0"].to_numpy()[:3].tobytes() not in path.read_bytes()
        )
    bare = mixdist.load(path)
    assert_array_equal(bare.pairwise(blobs), metric.pairwise())
    assert_array_equal(bare.transform(blobs, n_components=8, projection="principal"), principal)
    for call in (
        bare.pairwise,
        lambda: bare.transform(blobs, n_components=9, projection="principal"),
    ):
        with pytest.raises(ValueError, match="no fitted rows"):
            call()
    whole = reloaded(metric, path, include_rows=True)
    assert_same(whole.kneighbors(), metric.kneighbors())
    pd.testing.assert_frame_equal(
        whole.index().similar(blobs[:1]), metric.index().similar(blobs[:1])
    )


@pytest.mark.parametrize(
    "levels",
    [
        [1, "one"],
        [2**70, b"\xff"],
        [("a", 1), ("a", 2)],
        [Decimal("0.1"), float("inf")],
        [datetime.date(2020, 1, 1), datetime.date(1, 1, 1)],
        list(pd.to_datetime([1, 2]).tz_localize("Asia/Tokyo")),
        list(pd.interval_range(0, 2)),
        list(pd.to_timedelta([1, 2])),
    ],
    ids=str,
)
def test_labels_and_levels_keep_their_type(levels, path):
    table = pd.DataFrame(
        [[levels[0], 0.0], [levels[1], 1.0]],
        columns=pd.Index(levels, dtype=object, tupleize_cols=False),
    )
    metric = MixedMetric(pd.Series([3, 1], table.columns), kinds={levels[0]: "nominal"}).fit(
        table.set_axis(table.columns)
    )
    loaded = reloaded(metric, path, include_rows=True)
    assert_array_equal(loaded.pairwise(table, table[::-1]), metric.pairwise(table, table[::-1]))
    assert (
        loaded.kinds == metric.kinds and loaded.index().similar(table[:1]).index.tolist() == levels
    )
    assert_array_equal(loaded.fit(table).pairwise(), metric.pairwise())


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == "model.json" else content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"0.0", b"0.5", 1)), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(equal(B))), "not a mixdist model"),
        (
            lambda path: rewrite(path, lambda text: text.replace(b'"version": 3', b'"version": 4')),
            "version 4.*upgrade",
        ),
        (
            lambda path: rewrite(path, lambda text: text.replace(b"MixedMetric", b"os.system")),
            "not a mixdist model",
        ),
        (lambda path: rewrite(path, lambda text: text.replace(b'"<f8"', b'"|O"')), "not allowed"),
        (
            lambda path: rewrite(
                path, lambda text: text.replace(b'"position", 1]', b'"position", true]')
            ),
            "columns",
        ),
    ],
)
def test_a_bad_file_gets_a_clear_error(path, damage, message):
    equal(B).save(path)
    damage(path)
    with pytest.raises(ValueError, match=f"model.mixdist.*{message}"):
        mixdist.load(path)


def test_a_label_that_cannot_be_one_is_refused(path):
    WeightedKMeans(1).fit(B[["x"]]).save(path)
    rewrite(path, lambda text: text.replace(b'["x"]', b'[["x"]]'))
    with pytest.raises(ValueError, match="damaged"):
        mixdist.load(path)


def test_mutated_files_load_or_are_refused(tmp_path):
    loaded, refused, used = fuzz(tmp_path, seed=0, rounds=400)
    assert loaded > 40 and refused > 40 and used > loaded


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    equal(B).save(path)
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        MixedMetric().save(path, include_rows=True)
    with pytest.raises(TypeError, match="holds no code"):
        WeightedKMeans(1, metric=lambda differences: differences[:, 0] ** 2).fit(B[["x"]]).save(
            path
        )

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*model.mixdist"):
        MixedMetric().fit(B).save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_generator_as_seed_does_not_change_the_loaded_projection(path):
    metric = equal(B, random_state=np.random.default_rng(3), n_components=4)
    assert_array_equal(reloaded(metric, path).transform(B), metric.transform())


@pytest.mark.parametrize("kind", [KPrototypes, mixdist.KAMILA])
def test_a_pickled_clusterer_holds_no_training_row(blobs, kind):
    table = blobs.set_axis([f"patient {number}" for number in range(400)])
    metric = MixedMetric().fit(table)
    model = kind(2, metric=metric, n_init=1).fit(table)
    content = pickle.dumps(model)
    assert b"patient" not in content and table["num_0"].to_numpy()[:3].tobytes() not in content
    assert_array_equal(pickle.loads(content).predict(table), model.labels_)
    assert model.metric is metric and b"patient" in pickle.dumps(metric)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([2**60 + 1, None, 3], dtype="Int64", name="key"),
        pd.Index([2**60 + 1, 0.5, 3], dtype=object),
        pd.Index(["a", None, 3], dtype=object),
        pd.Index([True, None, False], dtype="boolean"),
        pd.CategoricalIndex(["b", None, "a"], categories=["b", "a", "z"], ordered=True),
        pd.period_range("2020-01", periods=3, freq="M"),
        pd.MultiIndex.from_arrays([pd.array([2**60 + 1, None, 3], "Int64"), list("abc")]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_index_labels_come_back_unchanged(index, path):
    loaded = reloaded(equal(B.set_axis(index)), path, include_rows=True)
    pd.testing.assert_index_equal(loaded.index().similar(B[:1], 3).index, index, exact=True)


@pytest.mark.parametrize("labels", [[np.nan, "c"], [None, "c"]], ids=str)
def test_a_missing_column_label_comes_back(labels, path):
    table = B.set_axis(pd.Index(labels, dtype=object if None in labels else None), axis=1)
    loaded = reloaded(equal(table), path)
    assert_array_equal(loaded.pairwise(table.iloc[:, ::-1]), equal(B).pairwise())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a FIFO")
def test_a_special_or_read_only_file_is_not_replaced(path):
    pipe = path.with_name("pipe")
    os.mkfifo(pipe)
    path.write_text("kept")
    path.chmod(0o444)
    for target, message in ((pipe, "regular file"), (path, "read-only")):
        with pytest.raises(OSError, match=message):
            equal(B).save(target)
    assert pipe.is_fifo() and path.read_text() == "kept" and len(list(path.parent.iterdir())) == 2


def test_a_density_with_a_negative_step_is_refused(path):
    model = models()["KAMILA"]
    model._model = {**model._model, "density_step": -0.5}
    model.save(path)
    with pytest.raises(ValueError, match="do not fit together"):
        mixdist.load(path)
