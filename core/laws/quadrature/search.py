"""Looking widely for every peak that holds mass, and at the far end of every axis."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...types import Array
from .climbing import Peak, climb, points_per_climb
from .integrand import LOGARITHMIC, Integrand, Unresolved

_SECONDS, _FEWEST_POINTS, _MOST_POINTS = 0.3, 300, 12_000
_NEGLIGIBLE = 30
_ROUNDS, _FLAT = 5, 1e-6


class Ends(NamedTuple):
    """Pairs of points on lines to infinity: a far one, and the farthest that has a density."""

    points: Array
    log_mass: Array
    """The log density for each e-fold of a plain number, or each unit of a logarithm."""
    axes: Array

    def endless(self, log_sizes: Array) -> Array:
        """For each line, whether a function of these sizes times the density fails to fall."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.diff(log_sizes + self.log_mass)[..., 0] > -_FLAT)


def find_peaks(integrand: Integrand) -> list[Peak]:
    """Those whose mass is not negligible, the heaviest first."""
    size, rng = len(integrand.start), np.random.default_rng(0)
    if not size:
        height = float(integrand.log_density(integrand.start))
        if height == -np.inf:
            raise Unresolved("nowhere", 0, integrand.start)
        return [Peak(integrand.start, height, np.eye(0))]
    effort = int(np.clip(_SECONDS / integrand.seconds, _FEWEST_POINTS, _MOST_POINTS * size))
    climbers = max(3, effort // points_per_climb(size) // 2)
    cloud = _cloud(integrand, effort // 6, rng)
    heights = integrand.log_density(cloud)
    possible = np.flatnonzero(heights > -np.inf)
    if not len(possible):
        raise Unresolved("nowhere", 0, integrand.start)
    chosen = np.union1d(np.argsort(-heights)[: climbers // 2], possible[: (climbers + 1) // 2])
    peaks, scanned = weighty(climb(integrand, cloud[chosen], [])), list[Peak]()
    for _ in range(_ROUNDS):
        fresh = [peak for peak in peaks[:3] if not any(peak is other for other in scanned)]
        if not fresh:
            break
        scanned.append(fresh[0])
        bumps = _bumps(integrand, fresh[0], effort // (6 * size))
        peaks = weighty(climb(integrand, bumps[:climbers], peaks))
    return peaks


def find_ends(integrand: Integrand, peak: Peak) -> Ends:
    """The lines pass beside the peak, since a funnel's very axis has no mass however high it is."""
    size = len(peak.point)
    beside = peak.point + peak.frame @ np.full(size, 0.37)
    points, masses, axes = [], [], []
    for axis, sign in product(range(size), (1, -1)):
        # A plain number may be the logarithm of a scale too, so it is followed both ways.
        steps = [np.geomspace(12, LOGARITHMIC - 20, 8)]
        if is_plain := integrand.limits[axis] != LOGARITHMIC:
            steps.append(np.logspace(20, 29, 3))
        for is_stretched, step in enumerate(steps):
            line = beside + sign * step[:, None] * np.eye(size)[axis]
            found = integrand.at(line, watching=False)
            logs = found.log_density + is_stretched * np.log(step)
            known = np.flatnonzero((logs > -np.inf) & (found.noise < _FLAT / 10))
            if len(last := known[-2:]) < 2:
                continue
            is_flat = abs(logs[last[1]] - logs[last[0]]) < _FLAT
            if is_plain and not is_stretched:
                beyond = integrand.log_density(beside + sign * 2000 * np.eye(size)[axis])
                counts = is_flat and beyond == -np.inf
            else:  # A line that stops short says nothing of its end, unless it has gone flat.
                counts = (
                    is_flat
                    or last[1] == len(step) - 1
                    or abs(line[last[1] + 1, axis]) > integrand.limits[axis]
                )
            if not counts and not is_plain and len(known) > 2:
                # Or unless it has risen as a power for as long as it could be computed.
                slopes = np.diff(logs[known[:3]]) / np.diff(step[known[:3]])
                counts, last = slopes.min() > 0.1 and np.ptp(slopes) < 0.01, known[:2]
            # Digits can be lost far out without a sign. A true tail has settled into a power.
            slopes = np.diff(logs[known]) / np.diff((np.log(step) if is_stretched else step)[known])
            if counts and (is_flat or last[1] < known[-1] or np.ptp(slopes[-4:]) < 0.01):
                points.append(line[last])
                masses.append(logs[last])
                axes.append(axis)
    return Ends(
        np.reshape(points, (len(axes), 2, size)), np.reshape(masses, (-1, 2)), np.array(axes)
    )


def weighty(peaks: list[Peak]) -> list[Peak]:
    peaks = sorted(peaks, key=lambda peak: -peak.log_mass)
    return [peak for peak in peaks if peak.log_mass >= peaks[0].log_mass - _NEGLIGIBLE]


def _cloud(integrand: Integrand, count: int, rng: np.random.Generator) -> Array:
    """The start; then points whose coordinates are hints, or lie at any distance from the start."""
    shape = count, len(integrand.start)
    reach = np.arcsinh(np.where(integrand.limits == LOGARITHMIC, 30, 1e9))
    cloud = integrand.start + np.sinh(reach * rng.uniform(-1, 1, shape) * rng.random((count, 1)))
    if len(integrand.hints):
        hinted = np.take_along_axis(
            integrand.hints, rng.integers(0, len(integrand.hints), shape), 0
        )
        cloud = np.where(rng.random(shape) < rng.uniform(0, 2, (count, 1)), hinted, cloud)
    return np.vstack([integrand.start, cloud])


def _bumps(integrand: Integrand, peak: Peak, count: int) -> Array:
    """The other local maxima along each axis through a peak, however low, the highest first."""
    points, heights = [], []
    for axis, centre in enumerate(peak.point):
        width, hints = np.linalg.norm(peak.frame[axis]), integrand.hints[: count // 4, axis]
        reach = 40 if integrand.limits[axis] == LOGARITHMIC else 1e6 * width + 10 * abs(centre)
        even = np.linspace(-1, 1, count // 2)
        values = [centre + width * np.sinh(even * np.arcsinh(reach / width)), hints]
        if len(hints):
            low, high = np.quantile(hints, [0.01, 0.99])
            values.append(np.linspace(low, high, count // 2))
        places = np.unique(np.concatenate(values))
        line = np.where(np.arange(len(peak.point)) == axis, places[:, None], peak.point)
        along = np.pad(integrand.log_density(line), 1, constant_values=-np.inf)
        top = (along[1:-1] > along[:-2]) & (along[1:-1] >= along[2:]) & (peak.distance(line) > 1)
        points.append(line[top])
        heights.append(along[1:-1][top])
    return np.concatenate(points)[np.argsort(-np.concatenate(heights))]
