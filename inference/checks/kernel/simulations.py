"""Which data sets to try a step on. Any choice that looks only at the data is fair."""

import numpy as np
from scipy import stats

from ....core.types import Array
from ....core.variables import Values
from ...programs.simulator import Simulator

_CANDIDATES, _MOST_TRIES = 4, 25
_ATYPICAL, _VAGUE = 0.25, 30


class Simulations:
    """Where a vague prior seldom gives data like the real, half are picked to resemble them."""

    def __init__(self, simulator: Simulator, pilot: int, rng: np.random.Generator) -> None:
        self._simulator, self._rng = simulator, rng
        summaries = self._summaries(simulator.simulate(pilot, pilot, rng))
        place, (low, high) = _places(summaries)[0], np.quantile(summaries, [0.1, 0.9], axis=0)
        is_rare = (np.minimum(place, 1 - place) < _ATYPICAL) & (high > _VAGUE * low)
        self._is_picky = bool(is_rare.any())

    def take(self, count: int) -> Values:
        wanted = count * (_CANDIDATES if self._is_picky else 1)
        drawn = self._simulator.simulate(wanted, _MOST_TRIES * count, self._rng)
        if not self._is_picky:
            return drawn
        places = _places(self._summaries(drawn))
        nearest = np.argsort(np.linalg.norm(places[1:] - places[0], axis=1), kind="stable")
        others = self._rng.permutation(nearest[count // 2 :])
        return rows_of(drawn, np.concatenate([nearest[: count // 2], others])[:count])

    def _summaries(self, drawn: Values) -> Array:
        """A row for the real data, then one a simulation: each variable's size and spread."""
        columns = []
        for name, real in self._simulator.data.items():
            flat = np.concatenate([[real], drawn[name]]).reshape(1 + len(drawn[name]), -1)
            columns += [np.abs(flat).mean(axis=1), flat.std(axis=1)]
        return np.transpose(columns) if columns else np.empty((1, 0))


def _places(summaries: Array) -> Array:
    return np.asarray(stats.rankdata(summaries, axis=0) / (len(summaries) + 1))


def rows_of(values: Values, chosen: Array) -> Values:
    return {name: each[chosen] for name, each in values.items()}
