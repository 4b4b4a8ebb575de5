"""A schema as the plain values of a saved file. The keys here are the format."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
import pandas as pd

from .._io.saved import require_sound
from .._table.frames import Header
from .columns import Column
from .schema import Rows, Schema

_COLUMN: dict[str, Any] = {
    "position": int,
    "kind": str,
    "levels": list,
    "time_axis": (str, type(None)),
    "zone": (datetime.tzinfo, type(None)),
    "origin": int,
    "shrink": float,
    "low": float,
    "high": float,
    "winsorised": bool,
    "typical": float,
    "knots": np.ndarray,
    "expected": float,
    "weight": float,
}


def state_of_header(header: Header) -> list[Any]:
    return [header.labels, header.labelled]


def header_from_state(state: list[Any]) -> Header:
    header = Header(*state)
    require_sound(isinstance(header.labels, list), "labels")
    header.require_distinct()
    return header


def state_of_schema(schema: Schema) -> dict[str, Any]:
    def states(columns: list[Column]) -> list[dict[str, Any]]:
        return [{name: getattr(column, name) for name in _COLUMN} for column in columns]

    header = state_of_header(schema.header)
    return {"header": header, "columns": states(schema.columns), "dropped": states(schema.dropped)}


def schema_from_state(state: dict[str, Any]) -> Schema:
    header = header_from_state(state["header"])

    def column(saved: dict[str, Any]) -> Column:
        require_sound(
            all(isinstance(saved[name], kind) for name, kind in _COLUMN.items()), "columns"
        )
        require_sound(
            saved["position"] >= 0 and abs(saved["origin"]) < 2**94 and saved["shrink"] > 0,
            "columns",
        )
        require_sound(saved["knots"].ndim == 1 and saved["knots"].dtype == np.float64, "knots")
        require_sound(
            saved["kind"] != "ordinal" or abs(saved["high"] - saved["low"]) < 2**31, "levels"
        )
        hash(tuple(saved["levels"]))
        column = Column(header.labels[saved["position"]], **saved)
        varies = column.ordered and column.high > column.low
        column.range = column.high - column.low if varies else column.unit
        return column

    return Schema(header, [*map(column, state["columns"])], [*map(column, state["dropped"])])


def state_of_rows(rows: Rows | None) -> dict[str, Any] | None:
    return None if rows is None else {"cells": rows.cells, "index": rows.index}


def rows_from_state(state: dict[str, Any] | None, schema: Schema) -> Rows | None:
    if state is None:
        return None
    rows = Rows(state["cells"], state["index"])
    require_sound(isinstance(rows.index, pd.Index) and rows.cells.dtype == np.float64, "rows")
    require_sound(rows.cells.shape == (len(schema.columns), len(rows)), "rows")
    require_sound(not np.isinf(rows.cells).any(), "rows")
    for column, codes in zip(schema.columns, rows.cells):
        require_sound(
            column.ordered or not ((codes < 0) | (codes >= len(column.levels))).any(), "rows"
        )
    return rows
