"""A fitted metric as the plain values of a saved file. The keys here are the format."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._schema.schema import Rows
from .._schema.state import require_sound, schema_from_state, state_of_schema
from .._utils import arguments
from .fitted import Fitted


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
        require_sound(isinstance(rows.index, pd.Index) and rows.cells.dtype == np.float64, "rows")
        require_sound(
            rows.cells.shape == (len(schema.columns), len(rows)) and not np.isinf(rows.cells).any(),
            "rows",
        )
        for column, codes in zip(schema.columns, rows.cells):
            require_sound(
                column.ordered or not ((codes < 0) | (codes >= len(column.levels))).any(), "rows"
            )
    require_sound(
        all(
            axes.dtype == np.float64 and axes.shape[1:] == (count,)
            for count, axes in state["axes"].items()
        ),
        "axes",
    )
    fitted = Fitted(
        schema,
        state["missing"],
        arguments.number("least_filled", state["least_filled"]),
        arguments.whole("n_bins", state["n_bins"], 1, _core.MAX_BINS),
        arguments.whole("seed", state["seed"], 0, 2**64 - 1),
        rows,
        state["axes"],
    )
    # Has the core check the columns now, not at their first use.
    require_sound(fitted.core, "columns")
    return fitted
