"""What a model keeps of its rows: sums where those suffice, and otherwise the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ..storable import storable
from ..tables.chunk import Chunk
from ..tables.levels import plain_label


@dataclass(frozen=True, eq=False)
class Sums:
    """Statistics whose fields add up: numbers, other statistics, and tuples or dicts of them."""

    def merge(self, other: Self) -> Self:
        names = [each.name for each in fields(self)]
        return type(self)(*(added(getattr(self, name), getattr(other, name)) for name in names))

    def emptied(self) -> Self:
        """The statistics of no rows, with the same labels and columns."""
        return type(self)(*(_emptied(getattr(self, each.name)) for each in fields(self)))


@storable("kept-rows")
@dataclass(frozen=True, eq=False)
class KeptRows:
    """The complete rows in their order, for a model that no fewer numbers would serve."""

    frame: pd.DataFrame

    @classmethod
    def still_in(cls, chunk: Chunk) -> "KeptRows":
        """Rows as they were read, to look at but not to keep."""
        rows = cls(chunk.frame)
        vars(rows)["chunk"] = chunk
        return rows

    @cached_property
    def chunk(self) -> Chunk:
        return Chunk.of_checked(self.frame)

    def merge(self, other: "KeptRows") -> "KeptRows":
        frames = [each for each in (self.frame, other.frame) if len(each)]
        return KeptRows(pd.concat(frames, ignore_index=True)) if frames else self

    def emptied(self) -> "KeptRows":
        return KeptRows(self.frame.iloc[:0])

    def same_as(self, other: "KeptRows") -> bool:
        return cells_of(self.frame) == cells_of(other.frame)


def cells_of(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Each column as plain values, with None where one is missing."""
    return {
        str(name): [None if pd.isna(cell) else plain_label(cell) for cell in column]
        for name, column in frame.items()
    }


def added(ours: Any, theirs: Any) -> Any:
    """A sum that either side lacks, as an old saved file may, is lacking."""
    if ours is None or theirs is None:
        return None
    if isinstance(ours, tuple):
        return tuple(added(*pair) for pair in zip(ours, theirs, strict=True))
    if isinstance(ours, Mapping):
        shared = {key: added(ours[key], theirs[key]) for key in ours if key in theirs}
        return {**ours, **theirs, **shared}
    return ours.merge(theirs) if hasattr(ours, "merge") else ours + theirs


def _emptied(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, tuple):
        return tuple(map(_emptied, value))
    if isinstance(value, Mapping):
        return {key: _emptied(each) for key, each in value.items()}
    return value.emptied() if hasattr(value, "emptied") else 0 * value
