"""Rows that people put among their data and that are not data: units, summaries, another header."""

import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ...types import Array
from ..amounts import parse_amounts
from ..chunk import Chunk
from .layout import looks_numeric

_TOTAL = re.compile(r"(?i)((grand|sub|overall)[ -]?)?(totals?|sum|summe|gesamt)( \(.*\))? ?:?")
_AVERAGE = re.compile(r"(?i)(overall |grand )?(average|avg|mean|median|mittelwert)s?\.? ?:?")
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "totals?|sum": np.sum,
    "averages?|avg|means?|mittelwert|all|overall": np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    r"sd|s\.d|std|stdev|stddev|deviation": lambda values: np.std(values, ddof=1),
    r"se|sem|s\.e|error": lambda values: np.std(values, ddof=1) / len(values) ** 0.5,
    "var|variance": lambda values: np.var(values, ddof=1),
    "range": np.ptp,
    "count|n": len,
}
_MOST_SUMMARY_ROWS, _FEWEST_ROWS_TO_GO_BY_NAME = 8, 8
_PERHAPS_TOTAL = re.compile(r"(?i)(all|overall|combined|both)\b.*|")
"""An empty cell, or a word that real labels use too."""
_BRACKETED = re.compile(r"[(\[].*[)\]]")


def refuse_units_row(chunk: Chunk) -> None:
    """A first row with words in every column that is numeric below it."""
    top = chunk.frame.iloc[:21].fillna("").to_numpy()
    if len(top) < 3:
        return
    numeric = [at for at, cells in enumerate(top[1:].T) if _all_numeric(cells)]
    above = [top[0, at].strip() for at in numeric]
    words = [cell for cell in above if cell and cell not in chunk.spelling.missing]
    # One word beside ordinary cells is a stray value, which is reported if its column is read.
    telling = len(words) > 1 or (words and _BRACKETED.fullmatch(words[0]))
    if telling and not any(map(looks_numeric, words)):
        _refuse(chunk, 0, f"a row of units or a second header ({words[0]!r} above numbers)")


def refuse_repeated_header(chunk: Chunk) -> None:
    names = chunk.header.names
    column = next((at for at, name in enumerate(names) if name), None)
    if column is None or looks_numeric(names[column]):
        return
    for position in np.flatnonzero(chunk.frame.iloc[:, column] == names[column])[:3]:
        cells = tuple(cell.strip() for cell in chunk.frame.iloc[position].fillna(""))
        if len(names) > 1 and cells == names:
            _refuse(chunk, position, "the header again")


def refuse_totals_row(chunk: Chunk, is_whole_file: bool) -> None:
    """A closing row that is called a total or, in a small file, adds up the rows above it."""
    _refuse_summary_rows(chunk)
    bottom = chunk.frame.iloc[-3:].fillna("").to_numpy()
    for (row, column), cell in np.ndenumerate(bottom):
        if _TOTAL.fullmatch(cell.strip()) and (chunk.frame.iloc[:, column] == cell).sum() == 1:
            _refuse(chunk, len(chunk) - len(bottom) + row, f"a totals row ({cell.strip()!r})")
    if is_whole_file and len(chunk) > 2 and _last_row_adds_up(chunk, bottom[-1]):
        _refuse(chunk, len(chunk) - 1, "a totals row (its numbers are the sums of those above)")


def _refuse_summary_rows(chunk: Chunk) -> None:
    """Closing rows named after a statistic. "Max" and "Average" can be real labels too."""
    named = list(takewhile(bool, map(partial(_statistic_named, chunk), _last_rows(chunk))))
    for count in range(len(named), 0, -1):
        first, (word, statistic) = len(chunk) - count, named[count - 1]
        cells = chunk.frame.iloc[first].fillna("").tolist()
        agree = [
            _rounds_to(cell, values[first], statistic(above))
            for column, cell in enumerate(cells)
            if looks_numeric(cell)
            for values in [_numbers(chunk, column)]
            if len(above := values[:first][~np.isnan(values[:first])]) > 1
        ]
        by_name = _AVERAGE.fullmatch(word) and (any(agree) or first >= _FEWEST_ROWS_TO_GO_BY_NAME)
        if by_name or (agree and all(agree)):
            what = "a totals row" if statistic is np.sum else "a summary of the rows above"
            _refuse(chunk, first, f"{what} ({word!r})", count)


def _last_rows(chunk: Chunk) -> range:
    return range(len(chunk) - 1, max(len(chunk) - 1 - _MOST_SUMMARY_ROWS, 1), -1)


def _statistic_named(chunk: Chunk, row: int) -> Any:
    """The cell that names one, if no other row has that label, and the function."""
    for column, cell in enumerate(chunk.frame.iloc[row].fillna("").tolist()):
        for words, statistic in _STATISTICS.items() if not looks_numeric(cell) else ():
            named = re.search(rf"(?i)\b({words})\b", cell)
            if named and (chunk.frame.iloc[:, column] == cell).sum() == 1:
                return cell.strip(), statistic
    return None


def _rounds_to(cell: str, shown: float, exact: float) -> bool:
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    last_place = 10.0 ** -(len(decimals[1]) if decimals else 0) / (100 if "%" in cell else 1)
    return bool(np.isclose(shown, exact, 1e-9, last_place / 2))


def _numbers(chunk: Chunk, column: int) -> Array:
    text = pc.utf8_trim_whitespace(pa.array(chunk.frame.iloc[:, column].fillna("").array))
    return parse_amounts(text, chunk.spelling)[0]


def _last_row_adds_up(chunk: Chunk, last: Array) -> bool:
    terms = []
    for column in (at for at, cell in enumerate(last) if looks_numeric(cell)):
        values = _numbers(chunk, column)
        if not np.isfinite(values[-1]) or not np.isclose(
            np.nansum(values[:-1]), values[-1], 1e-6, 0
        ):
            return False
        terms.append(int((np.abs(values[:-1]) > 0).sum()) if values[-1] else 0)
    # Small counts add up by chance, so ask for more terms the less else there is to go by.
    hinted = any(_PERHAPS_TOTAL.fullmatch(cell.strip()) for cell in last)
    return sum(count for count in terms if count > 1) >= (3 if hinted else 8)


def _all_numeric(cells: Array) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return bool(filled) and all(map(looks_numeric, filled))


def _refuse(chunk: Chunk, position: int, looks_like: str, count: int = 1) -> None:
    assert chunk.row_numbers is not None
    rows = ",".join(map(str, chunk.row_numbers[position : position + count]))
    raise InputError(
        f"In {chunk.header.source}, row {chunk.row_numbers[position]:,} looks like {looks_like}. "
        f"Delete it or pass --skip-rows {rows}; if it is data, pass "
        "--keep-all-rows."
    )
