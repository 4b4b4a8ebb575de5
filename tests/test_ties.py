"""Ties fall by the values, and never by names or order."""

import numpy as np
import pytest
from mixdist import OutlierDetector

pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning")


def test_outliers_of_equal_score_are_flagged_together():
    table = {"level": ["a"] * 100 + ["b"] * 97 + ["x", "y", "z"]}
    flags = OutlierDetector(contamination=0.01).fit_predict(table)
    assert np.flatnonzero(flags == -1).tolist() == [197, 198, 199]
    assert (OutlierDetector(contamination=0.005).fit_predict(table) == 1).all()
