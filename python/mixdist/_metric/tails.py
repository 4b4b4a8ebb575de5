"""Winsorising the far tails of a table, which would otherwise get clusters of their own."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._schema.schema import Schema
from .._typing import Floats


def far_tails_clipped(
    schema: Schema, cells: Floats, quantile: float, weights: Floats | None, job: _core.Job
) -> tuple[Schema, Floats]:
    """The very same objects if no tail is far. The columns keep their weights."""
    slots = [
        slot
        for slot, column in enumerate(schema.columns)
        if quantile > 0 and column.kind == "numeric" and column.weight > 0
    ]
    # Quantiles are found by rank, so fractions are scaled to stand for a row each on average.
    counts = weights if weights is None or not (weights % 1).any() else weights / weights.mean()
    observations = [
        {
            "cells": cells[slot],
            "counts": counts,
            "kind": "numeric",
            "clip_quantile": quantile,
            "far_tails_only": True,
            "span": None,
            "unit": 1.0,
        }
        for slot in slots
    ]
    summaries = zip(slots, _core.summarize(observations, 1, job), strict=True)
    far = {slot: summary for slot, summary in summaries if summary["winsorised"]}
    if not far:
        return schema, cells
    columns, cells = list(schema.columns), cells.copy()
    for slot, summary in far.items():
        column = columns[slot] = replace(columns[slot])
        column.take_summary({**summary, "knots": column.knots, "sketch": column.sketch})
        np.clip(cells[slot], column.low, column.high, out=cells[slot])
    return replace(schema, columns=columns), cells
