"""The imputer beside missForest's method and scikit-learn's iterative imputer."""

import time
from collections.abc import Callable
from typing import Any

import mixdist
import numpy as np
import pandas as pd
from harness import Bench, heading, line, shown, times_as_long
from labelled_tables import read
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

TUNING = ("adult", "ggplot2/diamonds", "modeldata/attrition", "modeldata/concrete", "ISLR/Wage")
HELD_OUT = ("bank", "modeldata/wa_churn", "modeldata/credit_data", "modeldata/Sacramento")
ROWS, HIDDEN = 2_000, 0.15
type Imputer = Callable[[pd.DataFrame], pd.DataFrame]


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if" and column.nunique() > 2


def typical(table: pd.DataFrame) -> pd.DataFrame:
    return table.apply(lambda c: c.fillna(c.median() if is_number(c) else c.mode()[0]))


def miss_forest(table: pd.DataFrame, rounds: int = 3) -> pd.DataFrame:
    """One forest per column, in rounds (Stekhoven and Bühlmann 2012), with its default settings."""
    filled, gaps = typical(table), table.isna()
    for name in [*gaps.sum().loc[lambda count: count > 0].sort_values().index] * rounds:
        X, known = pd.get_dummies(filled.drop(columns=name)), ~gaps[name]
        kind = RandomForestRegressor if is_number(table[name]) else RandomForestClassifier
        model = kind(max_features="sqrt", n_jobs=-1, random_state=0)
        filled.loc[~known, name] = model.fit(X[known], table.loc[known, name]).predict(X[~known])
    return filled


def iterative(table: pd.DataFrame) -> pd.DataFrame:
    """On one-hot columns, of which the greatest gives the level."""
    parts = {
        name: column.to_frame()
        if is_number(column)
        else pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0)
        for name, column in table.items()
    }
    wide = pd.concat(parts, axis=1)
    wide[:] = IterativeImputer(max_iter=3, random_state=0).fit_transform(wide.to_numpy())
    return pd.DataFrame(
        {
            n: wide[n].iloc[:, 0] if is_number(c) else wide[n].idxmax(axis=1)
            for n, c in table.items()
        }
    )


def error(truth: pd.DataFrame, gappy: pd.DataFrame, filled: pd.DataFrame) -> float:
    """Absolute error or the share of wrong levels, over that of the median or mode, by column."""

    def missed(guess: pd.DataFrame, name: Any) -> float:
        own, right = (table[name][gappy[name].isna()] for table in (guess, truth))
        return (own - right).abs().mean() if is_number(truth[name]) else (own != right).mean()

    plain = typical(gappy)
    names = [name for name in truth if missed(plain, name) > 0]
    return float(np.mean([missed(filled, name) / missed(plain, name) for name in names]))


def hidden(table: pd.DataFrame, by_other_columns: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The truth, and the same with gaps: at random, or mostly where the first number is high."""
    table = table.dropna().sample(frac=1, random_state=0).head(ROWS).reset_index(drop=True)
    table = table.apply(lambda c: c.astype(float) if is_number(c) else c.astype(str))
    chances = pd.DataFrame(HIDDEN, table.index, table.columns)
    if by_other_columns:
        cause = next(name for name in table if is_number(table[name]))
        chances = chances.mul(3 * table[cause].rank(pct=True) ** 2, axis=0).assign(**{cause: 0.0})
    return table, table.mask(np.random.default_rng(0).random(table.shape) < chances)


def timed(imputer: Imputer, truth: pd.DataFrame, gappy: pd.DataFrame) -> tuple[float, float]:
    start = time.perf_counter()
    filled = imputer(gappy)
    return time.perf_counter() - start, error(truth, gappy, filled)


def run(bench: Bench) -> None:
    imputers: dict[str, Imputer] = {
        "mixdist": mixdist.MixedImputer().fit_transform,
        '5 neighbours, `"uniform"`': mixdist.MixedImputer(5, weights="uniform").fit_transform,
        "missForest's method": miss_forest,
        "`IterativeImputer`": iterative,
    }
    heading("Error", *imputers, "Our time", "missForest ÷ ours")
    for name, by_others in [*((name, False) for name in HELD_OUT), (HELD_OUT[2], True)]:
        if (table := read(name, bench.data)) is not None:
            truth, gappy = hidden(table, by_others)
            seconds, errors = zip(
                *(timed(each, truth, gappy) for each in imputers.values()), strict=True
            )
            title = name + ", gaps by another column" * by_others
            ratio = times_as_long(seconds[2], seconds[0])
            line(title, *(f"{own:.3f}" for own in errors), shown(seconds[0]), ratio)
