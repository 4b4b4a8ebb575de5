"""Several options in one cell, as in `email;sms` or `['email', 'sms']`."""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .spelling import GAPS, keys_of

SEPARATORS = (";", "|", ",")
_BRACKETED = re.compile(r"\s*[\[{](.*)[\]}]\s*", re.DOTALL)
_ITEM = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^,]+))""")


def is_list(cell: Any) -> bool:
    """Whether it is a real one, and not text."""
    return isinstance(cell, (list, set)) or (isinstance(cell, np.ndarray) and cell.ndim == 1)


def as_text(items: Sequence[Any]) -> str:
    return json.dumps([str(item) for item in items if item is not None], ensure_ascii=False)


def is_bracketed(text: str) -> bool:
    return _BRACKETED.fullmatch(text) is not None


@functools.lru_cache(maxsize=1 << 16)
def options_of(text: str, separator: str) -> dict[Any, str]:
    """By their folded form, in their order. Brackets need no `separator`."""
    if inner := _BRACKETED.fullmatch(text):
        items = [re.sub(r"\\(.)", r"\1", "".join(groups)) for groups in _ITEM.findall(inner[1])]
    else:
        items = text.split(separator.strip() or ",")
    items = [item.strip() for item in items if item.strip()]
    return {key: item for key, item in zip(keys_of(items), items, strict=True) if key not in GAPS}
