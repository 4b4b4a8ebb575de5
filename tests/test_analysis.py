import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric


def with_shuffled_copies(table):
    random = np.random.default_rng(0)
    return table.assign(
        **{f"{name} copy": random.permutation(column.to_numpy()) for name, column in table.items()}
    )


def test_informative_weights_drop_noise_and_else_are_balanced(blobs):
    shares = MixedMetric("informative").fit(blobs).column_report()["share"]
    assert shares[["noise_0", "noise_1"]].sum() < 0.01
    unrelated = with_shuffled_copies(blobs).iloc[:, 7:]
    pd.testing.assert_series_equal(
        MixedMetric("informative").fit(unrelated).weights_, MixedMetric().fit(unrelated).weights_
    )


@pytest.mark.parametrize("name", ["heart", "credit_approval", "adult"])
def test_informative_weights_on_public_tables(real, name):
    table, labels, options = real(name)
    doubled = {
        key: {**given, **{f"{column} copy": value for column, value in given.items()}}
        for key, given in options.items()
    }
    noisy = MixedMetric("informative", **doubled).fit(with_shuffled_copies(table))
    assert noisy.column_report()["share"].filter(like=" copy").sum() < 0.05

    def purity(metric):
        return (
            labels.to_numpy()[metric.kneighbors(n_neighbors=10)[1]] == labels.to_numpy()[:, None]
        ).mean()

    assert purity(noisy) > purity(MixedMetric(**options).fit(table)) - 0.01
