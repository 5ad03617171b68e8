"""Sums indexed by labels: the sufficient statistics of the discrete models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, listing
from ..fit_checks.counts import products
from ..limits import MAX_TABLE_CELLS
from ..storable import storable
from ..tables.levels import Levels
from ..types import Array


@storable("tally")
@dataclass(frozen=True, eq=False)
class Tally:
    """An array whose leading axes are labelled. Merging matches labels, never positions."""

    axes: tuple[Levels, ...]
    sums: Array

    @classmethod
    def of(cls, columns: Sequence[tuple[Levels, Array]], weights: Array | None = None) -> "Tally":
        """Count the rows in each cell, or sum `weights` there. No code may be negative."""
        axes = tuple(levels for levels, _ in columns)
        shape = _checked_shape(axes)
        cells = columns[0][1].astype(np.intp)
        for levels, codes in columns[1:]:
            cells = cells * len(levels) + codes
        sums = np.bincount(cells, weights, minlength=math.prod(shape))
        return cls(axes, sums.reshape(shape).astype(float))

    @classmethod
    def of_products(
        cls, groups: tuple[Levels, Array], events: Array, sizes: Array | None
    ) -> "Tally | None":
        """What the check of dispersion needs of counts."""
        sums = products(groups[1], len(groups[0]), events, sizes)
        return None if sums is None else cls((groups[0],), sums)

    def __post_init__(self) -> None:
        if self.sums.shape[: len(self.axes)] != tuple(map(len, self.axes)):
            raise InputError("A table of counts does not match its labels.")

    def merge(self, other: "Tally") -> "Tally":
        axes = tuple(ours.union(theirs) for ours, theirs in zip(self.axes, other.axes, strict=True))
        return Tally(axes, self.spread_over(axes).sums + other.spread_over(axes).sums)

    def emptied(self) -> "Tally":
        return replace(self, sums=np.zeros_like(self.sums))

    def spread_over(self, axes: tuple[Levels, ...]) -> "Tally":
        """The same sums on axes that hold at least these labels, with zeros elsewhere."""
        if axes == self.axes:
            return self
        sums = np.zeros(_checked_shape(axes) + self.sums.shape[len(axes) :])
        places = (wide.positions(own) for wide, own in zip(axes, self.axes, strict=True))
        sums[np.ix_(*places)] = self.sums
        return Tally(axes, sums)


def require_same_groups(*tallies: Tally | None) -> None:
    if len({each.axes[0].labels for each in tallies if each}) > 1:
        raise InputError("Its tables name different groups.")


def _checked_shape(axes: tuple[Levels, ...]) -> tuple[int, ...]:
    shape = tuple(map(len, axes))
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise InputError(
            f"The table over {listing(levels.column for levels in axes)} would have "
            f"{math.prod(shape):,} cells; the limit is {MAX_TABLE_CELLS:,}. "
            "Use fewer columns together, or group their labels."
        )
    return shape
