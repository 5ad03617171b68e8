"""Where the header and the data lie in a sheet of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...errors import InputError, require_count
from ..header import Header
from ..spelling import LOOKS_NUMERIC

type Records = Sequence[Sequence[str]]

SAMPLE_ROWS = 500
ONE_COLUMN = "\x1f"
"""A separator that text never holds."""

# In order of preference: where a semicolon fits as well as a comma, the commas are decimal marks.
_SEPARATORS = ("\t", ";", "|", ",")
_MOST_TITLE_ROWS = 30


class EmptyFile(InputError):  # noqa: N818
    """Not even a header."""


@dataclass(frozen=True)
class Layout:
    """What the user said of a file. Rows are counted from 1, as a spreadsheet shows them."""

    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    skip_rows: tuple[int, ...] = ()
    keep_all_rows: bool = False

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not re.fullmatch(r"[\t -!#-~]", self.separator):
            raise InputError(f"The separator must be one ASCII character, not {self.separator!r}.")
        if self.header_row is not None:
            require_count("header_row", self.header_row)
        for row in self.skip_rows:
            require_count("Each of skip_rows", row)


def looks_numeric(cell: str) -> bool:
    return bool(re.match(LOOKS_NUMERIC, cell.strip()))


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator))


def find_separator(lines: Sequence[str]) -> str:
    """The separator that gives the most rows one width."""
    best, best_rows = ONE_COLUMN, 0
    for separator in (*_SEPARATORS, " "):
        try:
            records = [record for record in split_lines(lines, separator) if _filled(record)]
        except csv.Error:  # Under the wrong separator, a very wide row is too long a cell.
            continue
        width = _usual(map(len, records)) if records else 0
        alike = [record for record in records if len(record) == width]
        if width < 2 or len(alike) <= best_rows:
            continue
        # Under one name, "1,5" is a number and not two cells.
        if len(records[0]) == 1 and separator in ", " and all(map(looks_numeric, alike[0])):
            continue
        if separator != " " or (not best_rows and alike == records and _numeric_columns(alike)):
            best, best_rows = separator, len(alike)
    return best


def rows_above_aligned_columns(lines: Sequence[str], separator: str) -> int | None:
    """The rows of any title, if runs of spaces part the columns; otherwise None."""
    filled = [line.strip() for line in lines if line.strip()]
    if separator not in (ONE_COLUMN, " ") or 2 * sum("  " in x for x in filled) < len(filled) + 1:
        return None
    words = [line.split() for line in filled]
    width = _usual(map(len, words))
    # With single spaces as the separator, two in a row stand around an empty cell.
    if not _numeric_columns(words) or (separator == " " and len(set(map(len, words))) > 1):
        return None
    first = next(at for at, line in enumerate(lines) if "  " in line.strip())
    # A header of names as wide as their columns has single spaces only.
    while first and len(lines[first - 1].split()) == width:
        first -= 1
    return first


def find_header_row(records: Records) -> int:
    """The number of the first row that is as full as the data, titles and notes passed over."""
    rows = [(number, record) for number, record in enumerate(records, 1) if _filled(record)]
    if not rows:
        return 1
    body = [record for _, record in rows[len(rows) // 2 :]]
    filled, reach = _usual(map(_filled, body)), _usual(map(_reach, body))
    full = [(n, row) for n, row in rows if len(row) >= reach and _filled(row) > filled / 2]
    numeric = _numeric_columns(body)
    for (number, _), (next_number, below) in pairwise(full):
        cells = [below[column] for column in numeric if column < len(below)]
        set_apart = next_number > number + 1 and not _filled(records[number])
        if not (set_apart and cells and all(c.strip() and not looks_numeric(c) for c in cells)):
            return number
    return (full or rows)[-1 if full else 0][0]


def row_naming(records: Records, columns: Sequence[str]) -> int | None:
    """The number of the only row that holds one of these names, if it stands near the top."""
    naming = [
        number
        for number, record in enumerate(records, 1)
        if any(name in Header(record, "") for name in columns[:3])
    ]
    return naming[0] if len(naming) == 1 and naming[0] <= _MOST_TITLE_ROWS else None


def header_of(records: Records, row: int, source: str) -> Header:
    if not any(map(_filled, records)):
        raise EmptyFile(f"{source} is empty: it has no header and no rows.")
    if row > len(records):
        raise InputError(f"{source} has no row {row} to take the column names from.")
    hint = (
        f" The names were read from row {row}; if that went wrong, pass --header-row or "
        "--separator."
    )
    return Header(records[row - 1], source, hint)


def _filled(record: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in record)


def _reach(record: Sequence[str]) -> int:
    return max(column for column, cell in enumerate(record, 1) if cell.strip())


def _usual(values: Iterable[int]) -> int:
    """The commonest value, and of equally common ones the largest."""
    return max(Counter(values).items(), key=lambda item: (item[1], item[0]))[0]


def _numeric_columns(records: Records) -> list[int]:
    last = records[-20:]
    counts = Counter(at for record in last for at, cell in enumerate(record) if looks_numeric(cell))
    return [column for column, count in counts.items() if count >= len(last) / 2]
