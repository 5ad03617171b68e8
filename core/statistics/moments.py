"""Counts, means and centred sums of squares by group: the statistics of the Gaussian models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..errors import InputError
from ..storable import storable
from ..tables.levels import Levels
from ..types import Array
from .tally import Tally

_CELLS_IN_CACHE = 65_536


@storable("moments")
@dataclass(frozen=True, eq=False)
class Moments:
    """Each column by itself, over the cells that are present. Arrays are groups by columns.

    `scatter` sums squared deviations from the mean. `remainder` is what rounding took from `mean`,
    so that merging loses nothing when the spread is tiny beside the values.
    """

    groups: Levels
    count: Array
    mean: Array
    remainder: Array
    scatter: Array

    @classmethod
    def of(cls, groups: Levels, codes: Array, columns: Sequence[Array]) -> Self:
        scatter = np.zeros((len(groups), len(columns)))
        with np.errstate(over="ignore", invalid="ignore"):
            rows = _Deviations(groups, codes, columns)
            rows.sum_squares_into(scatter)
            scatter = np.maximum(scatter - rows.count * rows.offset**2, 0)
            return cls(groups, rows.count, *_exact_sum(rows.centre, rows.offset), scatter)

    def __post_init__(self) -> None:
        shapes = {self.count.shape, self.mean.shape, self.remainder.shape}
        if shapes != {(len(self.groups), self.scatter.shape[-1])} or (self.count < 0).any():
            raise InputError("The counts, means and sums of squares do not match their groups.")
        if (self.squares < 0).any():
            raise InputError("A sum of squares is negative.")
        if not np.isfinite(self.scatter).all():
            raise InputError("Some values are too large to square. Give them in a larger unit.")

    @property
    def squares(self) -> Array:
        """Each column's sums of squared deviations, whose first axis sums to the pooled one."""
        return self.scatter

    @property
    def determined_mean(self) -> Array:
        """The means, NaN where there is no value."""
        return np.where(self.count > 0, self.mean, np.nan)

    def gap_from(self, point: Array) -> Array:
        """The means less a point, with the digits that rounding the means has lost."""
        return np.asarray((self.mean - point) + self.remainder)

    def merge(self, other: Self) -> Self:
        groups = self.groups.union(other.groups)
        ours, theirs = self.spread_over(groups), other.spread_over(groups)
        count = ours.count + theirs.count
        share = theirs.count / np.where(count > 0, count, 1)
        start = np.where(ours.count > 0, ours.mean, theirs.mean)
        our_gap, their_gap = ours.gap_from(start), theirs.gap_from(start)
        between = self._scatter_of(np.sqrt(ours.count * share) * (their_gap - our_gap))
        mean, remainder = _exact_sum(start, (1 - share) * our_gap + share * their_gap)
        return type(self)(groups, count, mean, remainder, ours.scatter + theirs.scatter + between)

    def emptied(self) -> Self:
        zeros = np.zeros_like(self.mean)
        return type(self)(self.groups, zeros, zeros, zeros, np.zeros_like(self.scatter))

    def spread_over(self, groups: Levels) -> Self:
        """The same moments on at least these groups, with zeros for the new ones."""
        spread = {
            name: Tally((self.groups,), getattr(self, name)).spread_over((groups,)).sums
            for name in self._grouped_fields()
        }
        return replace(self, groups=groups, **spread)

    def _grouped_fields(self) -> tuple[str, ...]:
        return ("count", "mean", "remainder", "scatter")

    def _scatter_of(self, gaps: Array) -> Array:
        return np.asarray(gaps**2)


@storable("joint-moments")
@dataclass(frozen=True, eq=False)
class JointMoments(Moments):
    """Complete rows, with cross products: `scatter` is a matrix a group, or one pooled matrix."""

    @classmethod
    def of(
        cls, groups: Levels, codes: Array, columns: Sequence[Array], pooled: bool = False
    ) -> Self:
        size = len(columns)
        scatter = np.zeros((1 if pooled else len(groups), size, size))
        with np.errstate(over="ignore", invalid="ignore"):
            rows = _Deviations(groups, codes, columns)
            for group, block in rows.by_group():
                excess = rows.count[group] * np.outer(rows.offset[group], rows.offset[group])
                scatter[0 if pooled else group] += block @ block.T - excess
            steps = np.arange(size)
            scatter[:, steps, steps] = np.maximum(scatter[:, steps, steps], 0)
            mean, remainder = _exact_sum(rows.centre, rows.offset)
        return cls(groups, rows.count, mean, remainder, scatter[0] if pooled else scatter)

    @property
    def pooled(self) -> bool:
        return self.scatter.ndim == 2

    @property
    def squares(self) -> Array:
        return np.atleast_2d(np.diagonal(self.scatter, axis1=-2, axis2=-1))

    def _grouped_fields(self) -> tuple[str, ...]:
        return ("count", "mean", "remainder") + ("scatter",) * (not self.pooled)

    def _scatter_of(self, gaps: Array) -> Array:
        return np.asarray(gaps.T @ gaps if self.pooled else gaps[:, :, None] * gaps[:, None, :])


class _Deviations:
    """A copy of the rows, sorted by group and less their group's rounded mean; 0 where missing.

    `centre` holds those means, and `offset` the means of what is left.
    """

    def __init__(self, groups: Levels, codes: Array, columns: Sequence[Array]) -> None:
        sizes = np.bincount(codes)
        self._found = np.flatnonzero(sizes)
        self._sizes = sizes[self._found]
        self._starts = self._sizes.cumsum() - self._sizes
        self.count, self.centre, self.offset = np.zeros((3, len(groups), len(columns)))
        self._values = np.empty((len(columns), len(codes)))
        # NumPy sorts short integers in linear time.
        order = np.argsort(codes.astype(np.min_scalar_type(len(groups))), kind="stable")
        step = max(_CELLS_IN_CACHE // max(len(codes), 1), 1)
        for some in (slice(start, start + step) for start in range(0, len(columns), step)):
            for column, copy in zip(columns[some], self._values[some], strict=True):
                column.take(order, out=copy, mode="clip")  # Any other mode writes through a buffer.
            self._subtract_means(some)

    def by_group(self) -> Iterator[tuple[int, Array]]:
        """Each group's rows, transposed so that sums run along memory."""
        for group, start, size in zip(self._found, self._starts, self._sizes, strict=True):
            yield int(group), self._values[:, start : start + size]

    def sum_squares_into(self, scatter: Array) -> None:
        scatter[self._found] = self._sums(np.square(self._values, out=self._values)).T

    def _subtract_means(self, columns: slice) -> None:
        block, missing = self._values[columns], None
        total = self._sums(block)
        count = np.broadcast_to(self._sizes, total.shape)
        if np.isnan(total).any():
            missing = np.isnan(block)
            block[missing] = 0
            count, total = self._sums(~missing), self._sums(block)
        centre = total / np.maximum(count, 1)
        block -= centre.repeat(self._sizes, axis=1)
        if missing is not None:
            block[missing] = 0
        cells = self._found, columns
        self.count[cells], self.centre[cells] = count.T, centre.T
        self.offset[cells] = (self._sums(block) / np.maximum(count, 1)).T

    def _sums(self, block: Array) -> Array:
        return np.add.reduceat(block, self._starts, axis=1, dtype=float)


def _exact_sum(first: Array, second: Array) -> tuple[Array, Array]:
    """The rounded sum and its rounding error, by Knuth's two-sum."""
    total = first + second
    part = total - first
    return total, (first - (total - part)) + (second - part)
