"""Metrics of format version 1."""

from dataclasses import replace

from ..saved import Saved
from .columns import schema


def metric(saved: Saved) -> Saved:
    if saved.state is None:
        return saved
    rows = saved.state["rows"]
    state = {
        **saved.state,
        "schema": schema(saved.state["schema"]),
        "by_share": False,
        "far_gaps": False,
        "rows": None if rows is None else dict(zip(("cells", "index"), rows, strict=True)),
    }
    return replace(saved, state=state)
