"""CSV, TSV and their relatives, streamed as text cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...errors import InputError, counted
from ...types import Array
from ..amounts import with_marks_of
from ..spelling import Spelling
from ..table import ParallelMap
from .layout import SAMPLE_ROWS, Layout, find_separator, rows_above_aligned_columns, split_lines
from .prefetch import map_ahead
from .sheet import Block, Sheet
from .text import TextFile
from .whole import Grid, read_aligned

BLOCK_BYTES = 8_000_000

type Buffer = bytes | bytearray


def open_text(text: TextFile, layout: Layout, spelling: Spelling) -> Sheet:
    lines = text.first_lines(SAMPLE_ROWS + (layout.header_row or 0))
    above = (layout.header_row or 1) - 1
    try:
        separator = layout.separator or find_separator(lines[above:])
        title = None if layout.separator else rows_above_aligned_columns(lines[above:], separator)
        if title is not None:
            records = read_aligned(text.all_lines(), above or title)
            return Grid(records, text.name, layout, spelling)
        return DelimitedFile(text, lines, separator, layout, spelling)
    except csv.Error as error:
        raise InputError(
            f"{text.name} cannot be split into cells ({error}). Is a quote left open?"
        ) from error


class DelimitedFile(Sheet):
    reads_ahead = True

    def __init__(
        self, text: TextFile, lines: list[str], separator: str, layout: Layout, spelling: Spelling
    ) -> None:
        self._text, self._lines, self._separator = text, lines, separator
        top = split_lines(lines, separator)
        if separator in ";\t|" and not spelling.decimal_known:
            spelling = with_marks_of(top, spelling, dot_in_doubt=separator == ";")
        super().__init__(text.name, top, layout, spelling)

    def blocks(self) -> Iterator[Block]:
        skipped = self._lines_through_header() if self.has_first_row else 0
        first = 1 + (self.header_row if self.has_first_row else self._text.lines_before)
        width = self._width()
        contents = self._text.blocks(skipped, max(BLOCK_BYTES, 4_000 * width))
        for columns, ragged, quoted in map_ahead(partial(self._parse, width), contents, threads=2):
            for row in ragged:
                blank = not row.text.replace(self._separator, "").strip()
                if not blank and first + row.number - 1 not in self.layout.skip_rows:
                    raise self._ragged_error(row, first + row.number - 1)
            count = len(columns[0]) + len(ragged)
            numbers = np.delete(np.arange(first, first + count), [x.number - 1 for x in ragged])
            if quoted and not self.layout.keep_all_rows:
                self._refuse_swallowed_rows(columns, numbers)
            yield columns, numbers
            first += count

    def pieces(self, parallel_map: ParallelMap) -> Sequence[Self]:
        texts = self._text.pieces(parallel_map)
        pieces = [copy(self) for _ in texts]
        for piece, text in zip(pieces, texts, strict=True):
            vars(piece).pop("head", None)
            piece._text = text
            piece.has_first_row, piece.has_last_row = text is texts[0], text is texts[-1]
        return pieces

    def _marked(self, content: Buffer, width: int) -> Buffer:
        """With a missing marker in rows of empty cells, which Arrow reads just as blank lines."""
        if not (self.keeps_empty_rows or (width == 1 and b'""' in content)):
            return content
        marker = next(filter(None, self.spelling.missing), "").encode()
        empty = f'(?:{re.escape(self._separator)}(?:"")?){{{width - 1}}}'.encode()
        return re.sub(rb'(?m)^(?=[^\r\n])(?:"")?(?=%b\r?$)' % empty, lambda _: marker, content)

    def _lines_through_header(self) -> int:
        reader = csv.reader(self._lines, delimiter=self._separator)
        for _ in range(self.header_row):
            next(reader)
        return reader.line_num

    def _width(self) -> int:
        """The header's, or one more where only the data rows end with a separator."""
        width = len(self.header.names)
        body = [record for record in self.top[self.header_row :] if "".join(record).strip()]
        trailing = body and all(record[width:] == [""] for record in body)
        return width + bool(trailing)

    def _parse(self, width: int, content: Buffer) -> tuple[list[Any], list[Any], bool]:
        """The columns, the rows of another width, and whether there is any quote."""
        content, quoted = self._marked(content, width), b'"' in content
        ragged: list[Any] = []

        def on_ragged_row(row: Any) -> str:
            ragged.append(row)
            return "skip"

        names = list(map(str, range(width)))
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._separator,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged_row,
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[marker for marker in self.spelling.missing if marker],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            raise InputError(f"Cannot read {self.name}: {error}") from error
        return [column.chunk(0) for column in table.combine_chunks().columns], ragged, quoted

    def _ragged_error(self, row: Any, number: int) -> InputError:
        cause = "Add the separators that it lacks"
        if row.actual_columns > row.expected_columns:
            cause = (
                f"Put quotes around a cell that holds {self._separator!r}, such as a number with "
                "a decimal comma or a thousands separator"
            )
        return InputError(
            f"In {self.name}, row {number:,} has {counted(row.actual_columns, 'cell')} where the "
            f"header has {row.expected_columns}: {row.text[:60]!r}. "
            f"{cause}, or pass --skip-rows {number}."
        )

    def _refuse_swallowed_rows(self, columns: Sequence[Any], numbers: Array) -> None:
        """A quote left open turns the rows after it into one cell, and no parser complains."""
        for text in columns:
            spanning = np.asarray(pc.match_substring(text, "\n").fill_null(False))
            for position in np.flatnonzero(spanning):
                lines = [line for line in text[position].as_py().splitlines()[1:] if line]
                widths = {line.count(self._separator) + 1 for line in lines}
                if widths == {len(columns)}:
                    raise InputError(
                        f"In {self.name}, a quote in row {numbers[position]:,} takes in the rows "
                        "after it. Close it or, if that is one cell, pass --keep-all-rows."
                    )
