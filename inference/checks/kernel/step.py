"""A user's transition function, run on simulated data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ....core.errors import InputError, listing, suggestion
from ....core.variables import Values
from ...programs.simulator import Simulator

_TRIALS = 25


class RaisedError(Exception):
    """The user's function raised its `__cause__`."""


class Step:
    def __init__(self, function: Callable[..., Any], simulator: Simulator, repeats: int) -> None:
        self._function, self.repeats = function, repeats
        self.unknowns, self._observed = simulator.unknowns, list(simulator.data)
        self._shapes = {name: variable.shape for name, variable in self.unknowns.items()}

    def run(self, simulation: Values, rng: np.random.Generator) -> Values:
        """Where the unknowns end. Copies let the function work in place."""
        point = {name: np.array(simulation[name]) for name in self.unknowns}
        for _ in range(self.repeats):
            given = {name: value.copy()[()] for name, value in point.items()}
            data = {
                name: np.array(simulation[name]) for name in self._observed if name in simulation
            }
            try:
                result = self._function(given, data, rng)
            except Exception as error:
                raise RaisedError from error
            point |= self._read(result)
            if not all(np.isfinite(value).all() for value in point.values()):
                break
        return point

    def survey(self, simulations: list[Values]) -> tuple[bool, Values]:
        """Whether it needs the data, and which entries it is seen to move."""
        reads_data = not self._observed
        moved = {name: np.zeros(shape, bool) for name, shape in self._shapes.items()}
        for seed, start in enumerate(simulations[:_TRIALS]):
            try:
                end = self.run(start, np.random.default_rng(seed))
                moved = {name: seen | (end[name] != start[name]) for name, seen in moved.items()}
                if not reads_data:
                    blind = self.run(
                        {name: start[name] for name in end}, np.random.default_rng(seed)
                    )
                    reads_data = any(not np.array_equal(end[name], blind[name]) for name in end)
            except RaisedError:
                reads_data = True
        return reads_data, moved

    def _read(self, result: Any) -> Values:
        """A step may return only what it changed, and other things beside all the unknowns."""
        if not isinstance(result, Mapping):
            raise InputError(
                f"The step must return a dict of {listing(self.unknowns)}, not "
                f"{type(result).__name__}."
            )
        if missing := [name for name in self.unknowns if name not in result]:
            for name in result.keys() - self.unknowns.keys():
                raise InputError(
                    f"The step returned {name!r}, which is not a free variable of the model. "
                    f"{suggestion(name, missing)}"
                )
        return {name: self._value(name, result[name]) for name in self.unknowns if name in result}

    def _value(self, name: str, given: Any) -> np.ndarray:
        value, shape = np.array(given), self._shapes[name]
        if value.dtype.kind not in "biuf":
            raise InputError(f"The step returned {name} as {type(given).__name__}, not as numbers.")
        if value.shape != shape and value.squeeze().shape != np.empty(shape).squeeze().shape:
            raise InputError(
                f"The step returned {name} with shape {value.shape}, but it has shape {shape} in "
                "the model."
            )
        if not self.unknowns[name].discrete:
            return value.reshape(shape).astype(float)
        if value.dtype.kind == "f" and not np.array_equal(value, np.round(value)):
            return np.full(shape, np.nan)
        return value.reshape(shape).astype(np.int64)
