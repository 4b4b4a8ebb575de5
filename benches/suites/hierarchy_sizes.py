"""Dendrograms and density clusters, on large and odd tables."""

from functools import partial

import numpy as np
import pandas as pd
from harness import Bench, blobs, heading, line, peak_megabytes, shown, times_as_long

from .hierarchy import MERGING, ROWS, ours, seconds


def large_tables(bench: Bench) -> None:
    heading("Table", "Work", "Time", "As long as our `kneighbors`", "Peak memory")
    tables = [(real.name, real.frame, real.options) for real in bench.tables(least_rows=100_000)]
    tables += [(f"{n_rows:,} blobs", blobs(n_rows), {}) for n_rows in (100_000, 1_000_000)]
    for name, frame, options in tables:
        unit = seconds(bench, "kneighbors", frame, options)
        for work in ("ward", "average", "HDBSCAN"):
            own = seconds(bench, work, frame, options)
            # Average linkage holds what Ward's does.
            call = partial(ours, work, options, bench.threads)
            peak = "" if work == "average" else f"{peak_megabytes(call, frame):,.0f} MB"
            line(name, work, shown(own), times_as_long(own, unit), peak)


def odd_shapes(bench: Bench) -> None:
    tables = {
        "blobs": blobs(ROWS),
        "evenly spaced points": pd.DataFrame({"x": np.arange(ROWS) / 2}),
        "50 columns": blobs(ROWS, n_numeric=35, n_nominal=13),
        "30% missing": blobs(ROWS, missing_rate=0.3),
    }
    works = (*MERGING, "single", "HDBSCAN")
    heading(f"{ROWS:,} rows", *works)
    for name, frame in tables.items():
        line(name, *(shown(seconds(bench, work, frame, {})) for work in works))


def run(bench: Bench) -> None:
    large_tables(bench)
    odd_shapes(bench)
