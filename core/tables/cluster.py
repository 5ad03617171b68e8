"""Tables that Dask reduces: each part becomes statistics, and those merge up a tree.

Tasks are pure and merged in the table's order, so a part that is recomputed after its worker
died still counts once, and the number of workers changes nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask
import pandas as pd

from .chunk import Chunk
from .header import Header
from .spelling import Spelling
from .table import FrameTable, Table


class DaskFrame(Table):
    def __init__(self, frame: Any, spelling: Spelling) -> None:
        self._frame, self._spelling = frame, spelling
        self.header = Header(frame.columns, "the table")

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        for partition in self._partitions(columns):
            yield from FrameTable(partition.compute(), self._spelling).chunks(columns)

    def reduce[T](
        self,
        summarise: Callable[[Chunk], T],
        merge: Callable[[T, T], T],
        columns: Sequence[str] | None = None,
    ) -> T:
        task = dask.delayed(partial(_reduce_frame, summarise, merge, self._spelling))
        return _merged([task(partition) for partition in self._partitions(columns)], merge)

    def _partitions(self, columns: Sequence[str] | None) -> list[Any]:
        frame = self._frame
        if columns:
            frame = frame[list(frame.columns[sorted(set(map(self.header.position, columns)))])]
        return list(frame.to_delayed())


class OnCluster(Table):
    """Files that the workers read for themselves, so each must see them at the same path."""

    def __init__(self, table: Table) -> None:
        self._table, self.header, self.fingerprints = table, table.header, table.fingerprints

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        return self._table.chunks(columns)

    def whole(self) -> Chunk:
        return self._table.whole()

    def expecting(self, columns: Sequence[str]) -> Table:
        return OnCluster(self._table.expecting(columns))

    def reduce[T](
        self,
        summarise: Callable[[Chunk], T],
        merge: Callable[[T, T], T],
        columns: Sequence[str] | None = None,
    ) -> T:
        pieces = self._table.pieces(_parallel_map)
        tasks = [dask.delayed(partial(p.reduce, summarise, merge, columns))() for p in pieces]
        return _merged(tasks, merge)


def _reduce_frame[T](
    summarise: Callable[[Chunk], T],
    merge: Callable[[T, T], T],
    spelling: Spelling,
    frame: pd.DataFrame,
) -> T:
    return FrameTable(frame, spelling).reduce(summarise, merge)


def _parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> Sequence[Any]:
    return list(dask.compute(*(dask.delayed(partial(function, item))() for item in items)))


def _merged[T](tasks: list[Any], merge: Callable[[T, T], T]) -> T:
    while len(tasks) > 1:
        pairs = [tasks[at : at + 2] for at in range(0, len(tasks), 2)]
        tasks = [dask.delayed(merge)(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
    result: T = tasks[0].compute()
    return result
