"""A fitted metric as the plain values of a saved file. The keys here are the format."""

from __future__ import annotations

import datetime
from typing import Any

import numpy as np
import pandas as pd

from . import _arguments, _core
from ._columns import Column
from ._fitted import Fitted
from ._frames import Header
from ._schema import Rows, Schema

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


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"its {what} are inconsistent")


def state_of_header(header: Header) -> list[Any]:
    return [header.labels, header.labelled]


def header_from_state(state: list[Any]) -> Header:
    header = Header(*state)
    _require(isinstance(header.labels, list), "labels")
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
        _require(all(isinstance(saved[name], kind) for name, kind in _COLUMN.items()), "columns")
        _require(
            saved["position"] >= 0 and abs(saved["origin"]) < 2**94 and saved["shrink"] > 0,
            "columns",
        )
        _require(saved["knots"].ndim == 1 and saved["knots"].dtype == np.float64, "knots")
        _require(saved["kind"] != "ordinal" or abs(saved["high"] - saved["low"]) < 2**31, "levels")
        hash(tuple(saved["levels"]))
        return Column(header.labels[saved["position"]], **saved)

    return Schema(header, [*map(column, state["columns"])], [*map(column, state["dropped"])])


def state_of_fitted(fitted: Fitted) -> dict[str, Any]:
    return {
        "schema": state_of_schema(fitted.schema),
        "missing": fitted.missing,
        "least_filled": fitted.least_filled,
        "n_bins": fitted.n_bins,
        "seed": fitted.seed,
        "rows": None if fitted.rows is None else [fitted.rows.cells, fitted.rows.index],
        "axes": fitted.axes,
    }


def fitted_from_state(state: dict[str, Any]) -> Fitted:
    schema = schema_from_state(state["schema"])
    rows = None if state["rows"] is None else Rows(*state["rows"])
    if rows is not None:
        _require(isinstance(rows.index, pd.Index) and rows.cells.dtype == np.float64, "rows")
        _require(
            rows.cells.shape == (len(schema.columns), len(rows)) and not np.isinf(rows.cells).any(),
            "rows",
        )
        for column, codes in zip(schema.columns, rows.cells):
            _require(
                column.ordered or not ((codes < 0) | (codes >= len(column.levels))).any(), "rows"
            )
    _require(
        all(
            axes.dtype == np.float64 and axes.shape[1:] == (count,)
            for count, axes in state["axes"].items()
        ),
        "axes",
    )
    fitted = Fitted(
        schema,
        state["missing"],
        _arguments.number("least_filled", state["least_filled"]),
        _arguments.whole("n_bins", state["n_bins"], 1, _core.MAX_BINS),
        _arguments.whole("seed", state["seed"], 0, 2**64 - 1),
        rows,
        state["axes"],
    )
    # Has the core check the columns now, not at their first use.
    _require(fitted.core, "columns")
    return fitted
