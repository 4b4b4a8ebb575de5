"""Migrates format version 2 to version 3, so that a model gives the answers that it gave."""

from dataclasses import replace

from .registry import with_parts
from .saved import Saved


def migrate(saved: Saved) -> Saved:
    saved = with_parts(saved, migrate)
    if saved.state is None:
        return saved
    state = dict(saved.state)
    if saved.name == "MixedMetric":
        state["order"] = list(range(len(state["schema"]["columns"])))
    if saved.name in ("KNeighborsClassifier", "KNeighborsRegressor"):
        state["exact_ties"] = True
    return replace(saved, state=state)
