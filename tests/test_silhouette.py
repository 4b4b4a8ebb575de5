import json

import numpy as np
import pandas as pd
import pytest
from mixdist import (
    MixedMetric,
    make_mixed_blobs,
    profile_clusters,
    silhouette_samples,
    silhouette_score,
)
from numpy.testing import assert_allclose, assert_array_equal


def from_matrix(distances, labels):
    distances = np.where(np.eye(len(labels), dtype=bool), np.nan, distances)
    means = np.array([np.nanmean(distances[:, labels == k], axis=1) for k in np.unique(labels)])
    own = means[labels, np.arange(len(labels))]
    other = np.where(labels == np.unique(labels)[:, None], np.inf, means).min(axis=0)
    return (other - own) / np.maximum(own, other)


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
@pytest.mark.parametrize("weights", ["balanced", "equal"])
@pytest.mark.parametrize("flag", ["nominal", "asymmetric"])
def test_every_rule_for_gaps_gives_the_silhouette_of_its_matrix(missing, weights, flag):
    table, labels = make_mixed_blobs(900, missing_rate=0.1, random_state=0)
    table["bought"] = np.random.default_rng(0).choice([0, 1, np.nan], 900, p=[0.7, 0.2, 0.1])
    table.loc[5, "num_0"] = 40.0
    metric = MixedMetric(weights, missing=missing, kinds={"bought": flag}, n_jobs=1).fit(table)
    found = silhouette_samples(table, labels, metric)
    assert_allclose(found, from_matrix(metric.pairwise(), np.asarray(labels)), atol=1e-12)
    assert_array_equal(silhouette_samples(table, labels, metric.set_params(n_jobs=3)), found)


def test_unlabelled_rows_are_left_out_of_the_silhouette(blobs):
    metric, labels = MixedMetric().fit(blobs), np.arange(400) % 3 - 1
    assert np.isnan(silhouette_samples(blobs, labels, metric)[::3]).all()
    assert silhouette_score(blobs, labels, metric) == pytest.approx(
        silhouette_score(blobs[labels >= 0], labels[labels >= 0], metric)
    )
    with pytest.raises(ValueError, match="at least 2 clusters"):
        silhouette_score(blobs, np.zeros(400))
    with pytest.raises(ValueError, match=r"3 values.*400 rows"):
        silhouette_score(blobs, [0, 1, 2])


def test_silhouette_and_medoids_match_r(shared):
    answer = json.loads((shared / "reference/pam_silhouette.json").read_text())
    case = json.loads((shared / "reference/daisy/heart60.json").read_text())
    table, metric = (
        pd.read_csv(shared / "reference/daisy/heart60.input.csv"),
        MixedMetric("equal", kinds=case["kinds"], ordinal=case["levels"]),
    )
    assert_allclose(
        silhouette_samples(table, answer["labels"], metric),
        answer["silhouette"]["width"],
        atol=1e-9,
    )
    assert (
        profile_clusters(table, answer["labels"], metric, n_columns=1)["medoid"].tolist()
        == answer["medoids"]
    )
