"""The simulations so far. Each starts the step at the truth behind some data."""

import numpy as np

from ....core.errors import InputError
from ....core.variables import Values, describe_point, unstack
from ...programs.simulator import Simulator
from ..neighbours import Neighbours
from .betting import Bets
from .quantities import Quantities
from .simulations import rows_of
from .step import RaisedError, Step


class Trial:
    """The step is never started where floats fail. A right one goes there as often as it would
    have come back, so each simulation that it loses stands for one unseen return as well.
    """

    def __init__(
        self, simulator: Simulator, neighbours: Neighbours, step: Step, pilot: Values
    ) -> None:
        self._neighbours, self._step = neighbours, step
        self.quantities = Quantities(simulator, neighbours, pilot)
        self.drifts, self.leaks = Bets(len(self.quantities.table)), Bets(1)
        self.skipped = 0
        self.escaped: list[tuple[Values, Values]] = []
        self.raised: list[tuple[Values, BaseException | None]] = []
        self.changed = dict.fromkeys(step.unknowns, False)
        self.movement = np.zeros(len(neighbours.columns))
        """Of each column, in simulations that would have forgotten where they started."""

    @property
    def count(self) -> int:
        return self.drifts.count + self.drifts.unseen

    def add(self, simulations: Values, rng: np.random.Generator) -> None:
        near = self._neighbours
        usable = near.is_ordinary(near.space.encode(simulations))
        starts, ends = [], []
        for simulation in unstack(rows_of(simulations, usable)):
            try:
                ends.append(simulation | self._step.run(simulation, rng))
                starts.append(simulation)
            except RaisedError as raised:
                self.raised.append((self._unknowns(simulation), raised.__cause__))
        if self.raised and not starts and not self.drifts.count:
            point, error = self.raised[0]
            raise InputError(
                f"The step raised {type(error).__name__} at {describe_point(point)}: {error}. "
                "It is called as step(point, data, rng), with a dict of the free variables and "
                "one of the observed."
            ) from error
        stays = self._compare(starts, ends) if starts else np.zeros(0, bool)
        self.drifts.add(np.zeros((0, len(self.drifts.total))), int(usable.sum() - stays.sum()))
        self.skipped += int(np.sum(~usable))
        self.escaped += [
            (self._unknowns(starts[at]), self._unknowns(ends[at])) for at in np.flatnonzero(~stays)
        ]
        self.leaks.add(np.repeat([[1.0], [-1.0]], [np.sum(~stays), np.sum(~usable)], axis=0))

    def _unknowns(self, simulation: Values) -> Values:
        return {name: simulation[name] for name in self._step.unknowns}

    def _compare(self, starts: list[Values], ends: list[Values]) -> np.ndarray:
        near = self._neighbours
        start, end = (
            {n: np.stack([p[n] for p in points]) for n in points[0]} for points in (starts, ends)
        )
        for name in self.changed:
            self.changed[name] |= not np.array_equal(start[name], end[name])
        x, y = near.space.encode(start), near.space.encode(end)
        stays = near.is_ordinary(y)
        if stays.any():
            before = self.quantities.measure(rows_of(start, stays), x[stays])
            after = self.quantities.measure(rows_of(end, stays), y[stays])
            self.drifts.add(self.quantities.changes(before, after))
            distances = np.abs(y - x)[stays][:, near.columns] / before.widths
            self.movement += np.square(np.minimum(distances, 2)).sum(axis=0) / 1.5
        return stays
