"""A text file, or a range of its bytes, in blocks of whole rows."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import InputError
from ...progress import progress_bar
from ..table import ParallelMap

PIECE_BYTES = 32_000_000
_LONGEST_LINE = 20_000_000
_LONGEST_QUOTATION = 1_000_000
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str
    encoding: str
    span: tuple[int, int] | None = None
    lines_before: int = 0

    def first_lines(self, count: int) -> list[str]:
        lines: list[str] = []
        with self._opened() as (text, _):
            size = 0
            while len(lines) < count and (size < 1e6 or len(lines) < 40):
                if not (line := self._line(text)):
                    break
                lines.append(line)
                size += len(line)
        if any("\0" in line for line in lines):
            raise self._not_text("it holds NUL bytes")
        return lines

    def blocks(self, skip_lines: int, characters: int) -> Iterator[str]:
        size = self.path.stat().st_size
        with self._opened() as (text, raw), progress_bar(f"Reading {self.name}", size) as bar:
            for _ in range(skip_lines):
                text.readline()
            while block := text.read(characters) + self._line(text):
                yield block + self._rest_of_quotation(text) if block.count('"') % 2 else block
                bar.update(raw.tell() - bar.n)

    def pieces(self, parallel_map: ParallelMap) -> list["TextFile"]:
        """Ranges that end at the end of a row. Other processes count their lines and quotes."""
        if self.path.suffix.lower() in _COMPRESSIONS or "a\n".encode(self.encoding)[-2:] != b"a\n":
            return [self]
        size, cuts = self.path.stat().st_size, [0]
        with self.path.open("rb") as file:
            while cuts[-1] < size:
                file.seek(cuts[-1] + PIECE_BYTES)
                cuts.append(min(size, file.tell() + len(file.readline())))
        ranges = [replace(self, span=span) for span in pairwise(cuts)]
        counts = parallel_map(TextFile._lines_and_quotes, ranges)
        pieces, start, lines_before, lines, quotes = [], 0, 0, 0, 0
        for end, (more_lines, more_quotes) in zip(cuts[1:], counts, strict=True):
            lines, quotes = lines + more_lines, quotes + more_quotes
            if quotes % 2 == 0 or end == size:
                pieces.append(replace(self, span=(start, end), lines_before=lines_before))
                start, lines_before = end, lines
        return pieces

    def _lines_and_quotes(self) -> tuple[int, int]:
        content = self._raw().read()
        return content.count(b"\n"), content.count(b'"')

    def _raw(self) -> Any:
        file = pa.OSFile(str(self.path))
        return file.get_stream(self.span[0], self.span[1] - self.span[0]) if self.span else file

    @contextmanager
    def _opened(self) -> Iterator[tuple[io.TextIOWrapper, Any]]:
        try:
            with self._raw() as raw:
                stream = pa.input_stream(raw, _COMPRESSIONS.get(self.path.suffix.lower()))
                yield io.TextIOWrapper(stream, self.encoding), raw
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 12, 0) : error.end + 12]
            raise self._not_text(f"see {near!r}") from error
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read {self.name}: {error}") from error

    def _line(self, text: io.TextIOWrapper) -> str:
        line = text.readline(_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{self.name} has a line of over {_LONGEST_LINE:,} characters.")
        return line

    def _rest_of_quotation(self, text: io.TextIOWrapper) -> str:
        """A quoted cell may span lines. A lone inch mark opens none, so the search is bounded."""
        lines, size = [], 0
        while size < _LONGEST_QUOTATION and (line := self._line(text)):
            lines.append(line)
            size += len(line)
            if line.count('"') % 2:
                break
        return "".join(lines)

    def _not_text(self, sign: str) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding.removesuffix('-sig').upper()} text ({sign}). "
            "Name its encoding, such as --encoding cp1252 or --encoding utf-16, or save it as "
            "UTF-8. A workbook or a Parquet file needs its usual file extension."
        )
