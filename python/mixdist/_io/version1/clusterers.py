"""Clusterers of format version 1."""

from __future__ import annotations

from dataclasses import replace

from ..saved import Saved
from .columns import schema


def clusterer(saved: Saved) -> Saved:
    if saved.state is None or "schema" not in saved.state:
        return saved
    return replace(saved, state={**saved.state, "schema": schema(saved.state["schema"])})
