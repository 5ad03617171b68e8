"""Rows to statistics: the one operation behind fit, update, streaming and Dask."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, warn
from ..tables.chunk import Chunk
from ..tables.table import Table

if TYPE_CHECKING:
    from ..model import Model

PREVIEW_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Digest:
    """What is left of a table after one pass.

    `preview` holds evenly spaced complete rows in their order (all of a small table), for
    pictures and simulated designs. It enters no result and is never saved.
    """

    statistics: Any
    rows: int
    dropped_rows: int = 0
    preview: pd.DataFrame | None = None
    first_dropped: str = ""

    def merge(self, other: "Digest") -> "Digest":
        rows = self.rows + other.rows
        preview = None
        if self.preview is not None and other.preview is not None:
            ours = round(PREVIEW_ROWS * self.rows / max(rows, 1))
            parts = _thinned(self.preview, ours), _thinned(other.preview, PREVIEW_ROWS - ours)
            preview = pd.concat(parts, ignore_index=True)
        return Digest(
            self.statistics.merge(other.statistics),
            rows,
            self.dropped_rows + other.dropped_rows,
            preview,
            self.first_dropped or other.first_dropped,
        )


def reduce_table(model: "Model", table: Table) -> Digest:
    for name in model.columns:
        if isinstance(name, list | tuple | set):
            raise InputError(f"Name one column, not {name!r}. To cross several, join them in one.")
    digest = table.reduce(partial(_digest, model), Digest.merge, model.columns)
    if not digest.rows:
        reason = "no rows"
        if digest.dropped_rows:
            needed = listing(model.required_columns)
            reason = f"no row with a value in each of {needed} ({digest.first_dropped})"
        raise InputError(f"There is nothing to fit: {table.name} has {reason}.")
    if digest.dropped_rows:
        warn(
            f"Left out {digest.dropped_rows:,} of {digest.rows + digest.dropped_rows:,} rows "
            f"that have a missing value ({digest.first_dropped})."
        )
    return digest


def _digest(model: "Model", chunk: Chunk) -> Digest:
    incomplete = chunk.incomplete(model.required_columns)
    dropped = int(incomplete.sum())
    complete = chunk.take(~incomplete) if dropped else chunk
    statistics = model.statistics(complete)
    preview = complete.take(_evenly_spaced(len(complete), PREVIEW_ROWS)).to_frame(model.columns)
    first_dropped = _lack(model, chunk, int(incomplete.argmax())) if dropped else ""
    return Digest(statistics, len(complete), dropped, preview, first_dropped)


def _lack(model: "Model", chunk: Chunk, position: int) -> str:
    names = (name for name in model.required_columns if chunk.missing(name)[position])
    return f"the first, {chunk.place(position)}, lacks {listing(names, 3)}"


def _evenly_spaced(rows: int, most: int) -> Any:
    return slice(None) if rows <= most else np.linspace(0, rows - 1, most).astype(int)


def _thinned(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    return frame.iloc[_evenly_spaced(len(frame), most)]
