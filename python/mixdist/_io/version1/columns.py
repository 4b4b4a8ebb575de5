"""Schemas of format version 1."""

from __future__ import annotations

from typing import Any


def schema(state: dict[str, Any]) -> dict[str, Any]:
    return state
