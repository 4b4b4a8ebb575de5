"""A column as the recognisers see it, what they say of it, and the fitted column that follows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from .._table.cells import Cells, Factorized, Times
from .._table.text.measurements import Notation, notation_for
from .._table.text.spelling import Spelling
from .._typing import Floats
from .columns import (
    AsymmetricColumn,
    Column,
    LevelColumn,
    NominalColumn,
    NumberColumn,
    OptionColumn,
    OrdinalColumn,
    TimeColumn,
)
from .overrides import Override

# Up to this many distinct integers may be codes.
MOST_CODES = 10
_LEVEL_COLUMNS = {kind.kind: kind for kind in (NominalColumn, OrdinalColumn, AsymmetricColumn)}


class Verdict(NamedTuple):
    kind: str
    # It never quotes a cell, as it is saved.
    reason: str
    # A sentence for the warning, with {} for the columns that it is true of.
    doubt: str = ""


class Tally(NamedTuple):
    """A column's few integers, ascending, and the rows that hold each."""

    values: list[int]
    rows: list[float]


class Options(NamedTuple):
    """What the lists in a column hold, commonest first, and what stands between them."""

    names: list[str]
    separator: str


class Source(Protocol):
    """A column that is not in memory. Questions about it may cost a pass over the table."""

    def counts(self) -> Floats:
        """How many rows each cell of its summary stands for."""

    def is_sampled(self) -> bool:
        """Whether its summary lacks some distinct values."""

    def has_distinct(self, least: float) -> bool: ...

    def ascends(self) -> bool: ...


@dataclass
class Candidate:
    """A recogniser that passes a column on may first turn its cells into a plainer form."""

    label: Hashable
    position: int
    cells: Cells
    declared: Override
    # The `integers` argument, and whether identifiers, integers and text are taken as they are.
    integers: str
    literal: bool
    # Whether it must not be left out, and whether its place or its container makes it an index.
    needed: bool
    is_saved_index: bool
    # Whether only saved indexes stand before it.
    is_first: bool
    # Whether every column of the table has at least so many gaps.
    gaps_everywhere: Callable[[float], bool]
    # Where the cells only summarise a column: how many rows each stands for, and that column.
    counts: Floats | None = None
    source: Source | None = None

    # What the recognisers have found.
    notation: Notation | None = None
    # Its text has a unit, or bounds such as 3+, which only amounts have.
    is_amount: bool = False
    # The class of its fitted column, if not the plain one of its kind.
    form: type[LevelColumn] | None = None
    options: Options | None = None
    tally: Tally | None = None
    coded: Factorized | None = None
    doubt: str = ""
    # A sentence about its odd cells, like a doubt, and the top rows whose cells were lost.
    loss: str = ""
    odd_start: Sequence[int] = ()
    verdict: Verdict = Verdict("ignore", "declared")  # noqa: RUF009

    def split(self) -> list[Candidate]:
        """One for each option, if it has any."""
        if self.options is None:
            return [self]
        names, separator = self.options
        return [replace(self, options=Options([name], separator)) for name in names]

    @property
    def rows(self) -> float:
        return len(self.cells) if self.counts is None else float(self.counts.sum())

    @property
    def gaps(self) -> float:
        return count_gaps(self.cells, self.counts)

    @property
    def filled(self) -> float:
        return self.rows - self.gaps


def count_gaps(cells: Cells, counts: Floats | None) -> float:
    return float(np.count_nonzero(cells.gaps()) if counts is None else counts[cells.gaps()].sum())


def fit_column(candidate: Candidate, out: Floats) -> Column:
    """Also encodes the cells into `out`."""
    (kind, reason, _), cells = candidate.verdict, candidate.cells
    if candidate.notation is not None and candidate.notation.from_text:
        reason += f", as text like {candidate.notation.pattern()}"
    about = candidate.label, candidate.position, reason
    if candidate.options is not None:
        [option], separator = candidate.options
        flag = OptionColumn(*about, spelling="folded", option=option, separator=separator)
        flag.fit(cells.factorized(), candidate.counts, out)
        return flag
    if kind != "numeric":
        coded, order = candidate.coded or cells.factorized(), candidate.declared.order
        spelling: Spelling = (
            "verbatim" if candidate.literal else "exact" if coded.categorical else "folded"
        )
        levels = (candidate.form or _LEVEL_COLUMNS[kind])(
            *about, notation=candidate.notation, levels=order or [], spelling=spelling
        )
        levels.fit(coded, candidate.counts, out)
        return levels
    assert not isinstance(cells, Factorized)
    notation = candidate.notation or notation_for(cells.axis)
    column = (
        TimeColumn(*about, notation=notation, time_axis=cells.axis, zone=cells.zone)
        if isinstance(cells, Times)
        else NumberColumn(*about, notation=notation)
    )
    column.fit(cells, candidate.declared.span, out)
    return column
