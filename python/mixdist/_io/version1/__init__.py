"""Migrates format version 1 to version 2, so that a model gives the answers that it gave."""

from ..registry import with_parts
from ..saved import Saved
from .clusterers import clusterer
from .metrics import metric


def migrate(saved: Saved) -> Saved:
    saved = with_parts(saved, migrate)
    return metric(saved) if saved.name == "MixedMetric" else clusterer(saved)
