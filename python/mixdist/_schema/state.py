"""A schema as the plain values of a saved file. The keys here are the format."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .._io.saved import require_sound
from .._table.frames import Header
from .._table.text.durations import DurationNotation
from .._table.text.measurements import Notation
from .._table.text.numbers import NumberNotation
from .._table.text.times import TimeNotation
from .columns import (
    AsymmetricColumn,
    Column,
    NominalColumn,
    NumberColumn,
    OptionColumn,
    OrdinalColumn,
    ScaleColumn,
    TickColumn,
    TimeColumn,
)
from .schema import Rows, Schema

_TYPES: dict[str, type[Column]] = {
    "number": NumberColumn,
    "time": TimeColumn,
    "nominal": NominalColumn,
    "ordinal": OrdinalColumn,
    "scale": ScaleColumn,
    "tick": TickColumn,
    "option": OptionColumn,
    "asymmetric": AsymmetricColumn,
}
_NOTATIONS: dict[str, type[Notation]] = {
    "number": NumberNotation,
    "time": TimeNotation,
    "duration": DurationNotation,
}
_TYPE_NAMES: dict[type, str] = {kind: name for name, kind in (*_TYPES.items(), *_NOTATIONS.items())}


def state_of_header(header: Header) -> list[Any]:
    return [header.labels, header.labelled]


def header_from_state(state: list[Any]) -> Header:
    header = Header(*state)
    require_sound(isinstance(header.labels, list), "labels")
    header.require_distinct()
    return header


def state_of_schema(schema: Schema) -> dict[str, Any]:
    return {
        "header": state_of_header(schema.header),
        "columns": [*map(_state_of_column, schema.columns)],
        "dropped": [*map(_state_of_column, schema.dropped)],
        "left_out": schema.left_out,
    }


def schema_from_state(state: dict[str, Any]) -> Schema:
    header, left_out = header_from_state(state["header"]), state["left_out"]
    columns, dropped = (
        [_column_from_state(saved, header) for saved in state[key]]
        for key in ("columns", "dropped")
    )
    sets = {column.position for column in columns if isinstance(column, OptionColumn)}
    others = [column for column in columns if not isinstance(column, OptionColumn)]
    positions = [*(column.position for column in (*others, *dropped)), *sets, *left_out]
    # True and 1.0 equal 1, but pandas does not take them as positions.
    require_sound(all(type(position) is int for position in positions), "columns")
    require_sound(len(set(positions) & set(range(len(header.labels)))) == len(positions), "columns")
    require_sound(all(isinstance(reason, str) for reason in left_out.values()), "reasons")
    return Schema(header, columns, dropped, left_out)


def _state_of_column(column: Column) -> dict[str, Any]:
    fields = {name: getattr(column, name) for name in column.saved}
    notation = column.notation and {
        "type": _TYPE_NAMES[type(column.notation)],
        **asdict(column.notation),
    }
    return {"type": _TYPE_NAMES[type(column)], "notation": notation, **fields}


def _column_from_state(state: dict[str, Any], header: Header) -> Column:
    kind = _TYPES[state["type"]]
    require_sound(
        all(isinstance(state[key], types) for key, types in kind.saved.items()), "columns"
    )
    column = kind(header.labels[state["position"]], **{key: state[key] for key in kind.saved})
    if state["notation"] is not None:
        fields = dict(state["notation"])
        column.notation = _NOTATIONS[fields.pop("type")](**fields)
    require_sound(column.is_sound(), "columns")
    varies = column.ordered and column.high > column.low
    column.range = column.high - column.low if varies else column.unit
    return column


def state_of_rows(rows: Rows | None) -> dict[str, Any] | None:
    return None if rows is None else {"cells": rows.cells, "index": rows.index}


def rows_from_state(state: dict[str, Any] | None, schema: Schema) -> Rows | None:
    if state is None:
        return None
    rows = Rows(state["cells"], state["index"])
    require_sound(isinstance(rows.index, pd.Index) and rows.cells.dtype == np.float64, "rows")
    require_sound(rows.cells.shape == (len(schema.columns), len(rows)), "rows")
    require_sound(not np.isinf(rows.cells).any(), "rows")
    for column, codes in zip(schema.columns, rows.cells, strict=True):
        require_sound(
            column.ordered or not ((codes < 0) | (codes >= len(column.levels))).any(), "rows"
        )
    return rows
