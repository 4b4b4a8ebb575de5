"""The scikit-learn protocol and saving, without importing scikit-learn until it asks."""

from .estimator import Estimator, saveable, unfitted
from .transformer import Transformer, in_container, sklearn_config

__all__ = ["Estimator", "Transformer", "in_container", "saveable", "sklearn_config", "unfitted"]
