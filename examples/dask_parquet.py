"""Neighbours from Parquet to Parquet on Dask.

python examples/dask_parquet.py OUTPUT [--reference PATH [--queries PATH]] [--scheduler ADDRESS]

Without a reference it makes one up. Without a scheduler it starts a cluster on this machine.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

import dask.dataframe as dd
from distributed import Client, LocalCluster
from mixdist import MixedMetric, distributed, make_mixed_blobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--reference")
    parser.add_argument("--queries", help="default: the reference")
    parser.add_argument("--scheduler")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scheduler = arguments.scheduler or stack.enter_context(
            LocalCluster(host="127.0.0.1", n_workers=2, dashboard_address=None)
        )
        stack.enter_context(Client(scheduler))
        source = arguments.reference or arguments.output / "reference"
        if not arguments.reference:
            dd.from_pandas(make_mixed_blobs(40_000, random_state=0)[0], npartitions=4).to_parquet(
                source
            )

        reference, queries = dd.read_parquet(source), dd.read_parquet(arguments.queries or source)
        metric = distributed.fit(MixedMetric(), reference)
        neighbors = distributed.kneighbors(metric, queries, reference, n_neighbors=3)
        neighbors.to_parquet(arguments.output / "neighbors", write_index=False)
        print(dd.read_parquet(arguments.output / "neighbors").head(6))


if __name__ == "__main__":
    main()
