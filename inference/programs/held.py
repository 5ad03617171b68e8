"""A program with all but some of its unknowns held fixed: an unnormalised conditional."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError, suggestion
from ...core.types import Array, Point
from ...core.variables import ENTRYWISE, Values, Variable, entry_of, names_like
from .program import Evaluation, Program

type Place = tuple[str, Any]
"""A variable, and the index of one of its entries or `...` for all of them."""


class Held(Program):
    """The `moving` variables or entries of `whole`, with everything else as at `point`."""

    def __init__(self, whole: Program, moving: Sequence[str], point: Values) -> None:
        self.rows, self.is_censored = whole.rows, whole.is_censored
        self.whole, self.point = whole, point
        self.places = {label: place_of(label, whole.variables) for label in moving}
        self.variables = {
            label: whole.variables.get(label) or Variable(label, {}, whole.variables[name].support)
            for label, (name, _) in self.places.items()
        }

    def select(self, point: Point) -> Values:
        """The moving part of a point of the whole model."""
        return {label: np.asarray(point[name][at]) for label, (name, at) in self.places.items()}

    def evaluate(self, point: Point) -> Evaluation:
        return self.whole.evaluate(self._within(self.point, point))

    def error_at(self, point: Point) -> str | None:
        return self.whole.error_at(self._within(self.point, point))

    def is_near_overflow(self, point: Point) -> bool:
        return self.whole.is_near_overflow(self._within(self.point, point))

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        return list(map(self.select, self.whole.prior_points(count, rng)))

    def initial_point(self) -> Values:
        return self.select(self.point)

    def contains(self, point: Point) -> bool:
        return self.whole.contains(self._within(self.point, point))

    def unconstrain(self, point: Point) -> Values:
        return self.select(self.whole.unconstrain(self._within(self.point, point)))

    def constrain(self, free: Point) -> Values:
        around = self.whole.unconstrain(self.point)
        return self.select(self.whole.constrain(self._within(around, free)))

    def range_of(self, name: str) -> tuple[Array, Array]:
        owner, at = self.places[name]
        low, high = self.whole.range_of(owner)
        return np.asarray(low[at]), np.asarray(high[at])

    def _within(self, around: Values, point: Point) -> Values:
        merged = {name: np.array(value) for name, value in around.items()}
        for label, (name, at) in self.places.items():
            merged[name][at] = point[label]
        return merged


def place_of(label: object, variables: Mapping[str, Variable]) -> Place:
    """Where a variable's name, or an entry's label such as "w[x1]", points."""
    if isinstance(label, str) and label in variables:
        return label, ...
    if (found := entry_of(label, variables)) is None:
        advice = suggestion(label, names_like(label, variables))
        raise InputError(f"{label!r} is not a free variable of the model. {advice}")
    name, entry = found
    if variables[name].support not in ENTRYWISE:
        raise InputError(f"The entries of {name} constrain each other: name all of {name}.")
    return name, np.unravel_index(entry, variables[name].shape)
