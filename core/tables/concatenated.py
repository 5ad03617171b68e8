"""Several files as one table. Their columns may come in any order."""

from collections.abc import Iterator, Sequence

import pandas as pd

from .chunk import Chunk
from .header import Header
from .table import ParallelMap, Table


class Concatenated(Table):
    def __init__(self, parts: Sequence[Table], name: str) -> None:
        self._parts = parts
        self.reads_ahead = any(part.reads_ahead for part in parts)
        self.header = Header(parts[0].header.names, name, index=parts[0].header.index)
        self.fingerprints = tuple(each for part in parts for each in part.fingerprints)

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        rows = 0
        for part in self._parts:
            for chunk in part.chunks(columns):
                chunk.frame.index = pd.RangeIndex(rows, rows + len(chunk))
                rows += len(chunk)
                yield chunk

    def whole(self) -> Chunk:
        chunks = list(self.chunks())
        shared = [name for name in self.header.names if name and all(name in c for c in chunks)]
        frames = [
            chunk.frame.iloc[:, list(map(chunk.header.position, shared))].set_axis(shared, axis=1)
            for chunk in chunks
        ]
        header = Header(shared, self.name, index=set(shared) & set(self.header.index))
        return Chunk(pd.concat(frames), header, chunks[0].spelling)

    def expecting(self, columns: Sequence[str]) -> Table:
        return Concatenated([part.expecting(columns) for part in self._parts], self.name)

    def keeping_empty_rows(self) -> Table:
        return Concatenated([part.keeping_empty_rows() for part in self._parts], self.name)

    def pieces(self, parallel_map: ParallelMap) -> Sequence[Table]:
        return [piece for part in self._parts for piece in part.pieces(parallel_map)]
