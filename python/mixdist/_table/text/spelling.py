"""Which texts stand for a gap, and which are spellings of one level."""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

# How a column's levels are compared: as they are and with no gap markers; as they are; trimmed and
# in one Unicode form; and also without case.
type Spelling = Literal["verbatim", "exact", "cased", "folded"]

_SPREADSHEET_ERRORS = "#n/a #na #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #error!"
# These are folded.
GAPS = frozenset(["?", "n/a", "nan", "null", "<na>", *_SPREADSHEET_ERRORS.split()])
GAPS_AMONG_MEASUREMENTS = GAPS | {"", "na", "n.a", "none", "nat", ".", "..", "-", "--", "–", "—"}


def normal_form(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _without_case(text: str) -> str:
    return text.lower() if text.isascii() else normal_form(normal_form(text).casefold())


def keys_of(levels: Sequence[Any], spelling: Spelling = "folded") -> Sequence[Hashable]:
    """Equal for the spellings of one level. A number or a flag is spelt as its text."""
    if spelling in ("verbatim", "exact") or not levels:
        return levels
    change = _without_case if spelling == "folded" else normal_form
    try:
        return _text_keys(levels, change)
    except TypeError:
        spelt = [_spelt(level) for level in levels]
        keys = _text_keys([text or "" for text in spelt], change)
        return [
            key if text else level for level, text, key in zip(levels, spelt, keys, strict=True)
        ]


def _text_keys(texts: Sequence[str], change: Callable[[str], str]) -> list[str]:
    joined = change("\n".join(texts))
    parts = joined.split("\n")
    keys = list(map(str.strip, parts if len(parts) == len(texts) else map(change, texts)))
    if "." not in joined:
        return keys
    return [key[:-1] if key[-1:] == "." and key[-2:-1].isalpha() else key for key in keys]


def _spelt(level: Any) -> str | None:
    if isinstance(level, float) and level.is_integer():
        level = int(level)
    is_short = isinstance(level, (str, float)) or (isinstance(level, int) and abs(level) < 2**256)
    return str(level) if is_short else None


def untidiness(level: Any) -> tuple[bool, bool, bool, str]:
    """Orders spellings that are equally common, whatever the order of the rows."""
    text = str(level)
    stray = text != normal_form(text).strip().rstrip(".")
    return stray, isinstance(level, str), text.isupper(), text
