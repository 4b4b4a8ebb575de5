"""Joins tables, and the same column of several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import Cells, Factorized, Numbers, with_gaps
from .converting import typed
from .frames import Frame


def concatenate(parts: Sequence[Cells]) -> Cells:
    """The cells of several tables' columns as those of one."""
    arrays = [part for part in parts if not isinstance(part, Factorized)]
    forms = {(part.values.dtype, getattr(part, "zone", None) is None) for part in arrays}
    if len(arrays) == len(parts) and len(forms) == 1:
        joined = replace(arrays[0], values=np.concatenate([part.values for part in arrays]))
        if isinstance(joined, Numbers) and joined.whole:
            return with_gaps(joined.values, np.concatenate([part.gaps() for part in parts]))
        return joined
    numbers = [part for part in parts if isinstance(part, Numbers)]
    if len(numbers) == len(parts) and not all(part.whole for part in numbers):
        return Numbers(np.concatenate([part.floats() for part in numbers]))
    coded = [part.factorized() for part in parts]
    ordered = [list(part.levels) for part in coded if part.ordered]
    numbering = {level: code for code, level in enumerate(_merged_order(ordered))}
    for part in coded:
        for level in part.levels:
            numbering.setdefault(level, len(numbering))
    codes = [np.array([*map(numbering.__getitem__, part.levels), -1])[part.codes] for part in coded]
    cells = Factorized(
        np.concatenate(codes),
        list(numbering),
        categorical=any(part.categorical for part in coded),
        ordered=bool(ordered),
    )
    if cells.ordered and len(numbering) > len(_merged_order(ordered)):
        raise cells.error(len(numbering) - 1, "is not among the ordered levels")
    result = cells if cells.categorical else typed(cells)
    has_floats = any(isinstance(level, float) for part in coded for level in part.levels[:1])
    return Numbers(result.floats()) if has_floats and isinstance(result, Numbers) else result


def _merged_order(orders: Sequence[list[Any]]) -> list[Any]:
    """The one order of levels that contains all the given ones."""
    longest = max(orders, key=len, default=[])
    for order in orders:
        remaining = iter(longest)
        if not all(level in remaining for level in order):
            raise ValueError(f"its parts order the levels differently: {order} and {longest}")
    return longest


def stacked(first: Frame, second: Frame, owner: str = "the first table") -> Frame:
    """The rows of both, in the columns of the first."""
    labels = first.header.labels
    wanted = [position for position, label in enumerate(labels) if label not in first.saved_index]
    positions = dict(zip(wanted, first.header.locate(second.header, wanted, owner), strict=True))

    def column(position: int) -> Cells:
        if position not in positions:
            return concatenate([first.cells(position), Numbers(np.full(len(second), np.nan))])
        return concatenate([first.cells(position), second.cells(positions[position])])

    index = first.index.to_flat_index().append(second.index.to_flat_index())
    return replace(first, index=index, column=column)
