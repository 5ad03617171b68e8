"""A PyMC model in the coordinates of its own transforms, on a tape where there can be one."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pymc as pm

from ....core.errors import InputError
from ....core.system.exclusive import quietly
from ....core.types import Array
from ....core.variables import Layout, Values, unlabelled, unstack
from ..program import Program
from ..space import Space
from ..tape import Tape, Untraceable, trace
from .internals import CensoredRV
from .unconstrained import Unconstrained

_SECONDS_AN_INSTRUCTION, _SECONDS_A_CALL, _SECONDS_A_ROW = 6e-9, 2e-5, 3e-8


class PyMCSpace(Space):
    """`forward` is the graph from the natural parameters to these coordinates, with its inputs."""

    def __init__(
        self, natural: Program, model: pm.Model, forward: tuple[list[object], list[object]]
    ) -> None:
        if censored := [rv.name for rv in model.free_RVs if isinstance(rv.owner.op, CensoredRV)]:
            raise InputError(
                f"{censored[0]} is censored and unobserved, so it has no density at its bound. "
                "Give the model the uncensored variable, and clip that in a Deterministic."
            )
        self._natural, self._forward, self._target = natural, forward, Unconstrained(model)
        free = zip(natural.variables, self._target.variables.values(), strict=True)
        self.layout = Layout(unlabelled(name, each.shape, each.support) for name, each in free)
        self._tape: Tape | None
        try:
            self._tape = self._target.traced().tape
            self.seconds = _SECONDS_AN_INSTRUCTION * (len(self._tape) + self.layout.size)
        except Untraceable:
            self._give_up_the_tape()

    def encode(self, values: Values) -> Array:
        names, flat = list(self._natural.variables), self._natural.layout.flatten_each(values)
        try:
            shapes = [each.shape for each in self._natural.variables.values()]
            columns = trace(self._forward[0], shapes, self._forward[1]).at_each(flat)
            return self.layout.flatten_each(dict(zip(names, columns, strict=True)))
        except Untraceable:
            points = unstack(self._natural.layout.unflatten(flat))
            return np.array([self.layout.flatten(self._natural.unconstrain(x)) for x in points])

    def decode(self, x: Array) -> Values:
        points = map(self._natural.constrain, unstack(self.layout.unflatten(x)))
        return self._natural.layout.unflatten(
            np.array(list(map(self._natural.layout.flatten, points)))
        )

    def log_densities(self, x: Array) -> Array:
        if self._tape is not None:
            heights = self._tape.at_each(x)[0]
            # PyTensor has the last word at the highest point and at the lowest.
            finite = np.flatnonzero(np.isfinite(heights))
            ends = finite[np.argsort(heights[finite])[[0, -1]]] if len(finite) else finite
            if all(self._target.has_density(x[at], heights[at]) for at in ends):
                return heights
            self._give_up_the_tape()
        with quietly():
            return np.array([self._compiled(point) for point in x])

    def bounds(self) -> tuple[Array, Array]:
        low, high = super().bounds()
        for rv, transform in self._target.model.rvs_to_transforms.items():
            if getattr(transform, "name", None) == "circular":
                low[self.layout.places[rv.name]], high[self.layout.places[rv.name]] = -np.pi, np.pi
        return low, high

    def changed(self, x: Array, columns: Array, new: Array) -> Array:
        return (super().changed if self._tape is None else self._tape.changed)(x, columns, new)

    def seconds_to_change(self, columns: Array) -> Array:
        if self._tape is None:
            return super().seconds_to_change(columns)
        lengths = [len(self._tape.dependents(column)) for column in columns.tolist()]
        return np.asarray(_SECONDS_AN_INSTRUCTION * (np.array(lengths) + 20))

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        if self._tape is None:
            return super().value_and_gradient(point)
        return self._tape.value_and_gradient(point)

    @property
    def seconds_a_gradient(self) -> float:
        return super().seconds_a_gradient if self._tape is None else 2 * self.seconds

    def _give_up_the_tape(self) -> None:
        self._tape, self.seconds = None, _SECONDS_A_CALL + _SECONDS_A_ROW * self._natural.rows

    @cached_property
    def _compiled(self) -> Callable[[Array], float]:
        function = self._target.compiled_value()

        def density(point: Array) -> float:
            try:
                return function(point)
            except (IndexError, np.linalg.LinAlgError, ValueError, ArithmeticError):
                return math.nan
            except Exception as error:
                raise InputError(f"The model's log density raised {error!r}.") from error

        return density
