"""CSV, TSV and their relatives, streamed as text cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ...errors import InputError, counted
from ...types import Array
from ..spelling import DOTTED_THOUSANDS, Spelling
from ..table import ParallelMap
from .layout import SAMPLE_ROWS, Layout, Records, find_separator, split_lines
from .prefetch import one_ahead
from .sheet import Block, Sheet
from .text import TextFile

BLOCK_BYTES = 8_000_000


class DelimitedFile(Sheet):
    reads_ahead = True

    def __init__(
        self, text: TextFile, layout: Layout, spelling: Spelling, decimal_stated: bool
    ) -> None:
        self._text = text
        self._lines = text.first_lines(SAMPLE_ROWS + (layout.header_row or 0))
        try:
            below_title = self._lines[(layout.header_row or 1) - 1 :]
            self._separator = layout.separator or find_separator(below_title)
            top = split_lines(self._lines, self._separator)
        except csv.Error as error:
            raise InputError(
                f"{text.name} cannot be split into cells ({error}). Is a quote left open?"
            ) from error
        if self._separator == ";" and not decimal_stated and not _has_decimal_points(top):
            spelling = replace(spelling, dot_in_doubt=True)
        super().__init__(text.name, top, layout, spelling)

    def blocks(self) -> Iterator[Block]:
        return one_ahead(self._parsed_blocks())

    def _parsed_blocks(self) -> Iterator[Block]:
        skipped = self._lines_through_header() if self.has_first_row else 0
        first = 1 + (self.header_row if self.has_first_row else self._text.lines_before)
        width = self._width()
        for content in self._text.blocks(skipped, max(BLOCK_BYTES, 4_000 * width)):
            columns, numbers, count = self._parse(self._marked(content, width), first, width)
            if b'"' in content and not self.layout.keep_all_rows:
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

    def _marked(self, content: bytes, width: int) -> bytes:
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

    def _parse(self, content: bytes, first: int, width: int) -> tuple[list[Any], Array, int]:
        passed_over: list[int] = []
        ragged: list[Any] = []

        def on_ragged_row(row: Any) -> str:
            blank = not row.text.replace(self._separator, "").strip()
            harmless = blank or first + row.number - 1 in self.layout.skip_rows
            passed_over.append(row.number - 1) if harmless else ragged.append(row)
            return "skip" if harmless else "error"

        names = list(map(str, range(width)))
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._separator,
                    newlines_in_values=b'"' in content,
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
            if not ragged:
                raise InputError(f"Cannot read {self.name}: {error}") from error
            raise self._ragged_error(ragged[0], first + ragged[0].number - 1) from None
        count = len(table) + len(passed_over)
        numbers = np.delete(np.arange(first, first + count), passed_over)
        return [column.chunk(0) for column in table.combine_chunks().columns], numbers, count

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


def _has_decimal_points(records: Records) -> bool:
    cells = (cell.strip() for record in records for cell in record)
    return any(
        re.fullmatch(r"[+-]?\d*\.\d+([eE][+-]?\d+)?", cell) and not re.match(DOTTED_THOUSANDS, cell)
        for cell in cells
    )
