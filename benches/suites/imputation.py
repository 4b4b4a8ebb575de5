"""The imputer beside missForest's method and scikit-learn's iterative imputer."""

from collections.abc import Callable
from typing import Any

import miceforest
import mixdist
import numpy as np
import pandas as pd
from harness import Bench, heading, line, race, shown, timer, times_as_long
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


def mice_forest(table: pd.DataFrame) -> pd.DataFrame:
    """LightGBM's own predictions, which have less error than its random draws."""
    levels = {name: "category" for name, column in table.items() if not is_number(column)}
    named = table.astype(levels).set_axis([f"c{at}" for at in range(table.shape[1])], axis=1)
    kernel = miceforest.ImputationKernel(named, mean_match_candidates=0, random_state=0)
    kernel.mice(3)
    return kernel.complete_data().set_axis(table.columns, axis=1).astype(table.dtypes)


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


def cells(imputers: list[Imputer], truth: pd.DataFrame, gappy: pd.DataFrame) -> list[str]:
    filled: dict[Imputer, pd.DataFrame] = {}
    timers = (timer(lambda own=own: filled.update({own: own(gappy)})) for own in imputers)
    ours, *theirs = race(*timers)
    times = shown(ours), *(times_as_long(seconds, ours) for seconds in theirs)
    return [
        f"{error(truth, gappy, filled[own]):.3f}, {time}"
        for own, time in zip(imputers, times, strict=True)
    ]


def run(bench: Bench) -> None:
    imputers: dict[str, Imputer] = {
        "mixdist": mixdist.MixedImputer().fit_transform,
        "missForest's method": miss_forest,
        "`miceforest`": mice_forest,
        "`IterativeImputer`": iterative,
    }
    heading("Error, and time", *imputers)
    for name, by_others in [*((name, False) for name in HELD_OUT), (HELD_OUT[2], True)]:
        if (table := read(name, bench.data)) is not None:
            title = name + ", gaps by another column" * by_others
            line(title, *cells([*imputers.values()], *hidden(table, by_others)))
