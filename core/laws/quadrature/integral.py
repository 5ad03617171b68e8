"""Deciding how far to refine, and what a finished integral can tell."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from scipy.integrate import cumulative_simpson

from ...system.progress import progress_bar
from ...types import Array
from .climbing import Peak, climb
from .frame import Frame
from .integrand import Cause, Integrand, Unresolved
from .lattice import Rule
from .refinement import DIVERGES, Refinement
from .search import Ends, find_ends, find_peaks

MOST_COORDINATES = 4
# By the number of coordinates: the error that is sought, and the points that it takes at least.
_AIMS = (1e-9, 1e-10, 1e-9, 1e-6, 5e-6)
_TYPICAL_POINTS = (1, 400, 1_200, 6_000, 30_000)
_MOST_NODES = (1, 30_000, 200_000, 500_000, 700_000)
_MOST_BREAKS, _BREAK_WIDTHS = (0, 200, 40, 2, 1), (1, 1e-9, 1e-6, 1e-2, 3e-2)
_MOST_PEAKS = 24
_PATIENCE = 4.0
"""Seconds of work after which an answer within the tolerance will do, short of the aim."""
_FINER, _SECONDS_A_MARGINAL = 64, 0.1


def typical_points(coordinates: int) -> int:
    return _TYPICAL_POINTS[coordinates]


@np.errstate(all="ignore")
def integrate(
    integrand: Integrand,
    tolerance: float = 1e-4,
    seconds: float = 120.0,
    peaks: Sequence[Peak] = (),
) -> "Integral":
    """Raises `Unresolved` unless the estimated error, in posterior sds, is within `tolerance`."""
    peaks = list(peaks) or find_peaks(integrand)
    ends = find_ends(integrand, peaks[0])
    for line in np.flatnonzero(ends.endless(np.zeros(2))):
        raise Unresolved("improper", int(ends.axes[line]), ends.points[line, 1])
    _require_few(integrand, peaks)
    aim = min(max(_AIMS[len(integrand.start)], integrand.aim), tolerance / 2)
    best = _best_frame(integrand, peaks, aim, seconds)
    # Growing a rule can come upon ground that the search missed.
    highest = best.rules[-1].points[best.rules[-1].weights.argmax()]
    if integrand.log_density(highest) > max(peak.height for peak in peaks) + 1:
        peaks = sorted(climb(integrand, highest[None], peaks), key=lambda peak: -peak.log_mass)
        best = _best_frame(integrand, peaks, aim, seconds)
    _finish(best, tolerance, seconds)
    if not best.error <= tolerance:
        raise _failure(best)
    return Integral(best, peaks, ends)


def _require_few(integrand: Integrand, peaks: list[Peak]) -> None:
    """Where many were found, more were missed. Points along one plateau count once."""
    if len(peaks) > _MOST_PEAKS:
        points, heights = np.array([p.point for p in peaks]), np.array([p.height for p in peaks])
        nearest = np.array([np.argsort(peak.distance(points))[1] for peak in peaks])
        between = integrand.log_density((points + points[nearest]) / 2)
        if (between < np.minimum(heights, heights[nearest]) - 1).sum() > _MOST_PEAKS:
            spread = np.ptp(points, axis=0) / np.linalg.norm(peaks[0].frame, axis=1)
            raise Unresolved("modes", int(spread.argmax()), points[0])


def _best_frame(integrand: Integrand, peaks: list[Peak], aim: float, seconds: float) -> Refinement:
    """A shear suits a correlated peak, but turns a long tail askew. Coarse rules decide."""
    size, root = len(integrand.start), peaks[0].frame
    independence = float(np.prod(np.abs(np.diag(root)) / np.linalg.norm(root, axis=1)))
    firsts: list[int | None] = [None] * int(independence > 0.2) + [0] * int(independence < 0.9)
    breaks = _breaks(integrand, peaks)
    if breaks:
        firsts = [None] * (independence > 0.2 or len(breaks) > 1) + [*breaks][: len(breaks) == 1]
    if integrand.aligned:
        firsts = [None]
    trials = [
        Refinement(integrand, peaks, _frame(integrand, peaks, first), aim) for first in firsts
    ]
    is_cheap = typical_points(size) * integrand.seconds < 0.5
    for trial in trials:
        for _ in range(2 + (len(trials) > 1 and is_cheap)):
            trial.refine(min(_MOST_NODES[size], seconds / integrand.seconds))

    def nodes_needed(trial: Refinement) -> float:
        digits = -np.log(np.clip(trial.change, aim, 0.5))
        return float(len(trial.rules[-1].keys) / digits**size)

    return min(trials, key=nodes_needed)


def _breaks(integrand: Integrand, peaks: list[Peak]) -> dict[int, Array]:
    """Those near a peak, unless there are so many that each is slight."""
    found = {}
    for axis, places in integrand.breaks.items():
        sds = [np.abs(places - p.point[axis]) / np.linalg.norm(p.frame[axis]) for p in peaks]
        near = places[np.min(sds, axis=0) < 20]
        if 0 < len(near) <= _MOST_BREAKS[len(integrand.start)]:
            found[axis] = near
    return found


def _frame(integrand: Integrand, peaks: list[Peak], first: int | None) -> Frame:
    frame = Frame(peaks, first)
    for axis, places in _breaks(integrand, peaks).items():
        for place in places if frame.is_alone(axis) else ():
            frame.crowd(axis, place, _BREAK_WIDTHS[len(integrand.start)])
    return frame


def _finish(best: Refinement, tolerance: float, seconds: float) -> None:
    size, cost = len(best.frame.centre), best.integrand.seconds
    most = min(_MOST_NODES[size], seconds / 2 / cost)
    with progress_bar("Integrating", 100) as bar:
        while best.change > max(best.aim, best.noise, best.beyond / 10):
            nodes = 2 * len(best.rules[-1].keys)
            is_long = nodes * cost > _PATIENCE * (1 if size < 3 else 2)
            if nodes > most or (is_long and best.error < tolerance / 10):
                return
            if nodes * cost > 1 and len(best.changes) > 3:
                rate = min((best.changes[-1] / max(best.changes[-4:-2])) ** 0.5, 1)
                if best.change * rate ** (1 + np.log2(most / nodes)) > 10 * tolerance:
                    return
            best.refine(4 * most)
            bar.update(max(0, min(100 * np.log(best.change) / np.log(best.aim), 100) - bar.n))


def _failure(best: Refinement) -> Unresolved:
    rule = best.rules[-1]
    if best.beyond > max(best.change / 10, best.noise) and rule.walled.any():
        point = rule.points[(rule.weights * rule.walled).argmax()]
        reach = np.abs(best.frame.coordinates(point[None])[0])
        return Unresolved(
            "tail" if reach.max() > 7 else "edge", int(reach.argmax()), point, best.error
        )
    cause: Cause = "rounding" if best.noise > best.change / 10 else "rough"
    return Unresolved(cause, best.worst_axis, rule.points[rule.weights.argmax()], best.error)


class Integral:
    """`rules` are ever finer. `error` is estimated from how much the last two differ."""

    def __init__(self, found: Refinement, peaks: list[Peak], ends: Ends) -> None:
        self.integrand, self.peaks, self.rules, self.rule = (
            found.integrand,
            peaks,
            found.rules,
            found.rules[-1],
        )
        self.error, self.log_integral = found.error, self.rule.log_integral
        self.distribution = cache(self._distribution)
        self.changes = found.changes
        """The estimated error of each rule but the last."""
        self.aim, self._far, self._ends = found.aim, found.far, ends

    @property
    def far_points(self) -> Array:
        """Where to look at a function, to tell whether its integral is finite."""
        return np.vstack([self._far[0], *self._ends.points])

    @np.errstate(all="ignore")
    def diverges(self, sizes: Array, integrals: Array) -> Array:
        """For functions with these sizes at the `far_points`, and these sums under the rule."""
        walls, lines = np.split(sizes, [len(self._far[1])], axis=1)
        rising = self._ends.endless(np.log(lines).reshape(len(sizes), len(self._ends.axes), 2))
        return np.asarray(rising.any(axis=1) | (walls @ self._far[1] > DIVERGES / 10 * integrals))

    @np.errstate(all="ignore")
    def _distribution(self, axis: int) -> tuple[Array, Array, float]:
        """A fine table of one coordinate's cdf, by Fourier interpolation of slices; its error."""
        rule, error = self.rule, self.error
        if not rule.lattice.frame.is_alone(axis):
            frame, aim = _frame(self.integrand, self.peaks, axis), max(20 * self.aim, error)
            again, used = Refinement(self.integrand, self.peaks, frame, aim), 0
            most = max(len(rule.keys) / 8, _SECONDS_A_MARGINAL / self.integrand.seconds)
            while len(again.rules) < 2 or (again.change > aim and used < most):
                again.refine(np.inf)
                used = len(again.rules[-1].keys)
            rule, error = again.rules[-1], again.error
        slices = rule.lattice.nodes(rule.keys)[:, axis]
        low = slices.min() - 2
        masses = np.bincount(slices - low, rule.weights, (np.ptp(slices) + 6) | 1)
        finer = _FINER if len(masses) < 4000 else 4
        density = np.fft.irfft(np.fft.rfft(masses), finer * len(masses))
        cdf = cumulative_simpson(density, initial=0)
        nodes = np.zeros((len(cdf), rule.points.shape[1]))
        nodes[:, axis] = low + np.arange(len(cdf)) / finer
        return rule.lattice.frame.points(rule.lattice.coordinates(nodes))[0][:, axis], cdf, error

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Independent draws, by rejection from under a ceiling over each node's cell."""
        if not self.rule.points.size:
            return np.empty((count, 0))
        drawn, margin = self.rule.points[:0], 1.3
        while len(drawn) < count:
            wanted = 1.2 * margin * self._ceilings.sum() * (count - len(drawn)) + 8
            points, ratios = self.scatter(int(min(wanted, 200_000)), rng)
            if ratios.max() > margin:
                drawn, margin = drawn[:0], 1.3 * ratios.max()
            else:
                drawn = np.vstack([drawn, points[margin * rng.random(len(points)) < ratios]])
        return drawn[:count]

    @np.errstate(all="ignore")
    def scatter(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random points, and their importance weights: the density over its ceiling."""
        if not self.rule.points.size:
            return self.rule.points, np.ones(1)
        rule, lattice, size = self.rule, self.rule.lattice, self.rule.points.shape[1]
        cells = rng.choice(len(rule.keys), count, p=self._ceilings / self._ceilings.sum())
        # These boxes, one about each node, tile the space.
        within = rng.uniform(-1, 1, (count, size)) * np.where(np.arange(size), 1, 0.5)
        nodes = lattice.nodes(rule.keys[cells]) + within
        points, log_volumes = lattice.frame.points(lattice.coordinates(nodes))
        logs = self.integrand.log_density(points) + log_volumes - self.log_integral
        return points, np.exp(logs) * lattice.volume / self._ceilings[cells]

    @cached_property
    def _ceilings(self) -> Array:
        rule: Rule = self.rule
        highest = rule.weights
        for step in rule.lattice.to_neighbours:
            at = np.searchsorted(rule.keys, rule.keys + step) % len(rule.keys)
            highest = np.maximum(highest, rule.weights[at] * (rule.keys[at] == rule.keys + step))
        return highest
