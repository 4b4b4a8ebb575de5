"""Schemas of format version 1, in which every column had the fields of every kind."""

from typing import Any

import numpy as np

_COMMON = ("position", "low", "high", "winsorised", "typical", "expected", "weight")
_NUMERIC = ("origin", "shrink", "knots")


def schema(state: dict[str, Any]) -> dict[str, Any]:
    return {
        "header": state["header"],
        "columns": [*map(_column, state["columns"])],
        "dropped": [*map(_column, state["dropped"])],
        "left_out": {},
    }


def _column(old: dict[str, Any]) -> dict[str, Any]:
    own: tuple[str, ...]
    if old["kind"] != "numeric":
        name, own = old["kind"], ("levels",)
    elif old["time_axis"] is None:
        name, own = "number", _NUMERIC
    else:
        name, own = "time", (*_NUMERIC, "time_axis", "zone")
    kept = {key: old[key] for key in (*_COMMON, *own)}
    # Text was not parsed or folded, and had no gap markers.
    literal = {"notation": None, **({"spelling": "verbatim"} if "levels" in own else {})}
    unknown = {"reason": "as in the saved file", "sketch": np.empty((2, 0))}
    return {"type": name, **unknown, **literal, **kept}
