"""What the caller said about the columns, resolved to positions."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._table.converting import plain
from .._table.frames import Header
from .._utils import arguments
from .._utils.messages import brief, listing

KINDS = ("numeric", "nominal", "ordinal", "asymmetric", "set", "ignore")


@dataclass
class Override:
    kind: str | None = None
    order: list[Any] | None = None
    span: tuple[Any, Any] | None = None


def position_of(header: Header, key: Any, argument: str, labels_only: bool = False) -> int:
    """A label wins over a position."""
    if isinstance(key, Hashable) and key in header.positions:
        return header.positions[key]
    width = len(header.labels)
    if not labels_only and isinstance(key, Integral) and -width <= int(key) < width:
        return int(key) % width
    raise ValueError(
        f"{argument} names the column {brief(key)}, which the table lacks; it has "
        f"{listing(header.labels, 20)}"
    )


def positions_of(header: Header, selection: Any, argument: str) -> list[int]:
    """From one label, or from labels, positions or a boolean mask."""
    if selection is None:
        return []
    single = isinstance(selection, (str, bytes)) or not isinstance(selection, Iterable)
    keys = (
        [selection]
        if single or (isinstance(selection, tuple) and selection in header.labels)
        else list(selection)
    )
    if not keys or not all(isinstance(key, (bool, np.bool_)) for key in keys):
        return [position_of(header, key, argument) for key in keys]
    if isinstance(selection, pd.Series) and not isinstance(selection.index, pd.RangeIndex):
        return [position_of(header, key, argument) for key in selection.index[keys]]
    if len(keys) != len(header.labels):
        raise ValueError(
            f"{argument} is a mask of {len(keys)} values, but the table has {len(header.labels)} "
            "columns"
        )
    return [position for position, chosen in enumerate(keys) if chosen]


def by_position(header: Header, mapping: Any, argument: str) -> dict[int, Any]:
    if mapping is not None and not isinstance(mapping, (Mapping, pd.Series)):
        raise ValueError(f"{argument} must be a mapping from columns, got {brief(mapping)}")
    items = () if mapping is None else mapping.items()
    return {position_of(header, key, argument): value for key, value in items}


def _order(label: Any, levels: Any) -> list[Any]:
    listed = isinstance(levels, Iterable) and not isinstance(levels, (str, set, frozenset))
    order = [plain(level) for level in levels] if listed else []
    if not order or None in order or len(set(order)) < len(order):
        raise ValueError(
            f"ordinal needs a list of distinct levels for column {label!r}, got {brief(levels)}"
        )
    return order


def resolve(
    header: Header, categorical: Any, ordinal: Any, kinds: Any, ranges: Any
) -> list[Override]:
    overrides = [Override() for _ in header.labels]

    def declare(position: int, kind: str) -> None:
        if overrides[position].kind not in (None, kind):
            raise ValueError(
                f"column {header.labels[position]!r} is declared both {overrides[position].kind} "
                f"and {kind}"
            )
        overrides[position].kind = kind

    for position in positions_of(header, categorical, "categorical"):
        declare(position, "nominal")
    if isinstance(ordinal, Mapping):
        orders = by_position(header, ordinal, "ordinal")
    else:
        orders = dict.fromkeys(positions_of(header, ordinal, "ordinal"))
    for position, levels in orders.items():
        declare(position, "ordinal")
        if levels is not None:
            overrides[position].order = _order(header.labels[position], levels)
    for position, kind in by_position(header, kinds, "kinds").items():
        declare(position, arguments.one_of(f"kinds[{header.labels[position]!r}]", kind, KINDS))
    for position, span in by_position(header, ranges, "ranges").items():
        if np.shape(span) != (2,):
            raise ValueError(
                f"ranges needs (low, high) for column {header.labels[position]!r}, got "
                f"{brief(span)}"
            )
        declare(position, "numeric")
        low, high = span
        overrides[position].span = (low, high)
    return overrides


def given_weights(header: Header, weights: Any) -> list[float]:
    """One weight per column of the table, from a mapping or a sequence."""
    if isinstance(weights, (Mapping, pd.Series)):
        named = {
            position_of(header, key, "weights", labels_only=True): value
            for key, value in weights.items()
        }
        values = [named.get(position, 1.0) for position in range(len(header.labels))]
    else:
        values = (
            list(weights)
            if isinstance(weights, Iterable) and not isinstance(weights, (set, frozenset))
            else []
        )
        if len(values) != len(header.labels):
            raise ValueError(
                f"weights must have one value for each of the table's {len(header.labels)} "
                f"columns, got {brief(weights)}"
            )
    return [
        arguments.number(f"weights[{label!r}]", value)
        for label, value in zip(header.labels, values, strict=True)
    ]


def named_in(header: Header, values: Any) -> set[int]:
    """The columns that `weights` or `emphasis` gives a value. Their faults are reported later."""
    if values is None or isinstance(values, str):
        return set()
    if not isinstance(values, (Mapping, pd.Series)):
        return set(range(len(header.labels)))
    found = set()
    for key, _ in values.items():
        with contextlib.suppress(ValueError):
            found.add(position_of(header, key, "weights"))
    return found
