"""Tells amounts from codes among columns with few distinct integers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from ..._table.cells import Numbers
from ..verdicts import MOST_CODES, Candidate, Tally, Verdict
from .labels import meanings

# From here on, floats that are whole and have gaps are integers that pandas could not hold.
_LEAST_ROWS_OF_A_FILE = 20
# From here on, a look at some of the rows pays.
_LONG = 4096
_SCALE_POINTS, _SCALE_COLUMNS = 4, 3
# Standard normal quantiles at 99% and 95%.
_SURE, _LIKELY = 2.33, 1.64
_REMEDY = 'integers="numeric" reads them as amounts, and integers="nominal" confirms the codes'
_CODES = Verdict("nominal", "integer codes", f"Read the integers of {{}} as codes; {_REMEDY}.")
_FEW_FLOATS = Verdict(
    "numeric",
    "numbers",
    "Read {} as numeric, but without the gaps its whole numbers would be codes, which are nominal.",
)


def few_integers(column: Candidate) -> Verdict | None:
    cells = column.cells
    if not isinstance(cells, Numbers) or column.literal or column.integers == "numeric":
        return None
    if not cells.start_whole() or cells.start_distinct > MOST_CODES:
        return None
    # One more value may stand under the gaps.
    if len(cells) > _LONG and len(pd.unique(cells.values[:: len(cells) // 1024])) > MOST_CODES + 1:
        return None
    if not (cells.whole or (column.gaps and cells.are_whole())):
        return None
    coded = cells.factorized()
    if len(coded.levels) > MOST_CODES:
        return None
    coded = replace(coded, levels=[*map(int, coded.levels)])
    pairs = sorted(zip(coded.levels, coded.rows_by_level(column.counts).tolist(), strict=True))
    column.tally = tally = Tally([value for value, _ in pairs], [rows for _, rows in pairs])
    verdict = _verdict(tally, column)
    if not cells.whole and column.rows < _LEAST_ROWS_OF_A_FILE and column.integers == "auto":
        in_doubt = verdict is _CODES and max(tally.rows) > 1
        return _FEW_FLOATS if in_doubt else None
    column.coded = coded
    return verdict


def _verdict(tally: Tally, column: Candidate) -> Verdict:
    values, rows = tally
    if column.integers == "nominal":
        return Verdict("nominal", 'integer codes, by integers="nominal"')
    if len(values) <= 2 and (values[-1] - values[0] < MOST_CODES or sum(rows) >= 4):
        return Verdict("nominal", "two integers")
    if values[0] not in (0, 1) or values[-1] - values[0] >= len(values):
        return Verdict("numeric", "integers that are no run from 0 or 1")
    if column.is_amount or "amount" in meanings(column.label):
        return Verdict("numeric", "integers with the unit or label of an amount")
    if len(values) == 3:
        falls = values[0] == 0 and rows[0] > rows[1] > rows[2] and _unevenness(rows) > _SURE
        return Verdict("numeric", "counts that fall from 0") if falls else _CODES
    # Many counts have a peak of their own at 0.
    if _have_one_peak(rows) or (values[0] == 0 and len(rows) > 4 and _have_one_peak(rows[1:])):
        return Verdict("numeric", "counts with one peak or a steady fall")
    return _CODES


def _have_one_peak(rows: list[float]) -> bool:
    peak = rows.index(max(rows))
    slopes = rows[peak::-1], rows[peak:]
    if _unevenness(rows) <= _SURE or any(map(_rises_again, slopes)):
        return False
    # One common code beside equally rare ones has a peak too, but no slope.
    strictly = all(a > b for slope in slopes for a, b in pairwise(slope[1:]))
    return strictly or _unevenness(rows[:peak] + rows[peak + 1 :]) > _LIKELY


def _rises_again(slope: list[float]) -> bool:
    lowest = slope[0]
    for rows in slope:
        # Twice the sampling error, and in a large table a small share of the peak.
        if rows - lowest > max(2 * math.sqrt(rows + lowest), 0.03 * slope[0]):
            return True
        lowest = min(lowest, rows)
    return False


def _unevenness(rows: list[float]) -> float:
    """Pearson's chi-squared against equal shares, as a normal deviate (Wilson and Hilferty)."""
    mean, freedom = sum(rows) / len(rows), len(rows) - 1
    chi_squared = sum((count - mean) ** 2 for count in rows) / mean
    variance = 2 / (9 * freedom)
    return (math.pow(chi_squared / freedom, 1 / 3) - (1 - variance)) / math.sqrt(variance)


def share_scales(columns: Sequence[Candidate]) -> None:
    """Columns that were taken for codes are numeric if several stand on one scale."""
    tallied = [(column, column.tally) for column in columns if column.tally]
    if len(tallied) < _SCALE_COLUMNS:
        return
    scales = {
        (values[0], values[-1])
        for _, (values, _) in tallied
        if _SCALE_POINTS <= len(values) == values[-1] - values[0] + 1
    }
    for low, high in sorted(scales):
        sharing = [column for column, tally in tallied if _is_on_scale(tally, low, high)]
        for column in sharing if len(sharing) >= _SCALE_COLUMNS else ():
            if column.verdict in (_CODES, _FEW_FLOATS):
                column.verdict = Verdict("numeric", "a scale that several columns share")


def _is_on_scale(tally: Tally, low: int, high: int) -> bool:
    values, rows = tally
    unused = high - low + 1 - len(values)
    # Where some answers are rare, one may be absent by chance.
    complete = unused == 0 or (unused == 1 and len(values) >= _SCALE_POINTS and min(rows) <= 5)
    return low <= values[0] and values[-1] <= high and complete
