"""The classifier and the regressor beside a random forest, boosting and one-hot neighbours."""

import functools
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import lightgbm
import mixdist
import numpy as np
import pandas as pd
from harness import Bench, heading, line, shown, times_as_long
from labelled_tables import HELD_OUT, Task, labelled
from sklearn import ensemble, metrics, neighbors
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler


def ours(X: pd.DataFrame, has_classes: bool) -> Any:
    return mixdist.KNeighborsClassifier() if has_classes else mixdist.KNeighborsRegressor()


def encoding(X: pd.DataFrame, for_text: Any, for_numbers: Any = "passthrough") -> Any:
    text = X.columns.difference(X.select_dtypes(["number", "bool"]).columns)
    return make_column_transformer((for_text, text), remainder=for_numbers, sparse_threshold=0)


def one_hot() -> OneHotEncoder:
    return OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=50)


def forest(X: pd.DataFrame, has_classes: bool) -> Any:
    kind = ensemble.RandomForestClassifier if has_classes else ensemble.RandomForestRegressor
    return make_pipeline(encoding(X, one_hot()), kind(n_jobs=-1, random_state=0))


def boosting(X: pd.DataFrame, has_classes: bool) -> Any:
    kind = getattr(ensemble, f"HistGradientBoosting{'Classifier' if has_classes else 'Regressor'}")
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, max_categories=250)
    step = encoding(X, codes)
    is_text = np.arange(X.shape[1]) < len(step.transformers[0][2])
    return make_pipeline(step, kind(categorical_features=is_text, random_state=0))


def light_gbm(X: pd.DataFrame, has_classes: bool) -> Any:
    def with_categories(frame: pd.DataFrame) -> pd.DataFrame:
        text = frame.select_dtypes(exclude=["number", "bool"])
        # It refuses some characters in labels.
        return frame.astype(dict.fromkeys(text, "category")).set_axis(range(X.shape[1]), axis=1)

    kind = lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor
    return make_pipeline(FunctionTransformer(with_categories), kind(verbose=-1, n_jobs=0))


def one_hot_neighbors(X: pd.DataFrame, has_classes: bool) -> Any:
    kind = neighbors.KNeighborsClassifier if has_classes else neighbors.KNeighborsRegressor
    scaled = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(encoding(X, one_hot(), scaled), kind(30, weights="distance", n_jobs=-1))


MODELS = {
    "mixdist": ours,
    "Forest": forest,
    "Boosting": boosting,
    "LightGBM": light_gbm,
    "One-hot": one_hot_neighbors,
}


def scores(make: Callable[..., Any], task: Task, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """Means over the folds, and the median seconds from the frame to the predictions."""
    folds = (StratifiedKFold if task.has_classes else KFold)(4, shuffle=True, random_state=0)
    found = []
    for known, new in folds.split(X, y):
        model, truth = make(X, task.has_classes), y.iloc[new]
        given = X.iloc[known], y.iloc[known], X.iloc[new]
        start = time.perf_counter()
        model.fit(*given[:2])
        answer = (model.predict_proba if task.has_classes else model.predict)(given[2])
        own = {"seconds": time.perf_counter() - start}
        if task.has_classes:
            shares = answer[:, 1] if answer.shape[1] == 2 else answer
            own["AUC"] = metrics.roc_auc_score(truth, shares, multi_class="ovr")
            own["Accuracy"] = (model.classes_[answer.argmax(axis=1)] == truth).mean()
            own["Log loss"] = metrics.log_loss(truth, answer)
        else:
            own["R²"] = metrics.r2_score(truth, answer)
        found.append(own)
    frame = pd.DataFrame(found)
    return {**frame.mean(), "seconds": frame["seconds"].median()}


def measured(tasks: Iterable[Task], folder: Path | None, models: dict[str, Any]) -> pd.DataFrame:
    """By table and model."""
    return pd.DataFrame.from_dict(
        {
            (f"{task.table}, {len(X):,} × {X.shape[1]}", name): scores(make, task, X, y)
            for task, X, y in labelled(tasks, folder)
            for name, make in models.items()
        },
        orient="index",
    )


def report(results: pd.DataFrame) -> None:
    tables, models = (results.index.unique(level) for level in (0, 1))
    by_table = functools.partial(pd.DataFrame.reindex, index=tables, columns=models)
    heading("Mean", *models)
    for score in ("AUC", "Accuracy", "Log loss", "R²"):
        line(score, *by_table(results[score].unstack()).mean().map("{:.3f}".format))
    quality = by_table(results["AUC"].fillna(results["R²"]).unstack())
    seconds = by_table(results["seconds"].unstack())
    heading("AUC or R²", *models, "Our time", *(f"{peer} ÷ ours" for peer in models[1:-1]))
    for table, own in seconds.iterrows():
        ratios = (times_as_long(own[peer], own["mixdist"]) for peer in models[1:-1])
        line(table, *quality.loc[table].map("{:.3f}".format), shown(own["mixdist"]), *ratios)
    ratios = seconds.div(seconds["mixdist"], axis=0).apply(statistics.geometric_mean)
    print("\nTime over ours, geometric mean:", ratios.round(1).to_dict())


def run(bench: Bench) -> None:
    report(measured(HELD_OUT, bench.data, MODELS))
