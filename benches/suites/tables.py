"""Fitting tables as they come."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Bench, compare, comparisons, timer
from mixdist import MixedMetric, TableWarning

ROWS = 1_000_000


def customers(with_seconds: bool) -> pd.DataFrame:
    """An id, a date and an amount of money, as a spreadsheet writes them."""
    random = np.random.default_rng(0)
    numbers = random.permutation(ROWS) + ROWS
    days = pd.date_range("2015-01-01", periods=3_000).strftime("%m/%d/%Y").to_numpy(object)
    joined = random.choice(days, ROWS)
    if with_seconds:
        clock = pd.date_range("2015-01-01", periods=86_400, freq="s").strftime(" %H:%M:%S")
        joined += random.choice(clock.to_numpy(object), ROWS)
    return pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in numbers] if with_seconds else numbers,
            "joined": joined,
            "spend": [f"${amount:,.2f}" for amount in random.uniform(0, 20_000, ROWS)],
        }
    )


def fit_beside_reading(work: str, path: Path, threads: int) -> None:
    table = pd.read_csv(path)
    reading = {f"`read_csv` of pandas {pd.__version__}": timer(lambda: pd.read_csv(path))}
    compare(work, lambda: MixedMetric(n_jobs=threads).fit(table), reading)


def run(bench: Bench) -> None:
    comparisons()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", TableWarning)
        path = Path(folder, "customers.csv")
        for with_seconds, columns in ((False, "integer id, date"), (True, "text id, timestamp")):
            customers(with_seconds).to_csv(path, index=False)
            fit_beside_reading(f"`fit`, {ROWS:,} rows of {columns} and money", path, bench.threads)
