"""What every task needs."""

import copy
from typing import Any

from .._table.frames import library_of
from .._utils.messages import brief


def is_dask(value: Any) -> bool:
    """Whether it is a Dask DataFrame or Series."""
    return library_of(value) == "dask" and hasattr(value, "divisions")


def require_dask(name: str, frame: Any) -> None:
    if not is_dask(frame) or frame.ndim != 2:
        raise TypeError(f"{name} must be a Dask DataFrame, got {brief(type(frame))}")


def for_workers(model: Any) -> Any:
    """A copy for one thread, as Dask runs a task per thread of a worker."""
    copied = copy.copy(model)
    copied.n_jobs, copied.progress = 1, False
    return copied


def empty_like(frame: Any) -> Any:
    """A pandas frame with the columns of a Dask frame, and no rows."""
    from dask.dataframe.utils import make_meta

    return make_meta(frame)
