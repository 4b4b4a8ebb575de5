"""Migrates format version 2 to version 3, so that a model gives the answers that it gave."""

from dataclasses import replace

from .registry import with_parts
from .saved import Saved


def migrate(saved: Saved) -> Saved:
    saved = with_parts(saved, migrate)
    if saved.state is None:
        return saved
    arguments, state = dict(saved.arguments), dict(saved.state)
    if saved.name == "MixedMetric":
        state["order"] = list(range(len(state["schema"]["columns"])))
    if saved.name in ("KNeighborsClassifier", "KNeighborsRegressor"):
        state.update(exact_ties=True, bandwidth=None)
        if arguments["metric"] is None:
            arguments["metric"] = Saved("MixedMetric", {"missing": "expected"}, None, None)
    if saved.name == "MixedImputer":
        arguments["weights"] = "uniform"
    return replace(saved, arguments=arguments, state=state)
