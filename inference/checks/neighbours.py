"""The density a step either side of a point, one unknown at a time, on any data.

It shows where a value lies in its full conditional, however vague the prior is.
"""

import numpy as np

from ...core.types import Array
from ...core.variables import Values
from ..programs.simulator import Simulator

_FARTHEST = 700.0
"""The logarithm of the largest float, nearly."""
_NUDGE, _MOST_ROUNDING = 1e-11, 0.1


class Neighbours:
    """Points are rows of the joint program's space.

    `most` entries of a variable are looked at: of a longer one, those marked in `among`, if any.
    """

    def __init__(self, simulator: Simulator, most: int, among: Values | None = None) -> None:
        self.space, variables = simulator.joint.space, simulator.joint.variables
        places = {name: np.ravel(at) for name, at in self.space.layout.places.items()}
        self.names: list[str] = []
        self.labels: list[str] = []
        self.positions: list[int] = []
        columns = []
        for name, variable in simulator.unknowns.items():
            size = len(places[name])
            entries = np.arange(size)
            if among and size > most and (marked := np.ravel(among[name])[:size]).any():
                entries = entries[marked]
            for part in np.linspace(0, len(entries) - 1, min(len(entries), most)):
                at = int(entries[round(part)])
                columns.append(places[name][at])
                self.names.append(name)
                self.positions.append(at)
                self.labels.append(variable.labels[at] if size == variable.size else name)
        self.columns = np.array(columns)
        supports = np.array([variables[name].support for name in self.names])
        self.discrete = supports == "discrete"
        self.transformed = (supports != "real") & ~self.discrete
        self._nudges = np.random.default_rng(0).uniform(-_NUDGE, _NUDGE, self.space.layout.size)
        for name, variable in variables.items():
            self._nudges[places[name]] *= not variable.discrete

    def heights(self, x: Array) -> Array:
        """The log density, with -inf wherever it is not a finite number."""
        heights = np.full(len(x), -np.inf)
        if (finite := np.isfinite(x).all(axis=1)).any():
            heights[finite] = self.space.log_densities(x[finite])
        return np.where(np.isfinite(heights), heights, -np.inf)

    @np.errstate(invalid="ignore")
    def is_ordinary(self, x: Array) -> Array:
        """Whether the model allows a point, and floats still tell it from its neighbours."""
        within = (np.abs(x[:, self.columns[self.transformed]]) < _FARTHEST).all(axis=1)
        here, nudged = np.split(self.heights(np.vstack([x, x * (1 + self._nudges)])), 2)
        return np.asarray(within & (np.abs(nudged - here) < _MOST_ROUNDING + 1e-6 * np.abs(here)))

    @np.errstate(invalid="ignore")
    def gains(self, x: Array, steps: Array) -> tuple[Array, Array]:
        """The change in log density on a step up, and down: [point, column]."""
        gains = np.full((len(x), 2 * len(self.columns)), np.nan)
        if (finite := np.isfinite(x).all(axis=1)).any():
            x, steps, columns = x[finite], steps[finite], self.columns
            new = np.hstack([x[:, columns] + steps, x[:, columns] - steps, x[:, columns[:1]]])
            heights = self.space.changed(x, np.r_[columns, columns, columns[0]], new)
            heights = np.where(np.isfinite(heights), heights, -np.inf)
            gains[finite] = heights[:, :-1] - heights[:, -1:]
        up, down = np.hsplit(gains, 2)
        return up, down

    @np.errstate(all="ignore")
    def widths(self, x: Array) -> Array:
        """About each full conditional's sd, from its curvature: a whole number if discrete."""
        first = np.where(self.discrete, 1, 0.02 * (1 + np.abs(x[:, self.columns])))
        bend = np.abs(np.add(*self.gains(x, first)))
        widths = first * np.where(np.isfinite(bend), np.clip(bend**-0.5, 1e-9, 200), 1)
        widths = np.where(self.transformed, np.minimum(widths, 3), widths)
        return np.where(self.discrete, np.maximum(np.floor(widths / 2), 1), widths)
