"""Python's threads share one index. Only NumPy and pandas are needed, so it runs on any build."""

import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import mixdist
import numpy as np
from numpy.testing import assert_array_equal


def test_the_gil_stays_off_on_a_free_threaded_build():
    assert sys._is_gil_enabled() != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_threads_share_an_index_and_a_model_from_their_first_query():
    table, labels = mixdist.make_mixed_blobs(4_000, missing_rate=0.01, random_state=0)
    parts = [
        table[start : start + 250].assign(cat_0=f"new {start}") for start in range(0, 4_000, 250)
    ]

    def answers(threads):
        index = mixdist.MixedMetric(min_filled=0).fit(table).index()
        model = mixdist.KNeighborsClassifier(metric=mixdist.MixedMetric(min_filled=0))
        model.fit(table, labels)

        def ask(part):
            plain, matched = index.kneighbors(part), index.kneighbors(part, match_on="cat_1")
            return np.hstack([*plain, *matched, model.predict_proba(table.loc[part.index])])

        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(ask, parts))

    assert_array_equal(answers(8), answers(1))
