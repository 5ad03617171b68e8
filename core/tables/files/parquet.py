"""Parquet files, streamed in batches of the columns that are needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ...errors import InputError
from ...system.progress import progress_bar
from ..chunk import Chunk
from ..frames import EXACT_INTEGERS
from ..header import Header
from ..spelling import Spelling
from ..table import CHUNK_CELLS, ParallelMap, Table
from .prefetch import map_ahead

SUFFIXES = (".parquet", ".pq")


class ParquetFile(Table):
    reads_ahead = True

    def __init__(self, path: Path, name: str, spelling: Spelling) -> None:
        self._path, self._source, self._spelling = path, name, spelling
        with self._opened() as file:
            stored = file.schema_arrow.names
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
            self._groups = range(file.num_row_groups)
            sizes = (file.metadata.row_group(group).num_rows for group in self._groups)
            self._starts = list(accumulate(sizes, initial=0))
        self._stored = [each for each in stored if not each.startswith("__index_level_")]
        self.header = Header(self._stored, name, index=[x for x in self._stored if x in index])

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[Chunk]:
        wanted = self._stored
        if columns:
            wanted = [self._stored[at] for at in sorted(set(map(self.header.position, columns)))]
        header = Header(wanted, self.name, index=[x for x in wanted if x in self.header.index])
        start, stop = self._starts[self._groups.start], self._starts[self._groups.stop]
        size = max(CHUNK_CELLS // 4 // max(len(wanted), 1), 2_048)
        with self._opened() as file, progress_bar(f"Reading {self.name}", stop - start) as bar:
            batches = file.iter_batches(size, self._groups, wanted)
            if start == stop:
                batches = [file.schema_arrow.empty_table().select(wanted)]
            for batch in map_ahead(lambda each: next(each, None), repeat(iter(batches)), threads=1):
                if batch is None:
                    break
                has_gaps = any(column.null_count for column in batch.columns)
                frame = batch.to_pandas(
                    ignore_metadata=True,
                    split_blocks=True,
                    use_threads=False,
                    types_mapper=EXACT_INTEGERS if has_gaps else None,
                )
                frame.index = pd.RangeIndex(start, start + len(frame))
                yield Chunk(frame, header, self._spelling, np.asarray(frame.index) + 1)
                start += len(frame)
                bar.update(len(frame))

    def pieces(self, parallel_map: ParallelMap) -> Sequence[Self]:
        pieces = [copy(self) for _ in self._groups]
        for piece, group in zip(pieces, self._groups, strict=True):
            vars(piece).pop("head", None)
            piece._groups = range(group, group + 1)
        return pieces or [self]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            # Buffered and not prefetched, so that memory does not grow with the row groups.
            with parquet.ParquetFile(self._path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read {self._source} as Parquet: {error}") from error
