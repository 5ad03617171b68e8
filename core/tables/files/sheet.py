"""What delimited text and workbooks share: a grid of text cells under a header."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import warn
from ...types import Array
from ..chunk import Chunk
from ..spelling import Spelling
from ..table import Table
from .layout import Layout, Records, find_header_row, header_of, row_naming
from .odd_rows import refuse_repeated_header, refuse_totals_row, refuse_units_row

type Block = tuple[list[Any], Array]
"""Arrow columns of text, and the number of each row. A missing marker is null, but not ""."""


class Sheet(Table, ABC):
    has_first_row = has_last_row = True
    """False in a piece that other pieces precede, or follow."""
    keeps_empty_rows = False

    def __init__(self, source: str, top: Records, layout: Layout, spelling: Spelling) -> None:
        self.top, self.layout, self.spelling = top, layout, spelling
        self.header_row = layout.header_row or find_header_row(top)
        self.header = header_of(top, self.header_row, source)

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The rows below the header, with at least a column for each name in it."""

    def expecting(self, columns: Sequence[str]) -> Self:
        if self.layout.header_row or any(name in self.header for name in columns):
            return self
        row = row_naming(self.top, columns)
        if row is None:
            return self
        if row > 1:
            warn(f"Took row {row} of {self.name} as the header, and the rows above it as a title.")
        moved = copy(self)
        moved.header_row, moved.header = row, header_of(self.top, row, self.name)
        vars(moved).pop("head", None)
        return moved

    def keeping_empty_rows(self) -> Self:
        kept = copy(self)
        kept.keeps_empty_rows = True
        return kept

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        rows = 0
        found = filter(len, map(self._chunk, self.blocks()))
        for chunk, following in pairwise(chain(found, [None])):
            assert chunk is not None
            if not self.layout.keep_all_rows:
                self._refuse_odd_rows(chunk, first=not rows, last=following is None)
            chunk.frame.index = pd.RangeIndex(rows, rows + len(chunk))
            rows += len(chunk)
            yield chunk
        if not rows:
            nothing = [pa.array([], pa.large_string())] * len(self.header.names)
            yield self._chunk((nothing, np.arange(0)))

    def gaps(self, columns: Sequence[Any]) -> Array:
        """The rows that are no rows."""
        blank = np.ones(len(columns[0]), dtype=bool)
        for text in columns:
            blank &= np.asarray(pc.or_(_is_empty(text), pc.utf8_is_space(text)).fill_null(False))
            if not blank.any():
                break
        return blank

    def _refuse_odd_rows(self, chunk: Chunk, first: bool, last: bool) -> None:
        first, last = first and self.has_first_row, last and self.has_last_row
        refuse_repeated_header(chunk)
        if first:
            refuse_units_row(chunk)
        if last:
            refuse_totals_row(chunk, is_whole_file=first)

    def _chunk(self, block: Block) -> Chunk:
        columns, numbers = block
        blank = self.gaps(columns)
        if len(columns) == 1 and (blank[:-1] & ~blank[1:]).any():
            warn(
                f"Passed over blank rows in {self.name}. In one column they may be missing values."
            )
        kept = ~blank & ~np.isin(numbers, self.layout.skip_rows)
        width = len(self.header.names)
        table = pa.table(list(map(_empty_as_null, columns[:width])), list(map(str, range(width))))
        if not kept.all():
            table, numbers = table.filter(kept), numbers[kept]
        return Chunk(table.to_pandas(use_threads=False), self.header, self.spelling, numbers)


def markers_as_null(text: Any, spelling: Spelling) -> Any:
    markers = pa.array([marker for marker in spelling.missing if marker], pa.large_string())
    return pc.if_else(pc.is_in(text, markers), None, text)


def _empty_as_null(text: Any) -> Any:
    empty = _is_empty(text)
    return pc.if_else(empty, None, text) if pc.any(empty).as_py() else text


def _is_empty(text: Any) -> Any:
    return pc.equal(pc.binary_length(text), 0)
