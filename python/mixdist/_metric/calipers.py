"""`match_on`, as the core takes it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .._schema import overrides
from .._schema.schema import Schema

# Columns in use, each with the most that it may differ on the encoded scale.
type Calipers = tuple[tuple[int, float], ...]


def calipers_of(schema: Schema, match_on: Any) -> Calipers:
    if match_on is None:
        return ()
    calipers = []
    for position, amount in sorted(_amounts(schema, match_on).items()):
        label = schema.header.labels[position]
        if position not in schema.slots:
            raise ValueError(
                f"match_on names the column {label!r}, which the metric does not read. Give it "
                "weight 0 instead of leaving it out, or pass drop_constant=False if it was "
                "constant at fit"
            )
        column = schema.columns[schema.slots[position][0]]
        if column.winsorised:
            raise ValueError(
                f"match_on names the column {label!r}, whose values are winsorised. Declare it "
                "categorical, or give it a range"
            )
        caliper = column.encode_difference(f"match_on[{label!r}]", amount)
        calipers += [(slot, caliper) for slot in schema.slots[position]]
    return tuple(calipers)


def _amounts(schema: Schema, match_on: Any) -> dict[int, Any]:
    by_label = isinstance(match_on, pd.Series) and not isinstance(match_on.index, pd.RangeIndex)
    if isinstance(match_on, Mapping) or (by_label and match_on.dtype.kind in "iufm"):
        return overrides.by_position(schema.header, match_on, "match_on")
    return dict.fromkeys(overrides.positions_of(schema.header, match_on, "match_on"), 0)
