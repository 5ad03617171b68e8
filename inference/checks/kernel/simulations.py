"""Which data sets to try a step on. Any choice that looks only at the data is fair."""

import numpy as np
from scipy import stats

from ....core.types import Array
from ....core.variables import Values
from ...programs.simulator import Simulator

_CANDIDATES, _MOST_TRIES, _ATYPICAL = 4, 25, 0.15


class Simulations:
    """Where the prior seldom gives data like the real ones, half are picked to resemble them."""

    def __init__(self, simulator: Simulator, pilot: int, rng: np.random.Generator) -> None:
        self._simulator, self._rng = simulator, rng
        places = self._places(simulator.simulate(pilot, pilot, rng))
        self._is_picky = bool(np.any(np.minimum(places[0], 1 - places[0]) < _ATYPICAL))

    def take(self, count: int) -> Values:
        wanted = count * (_CANDIDATES if self._is_picky else 1)
        drawn = self._simulator.simulate(wanted, _MOST_TRIES * count, self._rng)
        if not self._is_picky:
            return drawn
        places = self._places(drawn)
        nearest = np.argsort(np.linalg.norm(places[1:] - places[0], axis=1), kind="stable")
        others = self._rng.permutation(nearest[count // 2 :])
        return rows_of(drawn, np.concatenate([nearest[: count // 2], others])[:count])

    def _places(self, drawn: Values) -> Array:
        """The real data, then each simulation: the rank of its size and spread, from 0 to 1."""
        summaries = []
        for name, real in self._simulator.data.items():
            flat = np.concatenate([[real], drawn[name]]).reshape(1 + len(drawn[name]), -1)
            summaries += [np.abs(flat).mean(axis=1), flat.std(axis=1)]
        if not summaries:
            return np.empty((1, 0))
        return np.asarray(stats.rankdata(summaries, axis=1).T / (len(summaries[0]) + 1))


def rows_of(values: Values, chosen: Array) -> Values:
    return {name: each[chosen] for name, each in values.items()}
