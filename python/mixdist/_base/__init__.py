"""The scikit-learn protocol and saving, without importing scikit-learn until it asks."""

from .estimator import Estimator, WeightedEstimator, WeightedScorer, unfitted
from .saveable import Saveable, saveable
from .transformer import Transformer, in_container

__all__ = [
    "Estimator",
    "Saveable",
    "Transformer",
    "WeightedEstimator",
    "WeightedScorer",
    "in_container",
    "saveable",
    "unfitted",
]
