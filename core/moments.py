"""Counts, means and centred sums of squares by group: the statistics of the Gaussian models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .errors import InputError
from .levels import Levels
from .storable import storable
from .tally import Tally
from .types import Array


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
        count, centre, offset, scatter = np.zeros((4, len(groups), len(columns)))
        with np.errstate(over="ignore", invalid="ignore"):
            for group, block in _blocks(codes, columns):
                count[group], centre[group], offset[group] = _centre(block)
                scatter[group] = np.square(block, out=block).sum(axis=1)
            scatter = np.maximum(scatter - count * offset**2, 0)
            return cls(groups, count, *_exact_sum(centre, offset), scatter)

    def __post_init__(self) -> None:
        shapes = {self.count.shape, self.mean.shape, self.remainder.shape}
        if shapes != {(len(self.groups), self.scatter.shape[-1])} or (self.count < 0).any():
            raise InputError("The counts, means and sums of squares do not match their groups.")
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
        share = theirs.count / np.maximum(count, 1)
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
        count, centre, offset = np.zeros((3, len(groups), size))
        scatter = np.zeros((1 if pooled else len(groups), size, size))
        with np.errstate(over="ignore", invalid="ignore"):
            for group, block in _blocks(codes, columns):
                count[group], centre[group], offset[group] = _centre(block)
                excess = count[group] * np.outer(offset[group], offset[group])
                scatter[0 if pooled else group] += block @ block.T - excess
            mean, remainder = _exact_sum(centre, offset)
        return cls(groups, count, mean, remainder, scatter[0] if pooled else scatter)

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


def _blocks(codes: Array, columns: Sequence[Array]) -> Iterator[tuple[int, Array]]:
    """A copy of each group's rows, transposed so that sums run along memory."""
    # Levels number at most a thousand, and NumPy sorts short integers in linear time.
    order = np.argsort(codes.astype(np.int16), kind="stable")
    ordered = np.empty((len(columns), len(codes)))
    for column, copy in zip(columns, ordered, strict=True):
        column.take(order, out=copy, mode="clip")  # Any other mode writes through a buffer.
    sizes = np.bincount(codes)
    ends = sizes.cumsum()
    for group in np.flatnonzero(sizes):
        yield int(group), ordered[:, ends[group] - sizes[group] : ends[group]]


def _centre(block: Array) -> tuple[Array, Array, Array]:
    """Subtract the rounded means in place, and put 0 for a missing cell.

    Return the counts, those means, and the means of what is left.
    """
    count, total, missing = np.full(len(block), block.shape[1]), block.sum(axis=1), None
    if np.isnan(total).any():
        missing = np.isnan(block)
        block[missing] = 0
        count, total = count - missing.sum(axis=1), block.sum(axis=1)
    centre = total / np.maximum(count, 1)
    block -= centre[:, None]
    if missing is not None:
        block[missing] = 0
    return count, centre, block.sum(axis=1) / np.maximum(count, 1)


def _exact_sum(first: Array, second: Array) -> tuple[Array, Array]:
    """The rounded sum and its rounding error, by Knuth's two-sum."""
    total = first + second
    part = total - first
    return total, (first - (total - part)) + (second - part)
