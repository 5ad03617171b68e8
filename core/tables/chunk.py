"""Rows in memory, whose errors name the column and the row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing
from ..types import Array
from .cells import Cells, broken_rule
from .header import Header
from .kinds import Kind
from .levels import Levels
from .spelling import Spelling
from .times import time_labels

_NOTHING_TO_UNDO = (Spelling(), Spelling(label_case="keep"))


class Chunk:
    """Some rows of a table. `row_numbers` are a file's, as a spreadsheet would count them."""

    def __init__(
        self,
        frame: pd.DataFrame,
        header: Header | None = None,
        spelling: Spelling | None = None,
        row_numbers: Array | None = None,
    ) -> None:
        self.frame = frame
        self.header = header or Header(frame.columns, "the table")
        self.spelling = spelling or Spelling()
        self.row_numbers = row_numbers
        self._cells: dict[str, Cells] = {}
        self._read_as_labels: set[str] = set()

    @classmethod
    def of_checked(cls, frame: pd.DataFrame) -> "Chunk":
        """Rows whose labels have been accepted once already."""
        return cls(frame, spelling=Spelling(label_case="keep"))

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, name: str) -> bool:
        return name in self.header

    @property
    def index(self) -> pd.Index:
        return self.frame.index

    def kind(self, name: str) -> Kind:
        """What a column looks like. Raises if it nearly holds numbers."""
        return self._column(name).kind

    def is_numeric(self, name: str) -> bool:
        """For a column that may be a category: whether it is not. A close call is announced."""
        return self._column(name).is_numeric

    def gives_numbers(self, name: str) -> bool:
        """For a column that has to be numbers: whether it can be read as such."""
        return self.kind(name) in ("numbers", "codes", "dates")

    def missing(self, name: str) -> Array:
        return self._column(name).missing

    def numbers(self, name: str) -> Array:
        """Finite floats, NaN where missing. Never write to the result."""
        return self._column(name).numbers

    def matrix(self, names: Sequence[str]) -> Array:
        """`numbers` side by side, in a new column-major array."""
        matrix = np.empty((len(self), len(names)), order="F")
        for position, name in enumerate(names):
            matrix[:, position] = self.numbers(name)
        return matrix

    def counts(self, name: str) -> Array:
        """`numbers` that must be whole and not negative."""
        values = self.numbers(name)
        self.refuse((values < 0) | (values % 1 > 0), name, "a count is a whole number, 0 or more")
        return values

    def times(self, name: str) -> Array:
        """`numbers`, or for dates the days since 1970. `time_labels` turns either into labels."""
        return self._column(name).times

    def holds_dates(self, name: str) -> bool:
        """Whether `times` reads this column as dates."""
        return self._column(name).holds_dates

    def labels(self, name: str) -> tuple[Levels, Array]:
        """The levels found here, and each row's position among them: -1 where missing."""
        self._read_as_labels.add(name)
        return self._column(name).labels

    def groups(self, name: str) -> tuple[Levels, Array]:
        """`labels` under the far higher limit for groups, which merging and saving keep."""
        self._read_as_labels.add(name)
        return self._column(name).groups

    def codes(self, levels: Levels, unknown_as_missing: bool = False) -> Array:
        """Each row's position among known levels: -1 where missing."""
        found, own_codes = (self.groups if levels.are_groups else self.labels)(levels.column)
        codes: Array = np.append(levels.positions(found), -1)[own_codes]
        if not unknown_as_missing:
            rule = f"the known labels are {listing(levels.labels)}"
            self.refuse((codes < 0) & (own_codes >= 0), levels.column, rule)
        return codes

    def refuse(self, wrong: Array, name: str, rule: str) -> None:
        """Raise at the first row marked wrong: "Column x has 3 in row 7, but <rule>."."""
        if wrong.any():
            position = int(wrong.argmax())
            value = self.frame.iloc[position, self.header.position(name)]
            raise broken_rule(name, value, self.place(position), rule)

    def incomplete(self, names: Iterable[str]) -> Array:
        lacking = np.zeros(len(self), dtype=bool)
        for name in names:
            if not self._column(name).all_finite:
                lacking |= self.missing(name)
        return lacking

    def complete(self, names: Iterable[str]) -> "Chunk":
        lacking = self.incomplete(names)
        return self.take(~lacking) if lacking.any() else self

    def require_complete(self, names: Iterable[str]) -> None:
        for name in names:
            if self.missing(name).any():
                place = self.place(int(self.missing(name).argmax()))
                raise InputError(f"Column {name!r} has no value in {place}. Fill it or drop it.")

    def take(self, rows: Any) -> "Chunk":
        """The rows picked by a mask, a slice or positions."""
        if isinstance(rows, slice) and rows == slice(None):
            return self
        numbers = None if self.row_numbers is None else self.row_numbers[rows]
        taken = Chunk(self.frame.iloc[rows], self.header, self.spelling, numbers)
        taken._read_as_labels = self._read_as_labels
        return taken

    def to_frame(self, names: Sequence[str], times: Sequence[str] = ()) -> pd.DataFrame:
        """These columns with their spelling undone, under the names asked for.

        A column that has been read as labels keeps them. Dates in the columns `times`, or in a
        stated format, become ISO text, which any later reader takes alike.
        """
        dated = [name for name in times if self.holds_dates(name)]
        if self.spelling.date_format:
            others = set(names) - self._read_as_labels
            dated += [name for name in others if self._column(name).look_like_dates]
        if self.spelling in _NOTHING_TO_UNDO and not dated:
            positions = {name: self.header.position(name) for name in names}
            frame = self.frame.take(list(positions.values()), axis=1)
            frame.columns, frame.index = pd.Index(list(positions)), pd.RangeIndex(len(self))
            return frame
        columns = {
            name: self._iso_dates(name)
            if name in dated
            else self._column(name).plain(name in self._read_as_labels)
            for name in names
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)))

    def place(self, position: int) -> str:
        if self.row_numbers is None:
            return f"the row with index {self.index[[position]].tolist()[0]!r}"
        return f"row {self.row_numbers[position]:,} of {self.header.source}"

    def _iso_dates(self, name: str) -> Any:
        codes, days = pd.factorize(self.times(name))
        return pd.array(time_labels(days, True), dtype="str").take(codes, allow_fill=True)

    def _column(self, name: str) -> Cells:
        if name not in self._cells:
            position = self.header.position(name)
            label = self.frame.columns[position]
            unique = self.frame.columns.is_unique
            values = self.frame[label] if unique else self.frame.iloc[:, position]
            # A bound method here would make a cycle, and keep big chunks alive until collected.
            place = Chunk(self.frame, self.header, self.spelling, self.row_numbers).place
            self._cells[name] = Cells(name, values, self.spelling, place)
        return self._cells[name]
