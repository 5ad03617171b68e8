"""Whatever the user hands over, as a `Table`."""

import codecs
import io
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..types import Source
from .concatenated import Concatenated
from .files import parquet, whole
from .files.delimited import open_text
from .files.layout import Layout
from .files.paths import find_files, fingerprint, unzipped
from .files.text import TextFile
from .frames import as_frame
from .spelling import USUAL_MISSING, Spelling
from .table import FrameTable, Table


def open_table(source: Source) -> Table:
    return source if isinstance(source, Table) else read_table(source)


def read_table(
    source: Source,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    missing: str | Iterable[str] = (),
    not_missing: str | Iterable[str] = (),
    label_case: str = "refuse",
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: Iterable[int] = (),
    keep_all_rows: bool = False,
    date_format: str | None = None,
) -> Table:
    """A table with stated conventions, for wherever a table is accepted. Files are read lazily.

    `source` is a path, a glob, "-" for standard input, an open file, a pandas, Polars or Dask
    frame, or a dict of columns. `missing` adds markers of a missing value to the usual ones of text
    files, such as NA, and `not_missing` takes some away. `label_case` is "lower" to merge labels
    that differ only by case, or "keep" to tell them apart. Rows are counted from 1, as in Excel.
    `date_format`, such as "%d/%m/%Y", is how a model's column of times is written.
    """
    mark = decimal or ("," if thousands == "." else ".")
    typed = Spelling(mark, thousands, ("", *_markers(missing)), label_case, date_format=date_format)
    typed = replace(typed, decimal_known=bool(decimal or thousands))
    layout = Layout(separator, encoding, sheet, header_row, tuple(skip_rows), keep_all_rows)
    is_open = callable(getattr(source, "read", None))
    if not (is_open or isinstance(source, str | os.PathLike)):
        _refuse_layout(layout, "a table in memory")
        return _in_memory(source, typed)
    usual = [marker for marker in USUAL_MISSING if marker not in _markers(not_missing)]
    untyped = replace(typed, missing=(*typed.missing, *usual), typed=False)

    codec = "utf-8" if isinstance(source, io.TextIOBase) else encoding and _codec(encoding)

    def open_file(path: Path, name: str) -> Table:
        suffix = path.suffix.lower()
        if suffix == ".zip":
            return open_file(unzipped(path, name), name)
        if suffix in whole.WORKBOOKS:
            return whole.Grid(
                whole.read_workbook(path, name, sheet, untyped), name, layout, untyped
            )
        if suffix not in (*parquet.SUFFIXES, ".dta"):
            return open_text(TextFile(path, name, codec), layout, untyped)
        _refuse_layout(layout, "Parquet or Stata files")
        if suffix == ".dta":
            return FrameTable(whole.read_stata(path, name), typed, name)
        return parquet.ParquetFile(path, name, typed)

    files = []
    for path, name in find_files(source if is_open else os.fspath(source)):
        files.append(open_file(path, name))
        files[-1].fingerprints = (fingerprint(path, sheet),)
    return files[0] if len(files) == 1 else Concatenated(files, os.fspath(source))


def _in_memory(source: Any, spelling: Spelling) -> Table:
    if isinstance(source, Table):
        raise InputError("This table has been opened already: give read_table its path.")
    if hasattr(source, "to_delayed") and hasattr(source, "columns"):
        from .cluster import DaskFrame

        return DaskFrame(source, spelling)
    return FrameTable(as_frame(source), spelling)


def _markers(markers: Any) -> list[str]:
    return [str(each).strip() for each in ([markers] if np.isscalar(markers) else markers)]


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-16.") from error
    return codecs.lookup(encoding).name


def _refuse_layout(layout: Layout, what: str) -> None:
    if layout.header_row or layout.skip_rows:
        raise InputError(f"header_row and skip_rows are for text files and workbooks, not {what}.")
