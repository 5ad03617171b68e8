"""A source of rows that can be passed over in chunks, as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from ..system.blas_threads import one_blas_thread
from .chunk import Chunk
from .header import Header
from .spelling import Spelling

CHUNK_CELLS = 4_000_000

type ParallelMap = Callable[[Callable[[Any], Any], Sequence[Any]], Sequence[Any]]


class Table(ABC):
    """Nothing is read until a model asks. There is always a first chunk, perhaps empty."""

    header: Header
    reads_ahead = False
    fingerprints: tuple[str, ...] = ()
    """One for each file, by which the same content is known again under any name."""

    @property
    def name(self) -> str:
        return self.header.source

    @abstractmethod
    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        """The rows in order. A chunk has at least `columns`, and by default all."""

    def whole(self) -> Chunk:
        """All the rows at once."""
        chunks = list(self.chunks())
        first = chunks[0]
        if len(chunks) == 1:
            return first
        frame = pd.concat(chunk.frame for chunk in chunks)
        numbers = [chunk.row_numbers for chunk in chunks if chunk.row_numbers is not None]
        return Chunk(
            frame, first.header, first.spelling, np.concatenate(numbers) if numbers else None
        )

    def expecting(self, columns: Sequence[str]) -> "Table":
        """This table, with its header looked for anew if it has none of these columns."""
        return self

    def keeping_empty_rows(self) -> "Table":
        """This table, with a row of empty cells as a row of missing values and not as a gap."""
        return self

    def coarser(self) -> "Table":
        """This table in fewer chunks, if they are only views: for a model that copies none."""
        return self

    def pieces(self, parallel_map: ParallelMap) -> Sequence["Table"]:
        """Consecutive parts that other processes can read for themselves."""
        return [self]

    @cached_property
    def head(self) -> Chunk:
        """The first chunk, from which a model learns which columns are numeric."""
        return next(filter(len, self.chunks()), None) or next(self.chunks())

    def reduce[T](
        self,
        summarise: Callable[[Chunk], T],
        merge: Callable[[T, T], T],
        columns: Sequence[str] | None = None,
    ) -> T:
        """One pass. Both functions may run in other processes, and chunks may be empty."""
        # Idle BLAS threads spin, and would take the core of a thread that reads ahead.
        with one_blas_thread(self.reads_ahead):
            return reduce(merge, map(summarise, self.chunks(columns)))


class FrameTable(Table):
    _coarseness = 1

    def __init__(
        self, frame: pd.DataFrame, spelling: Spelling | None = None, name: str = "the table"
    ) -> None:
        self.header = Header(frame.columns, name)
        self._whole = Chunk(frame.copy(deep=False), self.header, spelling)

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        cells = CHUNK_CELLS * self._coarseness
        size = max(cells // max(len(columns or self.header.names), 1), 2_048)
        if len(self._whole) <= size:
            yield self._whole
            return
        for start in range(0, len(self._whole), size):
            yield self._whole.take(slice(start, start + size))

    def whole(self) -> Chunk:
        return self._whole

    def coarser(self) -> Table:
        table = copy(self)
        table._coarseness = 4
        return table
