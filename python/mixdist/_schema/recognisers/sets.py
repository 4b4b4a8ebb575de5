"""Columns whose cells list options, as the answers to a multiple-choice question do."""

from collections import Counter, defaultdict
from typing import Any

from ..._table.cells import Factorized
from ..._table.text.lists import SEPARATORS, is_bracketed, options_of
from ..verdicts import Candidate, Options, Verdict

_MOST_OPTIONS = 64
# Rarer options, such as free text after "Other", get no flag.
_LEAST_SHARE = 0.002
_SAMPLE = 256


def listed_options(column: Candidate) -> Verdict | None:
    cells, is_declared = column.cells, column.declared.kind == "set"
    if not is_declared and (not isinstance(cells, Factorized) or column.literal):
        return None
    levels = (cells if isinstance(cells, Factorized) else cells.factorized()).levels
    sample = [str(levels[code]) for code in range(0, len(levels), len(levels) // _SAMPLE + 1)]
    text = "".join(sample)
    marks = [mark + " " * (f"{mark} " in text) for mark in SEPARATORS if mark in text]
    if sample and all(map(is_bracketed, sample)):
        marks = [""]
    if not is_declared:
        marks = [mark for mark in marks if _are_options(sample, mark)]
        if not marks:
            return None
    cells, separator = cells.factorized(), [*marks, ";"][0]
    rows = cells.rows_by_level(column.counts).tolist()
    lists = [options_of(str(level), separator) for level in cells.levels]
    names, coverage = _commonest(lists, rows)
    if is_declared and not names:
        raise ValueError("it is declared a set, but has no options")
    # Free text lists things now and then, and its words are many.
    several = sum(count for count, keys in zip(rows, lists, strict=True) if len(keys) > 1)
    is_listing = not separator or several >= 0.05 * sum(rows)
    if not is_declared and not (len(names) > 1 and coverage >= 0.8 and is_listing):
        return None
    column.cells, column.options = cells, Options(names, separator)
    return Verdict("set", "declared" if is_declared else "lists of options")


def _are_options(texts: list[str], separator: str) -> bool:
    """Options stand alone, or in several places. The parts of `Austin, TX` do neither."""
    lists = [options_of(text, separator) for text in texts]
    places = defaultdict(set)
    for keys in lists:
        for place, key in enumerate(keys):
            places[key].add(place if len(keys) > 1 else -1)
    if not separator:
        # Intervals such as [1, 2] are no options.
        is_quoted = "'" in texts[0] or '"' in texts[0]
        return (is_quoted or len({*map(len, lists)}) > 1) and len(places) <= 8 * _MOST_OPTIONS
    joined = [keys for keys in lists if len(keys) > 1]
    are_free = [len(places[key]) > 1 for keys in joined for key in keys]
    return len(joined) > 1 and len(places) <= len(texts) and sum(are_free) >= 0.75 * len(are_free)


def _commonest(lists: list[dict[Any, str]], rows: list[float]) -> tuple[list[str], float]:
    """Each in its commonest spelling, and their share of all mentions."""
    spellings: dict[Any, Counter[str]] = defaultdict(Counter)
    for options, count in zip(lists, rows, strict=True):
        for key, name in options.items():
            spellings[key][name] += round(count)
    ranked = sorted(
        (-own.total(), min(own, key=lambda n: (-own[n], n))) for own in spellings.values()
    )
    kept = [each for each in ranked[:_MOST_OPTIONS] if -each[0] > _LEAST_SHARE * sum(rows)]
    mentions = [-sum(count for count, _ in own) for own in (kept, ranked)]
    return [name for _, name in kept], mentions[0] / max(mentions[1], 1)
