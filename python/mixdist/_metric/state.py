"""A fitted metric as the plain values of a saved file. The keys here are the format."""

from typing import Any

import numpy as np

from .. import _core
from .._io.saved import require_sound
from .._schema.state import rows_from_state, schema_from_state, state_of_rows, state_of_schema
from .._utils import arguments
from .fitted import FittedMetric


def state_of_fitted(fitted: FittedMetric) -> dict[str, Any]:
    return {
        "schema": state_of_schema(fitted.schema),
        "order": fitted.order,
        "missing": fitted.missing,
        "by_share": fitted.by_share,
        "far_gaps": fitted.far_gaps,
        "least_filled": fitted.least_filled,
        "n_bins": fitted.n_bins,
        "seed": fitted.seed,
        "rows": state_of_rows(fitted.rows),
        "axes": fitted.axes,
    }


def fitted_from_state(state: dict[str, Any]) -> FittedMetric:
    schema = schema_from_state(state["schema"])
    require_sound(
        all(
            axes.dtype == np.float64 and axes.shape[1:] == (count,)
            for count, axes in state["axes"].items()
        ),
        "axes",
    )
    fitted = FittedMetric(
        schema,
        state["order"],
        state["missing"],
        arguments.flag("by_share", state["by_share"]),
        arguments.flag("far_gaps", state["far_gaps"]),
        arguments.number("least_filled", state["least_filled"]),
        arguments.whole("n_bins", state["n_bins"], 1, _core.MAX_BINS),
        arguments.whole("seed", state["seed"], 0, 2**64 - 1),
        rows_from_state(state["rows"], schema),
        state["axes"],
    )
    # Has the core check the columns now, not at their first use.
    require_sound(fitted.core, "columns")
    return fitted
