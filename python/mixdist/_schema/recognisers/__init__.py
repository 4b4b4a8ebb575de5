"""Decides each column's kind. Each recogniser, in order, accepts a column or passes it on."""

import math
from collections.abc import Callable

from ..._table.cells import Factorized, Numbers, Times
from ..verdicts import Candidate, Verdict
from .answers import ordered_text, tick_box
from .identifiers import integer_identifier, long_text, named_codes, saved_index, text_identifier
from .integers import few_integers, share_scales
from .sets import listed_options
from .text import as_declared, long_decimals, text_measurements

__all__ = ["RECOGNISERS", "recognise", "share_scales"]


def declared(column: Candidate) -> Verdict | None:
    if column.declared.kind is None:
        return None
    if column.declared.kind == "set":
        return listed_options(column)
    as_declared(column)
    if column.declared.kind == "ordinal" and not column.declared.order:
        ordered_text(column)
    return Verdict(column.declared.kind, "declared")


def categories(column: Candidate) -> Verdict | None:
    cells = column.cells
    if not isinstance(cells, Factorized) or not cells.categorical:
        return None
    if cells.ordered and not cells.gaps().all():
        return Verdict("ordinal", "ordered categories")
    return Verdict("nominal", "categories")


def empty(column: Candidate) -> Verdict | None:
    cells = column.cells
    # The first cell nearly always settles it.
    has_first = (
        isinstance(cells, Numbers) and cells.masked is None and not math.isnan(cells.values[0])
    )
    is_empty = (
        not cells.levels if isinstance(cells, Factorized) else not has_first and cells.gaps().all()
    )
    return Verdict("nominal", "empty") if is_empty else None


def times(column: Candidate) -> Verdict | None:
    if not isinstance(column.cells, Times):
        return None
    return Verdict("numeric", column.cells.axis)


def numbers(column: Candidate) -> Verdict | None:
    return (
        Verdict("numeric", "numbers", column.doubt) if isinstance(column.cells, Numbers) else None
    )


def levels(column: Candidate) -> Verdict:
    first = column.cells.factorized().levels[0]
    return Verdict("nominal", "flags" if isinstance(first, bool) else "labels", column.doubt)


RECOGNISERS: tuple[Callable[[Candidate], Verdict | None], ...] = (
    declared,
    saved_index,
    categories,
    empty,
    long_decimals,
    text_measurements,
    times,
    integer_identifier,
    named_codes,
    few_integers,
    numbers,
    ordered_text,
    tick_box,
    listed_options,
    long_text,
    text_identifier,
    levels,
)


def recognise(column: Candidate) -> None:
    for recogniser in RECOGNISERS:
        verdict = recogniser(column)
        if verdict is not None:
            column.verdict = verdict
            return
