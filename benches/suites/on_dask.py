"""Dask."""

import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from harness import Bench, blobs, compare, comparisons, heading, line, megabytes, shown, timer
from mixdist import MixedMetric, distributed


def write(folder: Path, partitions: int, rows: int, seed: int) -> Path:
    """Partitions of one population: rows drawn from blobs, with their numbers jittered."""
    folder.mkdir()
    base, random = blobs(1_000_000), np.random.default_rng(seed)
    for number in range(partitions):
        part = base.iloc[random.integers(len(base), size=rows)].reset_index(drop=True)
        part.iloc[:, :3] += random.normal(0, 0.3, (rows, 3))
        part.to_parquet(folder / f"{number:03}.parquet")
    return folder


def on_dask(queries: Path, reference: Path) -> pd.DataFrame:
    table = dd.read_parquet(reference)
    metric = distributed.fit(MixedMetric(), table)
    return distributed.kneighbors(metric, dd.read_parquet(queries), table, 10).compute()


def in_process(queries: Path, reference: Path) -> object:
    return (
        MixedMetric()
        .fit(pd.read_parquet(reference))
        .kneighbors(pd.read_parquet(queries), n_neighbors=10)
    )


def run(bench: Bench) -> None:
    options = {
        "n_workers": bench.threads,
        "threads_per_worker": 1,
        "memory_limit": "1.5GB",
        "dashboard_address": None,
    }
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
    ):
        queries = write(Path(name, "queries"), 2, 50_000, seed=0)
        comparisons()
        reference = write(Path(name, "small"), 4, 1_000_000, seed=1)
        compare(
            "fit and search, 4,000,000 rows, 100,000 queries",
            lambda: on_dask(queries, reference),
            {"ours, one process": timer(lambda: in_process(queries, reference))},
        )
        heading("Workers limited to 1.5 GB", "Time", "Peak memory of a worker")
        reference = write(Path(name, "large"), 20, 1_000_000, seed=2)
        seconds = timer(lambda: on_dask(queries, reference))()
        line(
            "fit and search, 20,000,000 rows, 100,000 queries",
            shown(seconds),
            f"{max(client.run(megabytes, 'VmHWM').values()) / 1e3:.2f} GB",
        )
