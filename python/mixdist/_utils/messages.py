"""Warning at the caller's line, and values cut to fit a message."""

import os
import reprlib
import warnings
from collections.abc import Iterable

from ..exceptions import TableWarning

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_BRIEF = reprlib.Repr(maxstring=80, maxother=80)


def warn(message: str, category: type[Warning] = TableWarning) -> None:
    """Warn at the line that called into the package."""
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE,))


def brief(value: object) -> str:
    """`repr`, cut to fit a message."""
    return _BRIEF.repr(value)


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, for a message."""
    items = list(values)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(brief, items[:most])) + rest
