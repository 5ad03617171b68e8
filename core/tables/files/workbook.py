"""Excel and OpenDocument sheets, read as the CSV file that they would be saved as."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from ...errors import InputError, listing, require_choice, warn
from ...types import Array
from ..spelling import Spelling
from .layout import SAMPLE_ROWS, Layout
from .sheet import Block, Sheet, markers_as_null

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Workbook(Sheet):
    def __init__(self, path: Path, name: str, layout: Layout, spelling: Spelling) -> None:
        cells = _cells(path, name, layout.sheet)
        self._records = [[_as_text(cell, spelling) for cell in row] for row in cells]
        top = self._records[: SAMPLE_ROWS + (layout.header_row or 0)]
        super().__init__(name, top, layout, spelling)

    def blocks(self) -> Iterator[Block]:
        body = self._records[self.header_row :]
        if body:
            texts = (pa.array(column, pa.large_string()) for column in zip(*body, strict=True))
            columns = [markers_as_null(text, self.spelling) for text in texts]
            yield columns, self.header_row + 1 + np.arange(len(body))

    def gaps(self, columns: Sequence[Any]) -> Array:
        return np.zeros(len(columns[0]), bool) if self.keeps_empty_rows else super().gaps(columns)


def _cells(path: Path, name: str, sheet: str | None) -> list[list[Any]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None:
                require_choice("sheet", sheet, book.sheet_names)
            sheets = map(book.get_sheet_by_name, book.sheet_names if sheet is None else [sheet])
            filled = [each for each in sheets if each.height]
            if len(filled) > 1:
                others = listing(each.name for each in filled[1:])
                warn(f"Read sheet {filled[0].name!r} of {name}; --sheet chooses among {others}.")
            return filled[0].to_python(skip_empty_area=False) if filled else []
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}") from error


def _as_text(cell: Any, spelling: Spelling) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", spelling.decimal)
    return str(cell)
