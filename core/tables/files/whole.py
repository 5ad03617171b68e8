"""Formats that are read whole: workbooks, columns aligned with spaces, and Stata's files."""

import csv
import io
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError, listing, require_choice, warn
from ...types import Array
from ..spelling import Spelling
from .layout import SAMPLE_ROWS, Layout, Records
from .sheet import Block, Sheet, markers_as_null

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Grid(Sheet):
    """Text cells in memory, read as the CSV file that they would be saved as."""

    def __init__(self, records: Records, name: str, layout: Layout, spelling: Spelling) -> None:
        self._records = records
        super().__init__(name, records[: SAMPLE_ROWS + (layout.header_row or 0)], layout, spelling)

    def blocks(self) -> Iterator[Block]:
        body = self._records[self.header_row :]
        if body:
            texts = (pa.array(column, pa.large_string()) for column in zip(*body, strict=True))
            columns = [markers_as_null(text, self.spelling) for text in texts]
            yield columns, self.header_row + 1 + np.arange(len(body))

    def gaps(self, columns: Sequence[Any]) -> Array:
        return np.zeros(len(columns[0]), bool) if self.keeps_empty_rows else super().gaps(columns)


def read_workbook(path: Path, name: str, sheet: str | None, spelling: Spelling) -> Records:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
            if sheet is not None:
                require_choice("sheet", sheet, book.sheet_names)
            sheets = map(book.get_sheet_by_name, names if sheet is None else [sheet])
            filled = [each for each in sheets if each.height]
            if len(filled) > 1:
                others = listing(each.name for each in filled[1:])
                warn(f"Read sheet {filled[0].name!r} of {name}; --sheet chooses among {others}.")
            cells = filled[0].to_python(skip_empty_area=False) if filled else []
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}") from error
    return [[_as_text(cell, spelling) for cell in row] for row in cells]


def read_aligned(lines: Sequence[str], title_rows: int) -> Records:
    """Split at spaces if that gives every row the same cells, and else by where they stand."""
    body = [line.strip() for line in lines[title_rows:]]
    records = list(csv.reader(body, delimiter=" ", skipinitialspace=True))
    if len(set(map(len, records)) - {0}) > 1 or len(records) < len(body):
        records = pd.read_fwf(
            io.StringIO("\n".join(lines[title_rows:]) + "\n"),
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            infer_nrows=len(lines),
        ).values.tolist()
    empty = [""] * max(map(len, records))
    return [empty] * title_rows + [record or empty for record in records]


def read_stata(path: Path, name: str) -> pd.DataFrame:
    try:
        return pd.read_stata(path)
    except (ValueError, LookupError, OSError, struct.error) as error:
        raise InputError(f"Cannot read {name} as a Stata file: {error}") from error


def _as_text(cell: Any, spelling: Spelling) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", spelling.decimal)
    return str(cell)
