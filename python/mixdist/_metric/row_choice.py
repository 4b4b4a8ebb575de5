"""The rows of an index that a filter or some labels name."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._typing import Mask
from .._utils.messages import brief, listing


def position_of(labels: pd.Index[Any], label: Hashable) -> int:
    if not isinstance(label, Hashable) or label not in labels:
        raise KeyError(f"no indexed row has the label {brief(label)}")
    found = labels.get_loc(label)
    positions = [found] if isinstance(found, (int, np.integer)) else np.arange(len(labels))[found]
    if len(positions) != 1:
        raise ValueError(f"{len(positions)} indexed rows have the label {brief(label)}")
    return int(positions[0])


def marked_by_labels(labels: pd.Index[Any], given: Any) -> Mask:
    """Every row with one of the `given` labels, or with the one label."""
    if isinstance(given, (pd.DataFrame, dict)):
        raise ValueError("remove takes index labels, not rows; pass the table's .index")
    is_one = not pd.api.types.is_list_like(given) or (
        isinstance(given, tuple) and labels.nlevels > 1
    )
    values = [given] if is_one else given if hasattr(given, "dtype") else list(given)
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"remove takes a flat sequence of index labels, got {brief(given)}")
    wanted = pd.Index(values, tupleize_cols=False).to_flat_index()
    if wanted.inferred_type == "boolean" and labels.inferred_type != "boolean":
        raise ValueError("remove takes index labels, not a mask; pass table.index[mask]")
    flat = labels.to_flat_index()
    marked: Mask = flat.isin(wanted)
    if len(absent := wanted[~wanted.isin(flat[marked])]):
        raise KeyError(f"no indexed row has the label {listing(absent, 3)}")
    return marked


def marked_by_filter(labels: pd.Index[Any], where: Any) -> Mask | None:
    """A missing value counts as False, as in pandas."""
    if where is None:
        return None
    if isinstance(where, pd.Series) and not where.index.equals(labels):
        if not where.index.is_unique:
            twice = where.index[where.index.duplicated()].tolist()[0]
            raise ValueError(
                f"where has the label {brief(twice)} twice, and is not in the index's order"
            )
        positions = where.index.get_indexer(labels)
        if (positions < 0).any():
            raise ValueError(
                f"where is a Series, but lacks the label {listing(labels[positions < 0], 1)} of an "
                "indexed row; to go by position, pass where.to_numpy()"
            )
        where = where.take(positions)
    marks = np.asarray(where)
    if marks.shape != (len(labels),):
        raise ValueError(
            f"where must have a value for each of {len(labels):,} indexed rows, got the shape "
            f"{marks.shape}"
        )
    if marks.dtype != bool:
        if len(marks) and pd.api.types.infer_dtype(marks) not in ("boolean", "empty"):
            raise ValueError(f"where must hold True and False, got {brief(marks[:3].tolist())}")
        marks = np.where(pd.isna(marks), False, marks)
    return np.ascontiguousarray(marks, dtype=bool)
