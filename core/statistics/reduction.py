"""Rows to statistics: the one operation behind fit, update, streaming and Dask."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..fit_checks import FitCheck
from ..tables.chunk import Chunk
from ..tables.table import Table
from . import Sums, added

if TYPE_CHECKING:
    from ..model import Model

PREVIEW_ROWS = 2_000
_BITS_AGAINST_CHANCE, _MOST_FINGERPRINTS = 15, 1_000
_TOO_SMALL = 1e-140


@dataclass(frozen=True, eq=False)
class Digest:
    """What is left of a table after one pass.

    `preview` holds evenly spaced complete rows in their order (all of a small table), for
    pictures, checks of fit and simulated designs, and `stretch` the first consecutive ones at
    hand. They enter no result and are never saved: `earlier_checks` is what they showed.
    """

    statistics: Any
    rows: int
    dropped_rows: int = 0
    preview: pd.DataFrame | None = None
    stretch: pd.DataFrame | None = None
    earlier_checks: tuple[FitCheck, ...] = ()
    fingerprints: tuple[str, ...] | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """`fingerprints` or, for a frame whose rows could hardly recur by chance, one of those."""
        if self.fingerprints is not None or self.preview is None:
            return self.fingerprints or ()
        rows = pd.util.hash_pandas_object(self.preview.iloc[:, :20], index=False).to_numpy()
        counts = np.unique(rows, return_counts=True)[1]
        if counts @ np.log2(len(rows) / counts) < _BITS_AGAINST_CHANCE:
            return ()
        return (hashlib.sha256(rows.tobytes() + b"%d" % self.rows).hexdigest()[:16],)

    def followed_by(self, other: "Digest", name: str) -> "Digest":
        """As `merge`, for a later table, with a warning if it has been counted before."""
        ours, theirs = self.sources, other.sources
        if not set(ours).isdisjoint(theirs):
            warn(
                f"The same content as in {name} was fitted before, so its rows now count twice "
                "and the intervals are too narrow. Unless they really are new, go back to the "
                "posterior before this update, or fit again."
            )
        return replace(self.merge(other), fingerprints=(ours + theirs)[-_MOST_FINGERPRINTS:])

    def merge(self, other: "Digest") -> "Digest":
        rows = self.rows + other.rows
        preview = None
        if self.preview is not None and other.preview is not None:
            ours = round(PREVIEW_ROWS * self.rows / max(rows, 1))
            parts = _thinned(self.preview, ours), _thinned(other.preview, PREVIEW_ROWS - ours)
            preview = pd.concat(parts, ignore_index=True)
        stretch = other.stretch if self.stretch is None else self.stretch
        if self.stretch is not None and len(self.stretch) < PREVIEW_ROWS:
            stretch = pd.concat([self.stretch, other.stretch], ignore_index=True)[:PREVIEW_ROWS]
        dropped = self.dropped_rows + other.dropped_rows
        statistics = self.statistics.merge(other.statistics)
        return Digest(statistics, rows, dropped, preview, stretch, self.earlier_checks)


@dataclass(frozen=True, eq=False)
class Gaps(Sums):
    """The rows `dropped` for a missing value, the `first` in each chunk, and the empty `cells`."""

    rows: int
    dropped: int
    first: list[str]
    cells: Mapping[str, int]

    @classmethod
    def of(cls, chunk: Chunk, columns: Sequence[str], lacking: Any = None) -> "Gaps":
        lacking = chunk.incomplete(columns) if lacking is None else lacking
        if not lacking.any():
            return cls(len(chunk), 0, [], {})
        cells = {name: int(chunk.missing(name).sum()) for name in columns}
        return cls(len(chunk), int(lacking.sum()), [chunk.place(int(lacking.argmax()))], cells)

    def announce(self, source: str, advice: str = "") -> None:
        if not self.rows:
            raise InputError(f"There is nothing to fit: {source} has no rows.")
        if not self.dropped:
            return
        column, most = max(self.cells.items(), key=lambda item: item[1])
        missing = f"have a missing value (the first is {self.first[0]}). Column {column!r} lacks"
        if self.dropped == self.rows:
            every = f"all {self.rows:,} rows of {source}"
            raise InputError(f"There is nothing to fit: {every} {missing} the most.{advice}")
        warn(f"Left out {self.dropped:,} of {self.rows:,} rows that {missing} {most:,}.{advice}")


def reduce_table(model: "Model", table: Table) -> Digest:
    for name in model.columns:
        if isinstance(name, list | tuple | set):
            raise InputError(f"Name one column, not {name!r}. To cross several, join them in one.")
    reduced: tuple[Digest, Gaps] = table.reduce(partial(_digest, model), added, model.columns)
    digest, gaps = reduced
    gaps.announce(table.name, model.advice_on_gaps)
    return replace(digest, fingerprints=table.fingerprints or None)


def refuse_tiny_columns(frame: pd.DataFrame) -> None:
    """Squares that underflow give a spread of 0, and with it no error of their own."""
    floats = frame.select_dtypes("floating")
    sizes = np.fmax.reduce(abs(floats.to_numpy(float, na_value=np.nan)), initial=0)
    for at in np.flatnonzero((sizes > 0) & (sizes < _TOO_SMALL)):
        raise InputError(
            f"The values of column {floats.columns[at]!r}, near {sizes[at]:.1g}, are too small to "
            "square. Give them in a smaller unit."
        )


def _digest(model: "Model", chunk: Chunk) -> tuple[Digest, Gaps]:
    gaps = Gaps.of(chunk, model.required_columns, model.unusable(chunk))
    complete = model.complete_rows(chunk) if gaps.dropped else chunk
    statistics = model.statistics(complete)
    spaced = complete.take(_evenly_spaced(len(complete), PREVIEW_ROWS))
    preview = spaced.to_frame(model.columns, model.time_columns)
    # Only the first rows of a table stay in its stretch.
    is_late = chunk.row_numbers is not None and (chunk.row_numbers[:1] > 50 * PREVIEW_ROWS).any()
    stretch = preview if model.checks_rows and not is_late else None
    if stretch is not None and len(complete) > PREVIEW_ROWS:
        stretch = complete.take(slice(PREVIEW_ROWS)).to_frame(model.columns)
    return Digest(statistics, len(complete), gaps.dropped, preview, stretch), gaps


def _evenly_spaced(rows: int, most: int) -> Any:
    return slice(None) if rows <= most else np.linspace(0, rows - 1, most).astype(int)


def _thinned(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    return frame.iloc[_evenly_spaced(len(frame), most)]
