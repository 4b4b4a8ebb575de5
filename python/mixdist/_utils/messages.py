"""Warning at the caller's line, and values cut to fit a message."""

from __future__ import annotations

import inspect
import os
import reprlib
import warnings
from collections.abc import Iterable

from ..exceptions import TableWarning

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def warn(message: str, category: type[Warning] = TableWarning) -> None:
    """Warn at the line that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def brief(value: object) -> str:
    """`repr`, cut to fit a message."""
    return _BRIEF.repr(value)


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, for a message."""
    items = list(values)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(brief, items[:most])) + rest
