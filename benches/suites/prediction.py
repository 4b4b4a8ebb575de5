"""Predicting, outliers and imputation."""

import functools
from typing import Any

import mixdist
import numpy as np
import pandas as pd
from harness import Bench, blobs, compare, comparisons, timer
from mixdist import MixedImputer, MixedMetric, OutlierDetector
from sklearn import neighbors
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# The number that the regressor predicts, and the class where the table has no label.
TARGETS = {"adult": ("age", None), "bank": ("age", None), "diamonds": ("price", "cut")}


def one_hot_step(frame: pd.DataFrame) -> Any:
    numbers = frame.select_dtypes("number").columns
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), frame.columns.difference(numbers)),
        sparse_threshold=0,
    )


def one_hot_peers(kind: Any, frame: pd.DataFrame, run: Any) -> dict[str, Any]:
    """Its faster search: a tree on few columns, and else the scan."""
    step = one_hot_step(frame)
    algorithm = "kd_tree" if step.fit_transform(frame).shape[1] < 30 else "brute"
    model = make_pipeline(step, kind(algorithm=algorithm, n_jobs=-1))
    return {f"scikit-learn, one-hot, `{algorithm}`": timer(lambda: run(model))}


def predictions(name: str, frame: pd.DataFrame, labels: pd.Series | None) -> None:
    number, level = TARGETS[name]
    known = np.random.default_rng(0).random(len(frame)) < 0.8
    jobs = {
        "KNeighborsClassifier": (frame, labels)
        if level is None
        else (frame.drop(columns=level), frame[level]),
        "KNeighborsRegressor": (frame.drop(columns=number), frame[number]),
    }
    for kind, (X, y) in jobs.items():
        run = functools.partial(fit_and_predict, X[known], y[known], X[~known])
        peers = one_hot_peers(getattr(neighbors, kind), X, run)
        model = getattr(mixdist, kind)(5, weights="uniform", metric=MixedMetric(missing="expected"))
        compare(f"`{kind}`, {name}", functools.partial(run, model), peers)
    factor = functools.partial(neighbors.LocalOutlierFactor, 10)
    peers = one_hot_peers(factor, frame, lambda model: model.fit_predict(frame))
    isolation = make_pipeline(one_hot_step(frame), IsolationForest(n_jobs=-1))
    peers["`IsolationForest`, another method"] = timer(lambda: isolation.fit_predict(frame))
    compare(f"`OutlierDetector`, {name}", lambda: OutlierDetector().fit_predict(frame), peers)


def fit_and_predict(X: pd.DataFrame, y: pd.Series, new: pd.DataFrame, model: Any) -> Any:
    return model.fit(X, y).predict(new)


def imputation() -> None:
    numbers = blobs(20_000, n_numeric=10, n_nominal=0, n_noise_nominal=0, missing_rate=0.1)
    compare(
        "imputer, 20,000 × 10 numbers, 10% missing",
        lambda: MixedImputer().fit_transform(numbers),
        {"scikit-learn's KNNImputer": timer(lambda: KNNImputer().fit_transform(numbers))},
    )


def run(bench: Bench) -> None:
    tables = {table.name: table for table in bench.tables() if table.name in TARGETS}
    comparisons()
    for name, table in tables.items():
        predictions(name, table.frame, table.labels)
    imputation()
