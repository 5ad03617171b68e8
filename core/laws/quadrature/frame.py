"""Coordinates in which every peak is about a unit wide, and long tails are short."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...types import Array
from .climbing import Peak

_STRAIGHT = 3.0
"""Within this many sds of a peak the coordinates are nearly linear. Beyond, they are logarithms."""
_CROWDING = 0.7


class Frame:
    """A shear about the first peak; then, on each axis, a sum of one arcsinh for each peak.

    With `first`, the shear removes the peak's correlations but leaves that axis alone, so that it
    depends on one coordinate only. Without, there is no shear.
    """

    def __init__(self, peaks: Sequence[Peak], first: int | None) -> None:
        self.centre, root = peaks[0].point, peaks[0].frame
        self.shear = np.diag(np.linalg.norm(root, axis=1))
        if first is not None:
            order = np.argsort(np.arange(len(root)) != first, kind="stable")
            lower = np.linalg.qr(root[order].T, mode="r").T
            self.shear[np.ix_(order, order)] = lower * np.sign(np.diag(lower))
        self.crowded: list[Array] = []
        self._axes = [_Axis() for _ in root]
        for peak in peaks:
            widths = 1 / np.linalg.norm(np.linalg.solve(peak.frame, self.shear), axis=0)
            for axis, place, width in zip(
                self._axes, self._sheared(peak.point), widths, strict=True
            ):
                axis.resolve(place, width)

    def crowd(self, axis: int, place: float, width: float) -> None:
        """Draw nodes towards a place on an axis that `is_alone`, down to a width in sds."""
        self.crowded.append(np.where(np.arange(len(self.centre)) == axis, place, self.centre))
        self._axes[axis].resolve(
            (place - self.centre[axis]) / self.shear[axis, axis], width, _CROWDING
        )

    def is_alone(self, axis: int) -> bool:
        return bool(np.count_nonzero(self.shear[axis]) == 1)

    def coordinates(self, points: Array) -> Array:
        result = self._sheared(points)
        for at, axis in enumerate(self._axes):
            result[:, at] = axis.forward(result[:, at])
        return result

    def points(self, coordinates: Array) -> tuple[Array, Array]:
        """And the logarithm of the volume that a unit of coordinates has there."""
        places = np.empty(coordinates.shape)
        log_volume = np.full(len(places), np.log(np.diag(self.shear)).sum())
        for at, axis in enumerate(self._axes):
            places[:, at] = axis.backward(coordinates[:, at])
            log_volume -= np.log(axis.slope(places[:, at]))
        return self.centre + places @ self.shear.T, log_volume

    def crowding(self, points: Array) -> Array:
        """How many times denser the nodes are than the peak that asks for the fewest would have."""
        result = np.ones(len(points))
        for axis, places in zip(self._axes, self._sheared(points).T, strict=True):
            result *= axis.slope(places) / axis.least_slope(places)
        return result

    def _sheared(self, points: Array) -> Array:
        return np.asarray(np.linalg.solve(self.shear, np.transpose(points - self.centre)).T)


class _Axis:
    def __init__(self) -> None:
        self._places, self._widths, self._strengths = np.empty((3, 0, 1))

    def resolve(self, place: float, width: float, strength: float = _STRAIGHT) -> None:
        if self.slope(np.array([place]))[0] * width < 0.7:
            self._places = np.vstack([self._places, [place]])
            self._widths = np.vstack([self._widths, [strength * width]])
            self._strengths = np.vstack([self._strengths, [strength]])

    def forward(self, x: Array) -> Array:
        return np.asarray(
            (self._strengths * np.arcsinh((x - self._places) / self._widths)).sum(axis=0)
        )

    def slope(self, x: Array) -> Array:
        return np.asarray((self._strengths / np.hypot(x - self._places, self._widths)).sum(axis=0))

    def least_slope(self, x: Array) -> Array:
        of_peaks = self._strengths[:, 0] == _STRAIGHT
        return np.asarray(
            _STRAIGHT / np.hypot(x - self._places, self._widths)[of_peaks].max(axis=0)
        )

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        near = self._places + self._widths * np.sinh(np.linspace(-26, 26, 209))
        x = np.union1d(
            near, self._places[0] + self._widths[0] * np.sinh(np.linspace(-120, 120, 2401))
        )
        return self.forward(x), x

    def backward(self, t: Array) -> Array:
        if len(self._places) == 1:
            return np.asarray(self._places[0] + self._widths[0] * np.sinh(t / _STRAIGHT))
        t, positions = np.unique(t, return_inverse=True)
        x = np.interp(t, *self._table)
        for _ in range(5):
            x -= (self.forward(x) - t) / self.slope(x)
        return np.asarray(x[positions])
