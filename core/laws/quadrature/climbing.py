"""Newton's method from many starts at once, with differences on a scale that each start learns."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...types import Array
from .integrand import LOGARITHMIC, Integrand

_STEP = 0.25
_STRIDES = np.array([1 / 256, 1 / 32, 1 / 4, 1, 2, 8, 32])
_ITERATIONS, _SETTLED, _HOPELESS = 100, 0.01, 60
_WIDEST_LOGARITHM = 1.5
"""A density that is flat in a logarithm for a stretch still ends within about this."""


class Peak(NamedTuple):
    point: Array
    height: float
    frame: Array
    """A square root of the covariance that the curvature implies."""

    @property
    def log_mass(self) -> float:
        return self.height + float(np.linalg.slogdet(self.frame)[1])

    def distance(self, points: Array) -> Array:
        offsets = np.linalg.solve(self.frame, np.transpose(points - self.point))
        return np.asarray(np.linalg.norm(offsets, axis=0))


def points_per_climb(dimension: int) -> int:
    return 20 * (dimension * (dimension + 1) + len(_STRIDES))


@np.errstate(all="ignore")
def climb(integrand: Integrand, starts: Array, known: list[Peak]) -> list[Peak]:
    """The known peaks and those that the starts lead to, the highest first."""
    heights = integrand.log_density(starts)
    points, heights = starts[heights > -np.inf], heights[heights > -np.inf]
    frames = np.eye(starts.shape[1]) * (0.5 + 1e-3 * np.abs(points[:, None]))
    peaks = list(known)
    for turn in range(_ITERATIONS):
        if not len(points):
            break
        points, higher, frames, steady = _improve(integrand, points, heights, frames)
        gains, heights = higher - heights, higher
        done = (steady & (gains < _SETTLED)) | (turn == _ITERATIONS - 1)
        best = max([heights.max(), *(peak.height for peak in peaks)])
        going = (turn < 12) | (heights + _HOPELESS * (1 + gains) > best)
        for at in np.argsort(-heights):
            peak = Peak(points[at], heights[at], frames[at])
            if any(p.distance(peak.point) < 1 and p.height > peak.height - 1 for p in peaks):
                going[at] = False
            elif done[at]:
                peaks.append(peak)
            elif going[at] and steady[at]:
                going &= (peak.distance(points) > 0.5) | (heights >= peak.height)
        going &= ~done
        points, heights, frames = points[going], heights[going], frames[going]
    return sorted(peaks, key=lambda peak: -peak.height)


def _improve(
    integrand: Integrand, points: Array, heights: Array, frames: Array
) -> tuple[Array, Array, Array, Array]:
    """One step: better points, their heights, better frames, and which frames hardly changed."""
    count, size = points.shape
    pairs = list(combinations(range(size), 2))
    axes = np.eye(size)
    half = np.vstack([axes, *(axes[i] + axes[j] for i, j in pairs)])
    stencil = points[:, None] + _STEP * np.vstack([half, -half]) @ frames.mT
    around = integrand.log_density(stencil)
    # Far from a peak the density is so low that a change of one would be lost in rounding.
    rises = (around - heights[:, None]) / np.maximum(1, 1e-6 * np.abs(heights))[:, None]
    blocked = ~(np.abs(rises) < 1e100).all(axis=1)
    up, down = np.split(np.where(blocked[:, None], 0, rises), 2, axis=1)
    slope, bend = (up - down)[:, :size] / (2 * _STEP), -(up + down) / _STEP**2
    curvature = axes * bend[:, None, :size]
    for at, (i, j) in enumerate(pairs, size):
        curvature[:, i, j] = curvature[:, j, i] = (bend[:, at] - bend[:, i] - bend[:, j]) / 2
    values, vectors = np.linalg.eigh(curvature)
    capped = frames * (integrand.limits == LOGARITHMIC)[:, None] / _WIDEST_LOGARITHM
    firm = (vectors * np.abs(values)[:, None]) @ vectors.mT + capped.mT @ capped
    values, vectors = np.linalg.eigh(firm)
    values = np.where(blocked[:, None], 25, np.maximum(values, 0.01))
    newton = frames @ (vectors / values[:, None]) @ vectors.mT @ slope[..., None]
    line = points[:, None] + _STRIDES[:, None] * newton.mT
    tried = np.concatenate([points[:, None], stencil, line], axis=1)
    found = np.column_stack([heights, around, integrand.log_density(line)])
    best = np.arange(count), found.argmax(axis=1)
    factors = np.maximum(values**-0.5, 1 / 30)
    steady = (np.abs(np.log(factors)) < 0.4).all(axis=1)
    return (
        tried[best],
        found[best],
        _resolvable(frames @ vectors * factors[:, None], points),
        steady,
    )


def _resolvable(frames: Array, points: Array) -> Array:
    """The same ellipsoids, as triangles, and no thinner than the last digits of their centres."""
    floor = np.eye(points.shape[1]) * (1e-15 * np.abs(points[:, None]) + 1e-60)
    return np.asarray(np.linalg.qr(np.concatenate([frames.mT, floor], axis=1), mode="r").mT)
