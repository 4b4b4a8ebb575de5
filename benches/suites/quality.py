"""What informative weights recover from added noise."""

import numpy as np
import pandas as pd
from harness import Bench, RealTable, heading, line
from mixdist import MixedMetric


def purity(metric: MixedMetric, labels: pd.Series) -> float:
    classes = labels.to_numpy()
    return float((classes[metric.kneighbors(n_neighbors=10)[1]] == classes[:, None]).mean())


def with_noise(table: RealTable) -> None:
    random = np.random.default_rng(0)
    copies = {
        f"{name} copy": random.permutation(column.to_numpy())
        for name, column in table.frame.items()
    }
    options = {
        key: {**given, **{f"{name} copy": value for name, value in given.items()}}
        for key, given in table.options.items()
    }
    noisy = table.frame.assign(**copies)
    informative = MixedMetric("informative", **options).fit(noisy)
    metrics = (
        MixedMetric(**table.options).fit(table.frame),
        MixedMetric(**options).fit(noisy),
        informative,
    )
    share = informative.column_report()["share"].reindex(list(copies)).sum()
    line(table.name, f"{share:.1%}", *(f"{purity(metric, table.labels):.3f}" for metric in metrics))


def run(bench: Bench) -> None:
    tables = [table for table in bench.tables() if table.labels is not None]
    heading(
        "With a shuffled copy of each column",
        "Copies' share, informative",
        "Purity: clean table",
        "balanced",
        "informative",
    )
    for table in tables:
        with_noise(table)
