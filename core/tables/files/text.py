"""A text file, or a range of its bytes, in blocks of whole rows."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import InputError
from ...system.progress import progress_bar
from ..table import ParallelMap

PIECE_BYTES = 32_000_000
_LONGEST_LINE = 20_000_000
_LONGEST_QUOTATION = 1_000_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str
    stated_encoding: str | None
    span: tuple[int, int] | None = None
    lines_before: int = 0

    @cached_property
    def encoding(self) -> str:
        """As stated, or else UTF-8, unless a byte-order mark says otherwise."""
        with pa.input_stream(str(self.path), self._compression) as stream:
            return self.stated_encoding or json.detect_encoding(stream.read(4)).removesuffix("-sig")

    @property
    def _compression(self) -> str | None:
        return COMPRESSIONS.get(self.path.suffix.lower())

    def first_lines(self, count: int) -> list[str]:
        lines: list[bytearray] = []
        size = 0
        for block in self._blocks(1 << 16):
            lines += block.splitlines(keepends=True)
            size += len(block)
            if len(lines) >= count or (size > 1e6 and len(lines) >= 40):
                break
        if any(b"\0" in line for line in lines):
            raise self._not_text("it holds NUL bytes")
        return [line.decode("utf-8-sig") for line in lines[:count]]

    def all_lines(self) -> list[str]:
        return [line.decode("utf-8-sig") for line in b"".join(self._blocks(1 << 20)).splitlines()]

    def blocks(self, skip_lines: int, size: int) -> Iterator[bytearray]:
        """Valid UTF-8, in blocks of about `size` bytes."""
        for block in self._blocks(size):
            if skip_lines:
                skipped = list(islice(_LINE.finditer(block), skip_lines))
                block, skip_lines = block[skipped[-1].end() :], skip_lines - len(skipped)
            if block:
                yield block

    def pieces(self, parallel_map: ParallelMap) -> list["TextFile"]:
        """Ranges that end at the end of a row. Other processes count their lines and quotes."""
        if self._compression or "a\n".encode(self.encoding)[-2:] != b"a\n":
            return [self]
        size, cuts = self._size, [0]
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
        if self.span is None:
            return pa.OSFile(str(self.path))
        with pa.OSFile(str(self.path)) as file:
            return pa.BufferReader(file.read_at(self.span[1] - self.span[0], self.span[0]))

    def _blocks(self, size: int) -> Iterator[bytearray]:
        try:
            with self._raw() as raw, progress_bar(f"Reading {self.name}", self._size) as bar:
                stream = pa.input_stream(raw, self._compression)
                stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
                rest, more = bytearray(), stream.read_buffer(size)
                while more:
                    # In place: fresh copies of a block cost a third as much as parsing it.
                    pending = rest
                    pending += memoryview(more)
                    more = stream.read_buffer(size)
                    end = _end_of_last_row(pending) if more else len(pending)
                    if len(rest := pending[end:]) > _LONGEST_LINE:
                        raise InputError(f"{self.name} has a line of over {_LONGEST_LINE:,} bytes.")
                    bar.update(raw.tell() - bar.n)
                    if end:
                        del pending[end:]
                        yield _validated(pending)
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 12, 0) : error.end + 12]
            raise self._not_text(f"see {bytes(near)!r}") from error
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read {self.name}: {error}") from error

    @property
    def _size(self) -> int:
        return self.path.stat().st_size

    def _not_text(self, sign: str) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding.upper()} text ({sign}). "
            "Name its encoding, such as --encoding cp1252 or --encoding utf-16, or save it as "
            "UTF-8. A workbook or a Parquet file needs its usual file extension."
        )


def _validated(block: bytearray) -> bytearray:
    if not block.isascii():
        block.decode()
    return block


def _end_of_last_row(content: bytearray) -> int:
    """The position after the last line break outside quotes, or 0."""
    last = content.rfind(b"\n") + 1 or content.rfind(b"\r", 0, -1) + 1
    if b'"' not in content:
        return last
    end, inside = last, content.count(b'"', 0, last) % 2
    while inside and end:
        if last - end > _LONGEST_QUOTATION:
            # That was a lone inch mark, which opens no quotation.
            return last
        earlier = content.rfind(b"\n", 0, end - 1) + 1
        end, inside = earlier, inside ^ content.count(b'"', earlier, end) % 2
    return end
