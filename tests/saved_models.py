"""Small models of each class. Run with a new folder, it writes the files of a format version."""

import functools
import inspect
import json
import sys
from pathlib import Path

import mixdist
import numpy as np
import pandas as pd
from mixdist import KAMILA, KPrototypes, MixedMetric, WeightedKMeans

TABLE = pd.DataFrame(
    {
        "spend": [12.5, 14.0, 11.0, 80.0, 95.5, 13.0, 88.0],
        "visits": [3, 40, 25, 7, 19, 31, 2],
        "plan": ["free", "free", "free", "paid", "paid", "free", "paid"],
        "size": pd.Categorical(list("ssmllsm"), list("sml"), ordered=True),
        "joined": pd.date_range("2020-01-01", periods=7, tz="Europe/Oslo"),
    },
    index=list("abcdefg"),
)


def models():
    metric = MixedMetric({"plan": 2}, ranges={"spend": (0, 100)}, n_bins=4).fit(TABLE)
    metric.transform(n_components=2, projection="principal")
    return {
        "MixedMetric": metric,
        "KPrototypes": KPrototypes(2, metric=metric, init=TABLE[2:4]).fit(TABLE),
        "KAMILA": KAMILA(2, metric=MixedMetric(n_bins=4), random_state=0).fit(TABLE),
        "WeightedKMeans": WeightedKMeans(2, random_state=0).fit(TABLE[["spend", "visits"]]),
    }


# As from a file: an id, money, dates and untidy spellings as text, and gaps.
RAW = pd.DataFrame(
    {
        "customer_id": range(100, 160),
        "spend": [f"${row * row * 1.25:,.2f}" if row % 11 else "?" for row in range(60)],
        "joined": [f"{row % 28 + 1:02}.{row % 7 + 1:02}.2021" for row in range(60)],
        "plan": ["Gold", "gold ", "Silver", "Basic", "Gold", None] * 10,
        "size": pd.Categorical(list("ssmll") * 12, list("sml"), ordered=True),
        "promo": [True, False, False] * 20,
    }
)


def models_on_raw():
    metric = MixedMetric(missing="expected", kinds={"promo": "asymmetric"}, n_bins=8).fit(RAW)
    plain, y = MixedMetric(n_bins=8), RAW.index // 20
    estimators = [
        KPrototypes(2, metric=plain, random_state=0),
        KAMILA(2, metric=plain, random_state=0),
        mixdist.KMedoids(2, metric=metric, random_state=0),
        mixdist.AgglomerativeClustering(metric=plain),
        mixdist.HDBSCAN(metric=metric),
        mixdist.MixedImputer(metric=metric),
        mixdist.KNeighborsClassifier(metric=metric),
        mixdist.KNeighborsRegressor(metric=metric),
        mixdist.KNeighborsTransformer(2, metric=metric),
        mixdist.OutlierDetector(metric=metric),
    ]
    kmeans = WeightedKMeans(2, random_state=0).fit(RAW[["customer_id"]])
    index = metric.index(RAW[:40]).updated(RAW[40:].assign(plan="Trial"), remove=[9])
    return [metric, index, kmeans, *(estimator.fit(RAW, y) for estimator in estimators)]


SURVEY = pd.DataFrame(
    {
        "often": ["Never", "Rarely", "Often", "Don't know"] * 3,
        "ticked": ["Yes", None, None] * 4,
        "channels": ["email;sms", "sms;post", "email", "post", "sms", None] * 2,
        "wait": ["2h 5m", "45m", "1h"] * 4,
    }
)


def uses(model, table):
    """Every call by which a model answers, under its name."""
    calls = ("predict", "predict_proba", "score_samples", "transform", "pairwise", "drift")
    for name in calls:
        if hasattr(model, name):
            yield name, functools.partial(getattr(model, name), table)
    if isinstance(model, mixdist.NeighborIndex):
        yield "kneighbors", functools.partial(model.kneighbors, table, 2)
    if hasattr(model, "cut"):
        yield "cut", functools.partial(model.cut, 3)


def answers(model):
    found = {name: use() for name, use in uses(model, RAW[8:13])}
    dense = {name: got.toarray() if hasattr(got, "toarray") else got for name, got in found.items()}
    return {
        name: [
            f"{cell:.5g}" if isinstance(cell, float) else str(cell)
            for cell in np.ravel(got).tolist()
        ]
        for name, got in dense.items()
    }


def write(folder):
    folder.mkdir()
    lines = []
    for model in models_on_raw():
        name, has_rows = (
            type(model).__name__,
            "include_rows" in inspect.signature(model.save).parameters,
        )
        model.save(folder / f"{name}.mixdist", **({"include_rows": True} if has_rows else {}))
        lines.append(f"{json.dumps(name)}: {json.dumps(answers(model))}")
    MixedMetric("equal").fit(SURVEY).save(folder / "survey.mixdist")
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
