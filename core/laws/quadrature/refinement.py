"""Ever finer rules in one frame, each judged by how far it moved the answers of the last.

The rules share no node, and each has its own shift, so that they do not share an error either.
"""

from collections.abc import Sequence

import numpy as np

from ...types import Array
from .climbing import Peak
from .frame import Frame
from .integrand import Integrand, Measured
from .lattice import Lattice, Rule, grow

DIVERGES = 1e-3
"""An integral that has this share at the limits is taken to have no finite value."""
_COARSEST, _EPSILON = 1.35, float(np.finfo(float).eps)
_CHEAP, _USUAL_REACH = 1e-5, 9.0
_OF_VARIANCES = 0.2
"""How much a variance's relative error counts, beside that of a mean in sds."""


class Refinement:
    def __init__(
        self, integrand: Integrand, peaks: Sequence[Peak], frame: Frame, aim: float
    ) -> None:
        self.integrand, self.frame, self.aim = integrand, frame, aim
        self.rules: list[Rule] = []
        self.changes: list[float] = []
        self.far = np.empty((0, len(frame.centre))), np.empty(0)
        """Nodes at the limits where some moment still had weight, and their weights."""
        self.beyond = 0.0
        """The estimated share of the mass, or of a moment, that lies outside the last rule."""
        self.worst_axis = 0
        self._peaks = np.array([peak.point for peak in peaks])
        self._origin = np.nan_to_num(integrand.at(self._peaks[:1]).means)
        self._exists = np.ones(1 + 2 * len(self._origin), dtype=bool)
        self._answers: Array | None = None
        self._digits = 0.0
        self._rng = np.random.default_rng(0)

    @property
    def change(self) -> float:
        """The last change, unless it is smaller than the earlier ones make credible."""
        if len(self.changes) < 2:
            return self.changes[0] if self.changes else np.inf
        *earlier, before, last = self.changes
        return max(
            last, before * min(1, before / max([1e-300, *earlier[-1:]] if earlier else [1])) ** 2
        )

    @property
    def noise(self) -> float:
        """From rounding: in the log density, and in a mean that is far larger than its sd."""
        return self.rules[-1].noise + self._digits

    @property
    def error(self) -> float:
        return self.change + self.beyond + self.noise

    def refine(self, most_nodes: float) -> None:
        size, seeds = len(self.frame.centre), np.vstack([self._peaks, *self.frame.crowded])
        volume = _COARSEST**size / 2 ** len(self.rules) if size else 1.0
        if self.rules:
            last = self.rules[-1]
            seeds = np.vstack(
                [seeds, last.points[last.inner & (last.weights > 1e-3 * self.aim / len(last.keys))]]
            )
        if size == 1 and self.integrand.seconds < _CHEAP and not self.frame.crowded:
            # Growing along a line takes a call for every two nodes, so start with most of them.
            inner = last.points[last.inner] if self.rules else self._peaks
            ends = self.frame.coordinates(inner)
            reach = volume if self.rules else _USUAL_REACH
            line = np.arange(ends.min() - reach, ends.max() + reach + volume, volume)
            seeds = np.vstack([seeds, self.frame.points(line[:, None])[0]])
        lattice = Lattice(self.frame, volume, self._rng.uniform(-1, 1, size))
        least = self.aim / 10 ** (1 + size / 4)
        rule, found = grow(self.integrand, lattice, seeds, self._sizes, least, most_nodes)
        self._look_outwards(rule, self._sizes(found) * rule.weights)
        self._compare(rule, found)
        self.rules.append(rule)

    def _sizes(self, found: Measured) -> Array:
        """One, and then what the first and the second moment of each quantity integrate."""
        sizes = np.hypot(found.means - self._origin, found.spreads)
        stacked = np.vstack([np.ones((1, sizes.shape[1])), sizes, sizes**2])
        return np.where(self._exists[:, None] & np.isfinite(stacked), stacked, 0)

    def _look_outwards(self, rule: Rule, parts: Array) -> None:
        shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
        at_wall = shares[:, rule.walled].sum(axis=1)
        endless = (at_wall > DIVERGES) & (at_wall > 1e3 * at_wall[0])
        if endless.any():
            worst = np.unique((shares[endless] * rule.walled).argmax(axis=1))
            points, weights = self.far
            self.far = (
                np.vstack([points, rule.points[worst]]),
                np.append(weights, rule.weights[worst]),
            )
            self._exists &= ~endless
        # A wall hides a tail of unknown length, of which a finer rule's last nodes see ever less.
        outside = shares[:, ~rule.inner].sum(axis=1) + at_wall * 3 / min(rule.lattice.unit, 1)
        self.beyond = float((outside * self._importance).max()) if len(self.frame.centre) else 0.0

    def _compare(self, rule: Rule, found: Measured) -> None:
        coordinates = rule.lattice.coordinates(rule.lattice.nodes(rule.keys)).T
        values = np.vstack(
            [np.nan_to_num(found.means - self._origin, posinf=0, neginf=0), coordinates]
        )
        squares = np.vstack([self._sizes(found)[1 + len(self._origin) :], coordinates**2])
        means, seconds = values @ rule.weights, squares @ rule.weights
        # Where there is no variance, the mean absolute deviation stands in for the sd.
        sds = np.maximum(
            np.sqrt(np.abs(seconds - means**2) * (seconds > 0)),
            np.abs(values - means[:, None]) @ rule.weights,
        )
        sds += 1e-300
        digits = _EPSILON * np.abs(np.append(self._origin, np.zeros(len(coordinates)))) / sds
        is_constant = digits > 1e-2
        self._digits = float(2 * digits[~is_constant].max(initial=0))
        answers = np.concatenate([[rule.log_integral], means, seconds])
        if self._answers is not None:
            ones = np.ones(len(coordinates))
            first, second = np.split(self._importance[1:], 2)
            counts = np.concatenate([[1], first, ones, second, _OF_VARIANCES * ones])
            counts[1:] *= np.tile(~is_constant, 2)
            moves = (
                counts
                * np.abs(answers - self._answers)
                / np.concatenate([[1], sds, sds**2 + seconds + 1e-300])
            )
            self.changes.append(float(moves.max()))
            self.worst_axis = int(np.argmax([*moves[1 + len(first) :][: len(ones)], -1]))
        self._answers = answers

    @property
    def _importance(self) -> Array:
        counts = np.repeat([1, 1, _OF_VARIANCES], [1, *[len(self._origin)] * 2])
        return np.asarray(self._exists * counts)
