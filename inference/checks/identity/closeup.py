"""A second look at a point that disagrees, along the line from it to a typical one.

log(1 + erf(x)) and log(1 - p) run out of digits long before they underflow: they descend in
steps, and then drop to -inf. A slip is smooth, and a true edge is reached with all digits intact.
"""

import math

import numpy as np
from scipy.special import expit

from ....core.types import Array
from ....core.variables import Values
from .comparison import Comparison
from .tolerance import EPSILON

CANCELLED = math.log(16 * EPSILON)
"""The depth at which a chance that was computed as 1 - p has no digit left."""

_WINDOWS = (0.03, 0.1, 0.01, 0.3, 0.003, 1e-3, 1e-5)
"""Shares of the line. One must span several steps, and not reach where they have faded."""
_WINDOW_POINTS, _SAFETY = 12, 40
_HALVINGS = 40
# Along the line, as logits: as near to its ends as is worth telling apart.
_NEAREST, _FURTHEST = -700.0, 21.0
_FEW = 4


class Line:
    """From a typical point to `end`. Discrete variables keep the states that they have there."""

    def __init__(self, comparison: Comparison, end: Values) -> None:
        self._comparison, self._end = comparison, end
        self._start = next((x for x in comparison.anchors if x is not end), end)

    def at(self, share: float) -> Values:
        variables = self._comparison.program.variables
        return {
            name: value
            if variables[name].discrete
            else np.asarray(self._start[name] + share * (value - self._start[name]))
            for name, value in self._end.items()
        }

    def is_finite_at(self, share: float) -> bool:
        return bool(np.isfinite(self._comparison.heights([self.at(share)])).all())

    def is_finite_but_for_its_end(self) -> bool:
        return self.is_finite_at(expit(_FURTHEST))

    def last_finite(self) -> Values:
        inner, outer = _NEAREST, _FURTHEST
        for _ in range(_HALVINGS):
            middle = (inner + outer) / 2
            inner, outer = (middle, outer) if self.is_finite_at(expit(middle)) else (inner, middle)
        return self.at(expit(inner))

    def depth_of_states(self) -> float:
        """How unlikely the discrete part of the end is, to whichever side finds it likelier."""
        comparison = self._comparison
        if not any(each.discrete for each in comparison.program.variables.values()):
            return 0.0
        here, typical = comparison.heights([self.at(0), self._start])
        return float(np.fmax(*(here - typical)))

    def has_steps(self, size: float, in_model: bool = False) -> bool:
        """Whether the difference is so uneven, all around the end, as to be off by `size`."""
        for window in _WINDOWS:
            shares = 1 - window * np.linspace(0, 1, _WINDOW_POINTS)
            model, claim = self._comparison.heights(list(map(self.at, shares))).T
            with np.errstate(invalid="ignore"):
                steps = min(unevenness(model - claim), unevenness(model) if in_model else np.inf)
            if _SAFETY * steps >= size:
                return True
        return False


def allow_for_steps(comparison: Comparison) -> float:
    """Widen the tolerance where lost digits explain a departure, up to one that they do not.

    If most typical points depart, only the model's own steps excuse that, as a histogram has
    steps too. Nothing is confirmed then, and the result is their size. Otherwise it is zero.
    """
    if comparison.agrees:
        return 0.0
    departures = np.abs(comparison.gap - comparison.constant)
    departing = [at for at in comparison.worst_first if departures[at] > comparison.tolerance[at]]
    is_widespread = comparison.typical[departing].sum() > comparison.typical.sum() / 2
    if is_widespread:
        departing = [at for at in departing if comparison.typical[at]][:_FEW]
    for at in departing:
        line = Line(comparison, comparison.points[at])
        is_rare = (
            not is_widespread and math.log(departures[at]) < CANCELLED - line.depth_of_states()
        )
        if not (is_rare or line.has_steps(departures[at], in_model=is_widespread)):
            return 0.0
        if not is_widespread:
            comparison.tolerance[at] += departures[at]
    return float(departures[departing].max()) if is_widespread else 0.0


def unevenness(heights: Array) -> float:
    """A median, so that a true jump or kink in a density does not count."""
    differences = np.abs(np.diff(heights, 3))
    return float(np.median(np.where(np.isfinite(differences), differences, 0)))
