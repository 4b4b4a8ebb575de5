"""Dendrograms and density clusters, on large and odd tables."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from harness import Bench, blobs, heading, line, peak_megabytes, shown, times_as_long

from .hierarchy import MERGING, ROWS, Options, ours, seconds


def peak(bench: Bench, work: str, frame: pd.DataFrame, options: Options) -> str:
    return f"{peak_megabytes(partial(ours, work, options, bench.threads), frame):,.0f} MB"


def beside_ours(
    bench: Bench, works: tuple[str, ...], yardstick: str, name: str, *table: Any
) -> None:
    """The works are alike in memory, so only the first is run again to measure it."""
    unit = seconds(bench, yardstick, *table)
    for work in works:
        own, memory = (
            seconds(bench, work, *table),
            peak(bench, work, *table) if work == works[0] else "",
        )
        line(name, work, shown(own), f"{times_as_long(own, unit)} `{yardstick}`", memory)


def large_tables(bench: Bench) -> None:
    heading("Table", "Work", "Time", "As long as our", "Peak memory")
    spanning = partial(beside_ours, bench, ("HDBSCAN", "single"), "kneighbors")
    for real in bench.tables(least_rows=100_000):
        spanning(real.name, real.frame, real.options)
    spanning("1,000,000 blobs", blobs(1_000_000), {})
    for n_rows in (ROWS, 100_000):
        beside_ours(bench, MERGING, "iter_pairwise", f"{n_rows:,} blobs", blobs(n_rows), {})


def copies(bench: Bench) -> None:
    heading("`duplicate_groups`, half the rows alike", "Time", "Peak memory")
    for n_rows in (250_000, 1_000_000):
        rows = np.arange(n_rows)
        task = bench, "duplicate_groups", blobs(n_rows).iloc[rows * (rows % 2)], {}
        line(f"{n_rows:,} rows", shown(seconds(*task)), peak(*task))


def odd_shapes(bench: Bench) -> None:
    plain = blobs(ROWS)
    tables = {
        "sorted rows": plain.sort_values(list(plain)),
        "evenly spaced points": pd.DataFrame({"x": np.arange(ROWS) / 2}),
        "20 distinct rows": plain.iloc[np.arange(ROWS) % 20],
        "50 columns": blobs(ROWS, n_numeric=35, n_nominal=13),
        "30% missing": blobs(ROWS, missing_rate=0.3),
    }
    works = (*MERGING, "single", "HDBSCAN", "kneighbors")
    heading(f"{ROWS:,} rows", *works)
    for name, frame in tables.items():
        line(name, *(shown(seconds(bench, work, frame, {})) for work in works))


def run(bench: Bench) -> None:
    large_tables(bench)
    copies(bench)
    odd_shapes(bench)
