"""The log density to be recognised, as a function of one flat vector."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....core.errors import InputError
from ....core.types import Array, Point
from ....core.variables import Support, Values, Variable, describe_point

MAX_SCALARS = 500
MAX_CORRELATED = 100
MAX_STATES = 10_000

type Ranges = Mapping[str, tuple[Array, Array]]
"""The lowest and highest value of each entry of each discrete variable."""


class NotConjugate(InputError):  # noqa: N818
    """`derive` has no exact answer for this model, and says why."""


def not_conjugate(reason: str) -> NotConjugate:
    return NotConjugate(f"The posterior is in none of the families that derive knows: {reason}.")


def improper(reason: str) -> NotConjugate:
    return NotConjugate(f"The posterior is improper, or in no family that derive knows: {reason}.")


def too_large(count: int, what: str, limit: int) -> NotConjugate:
    shown = f"{count:,}" if count < 10**12 else "more than a trillion"
    return NotConjugate(f"The model has {shown} {what}, and the limit of derive is {limit:,}.")


def require_small(variables: Iterable[Variable]) -> None:
    if (scalars := sum(variable.size for variable in variables)) > MAX_SCALARS:
        raise too_large(scalars, "unknown scalars", MAX_SCALARS)


class Layout:
    """Where each variable lies in the flat vector."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.labels = [label for variable in variables for label in variable.labels]
        ends = np.cumsum([variable.size for variable in variables])
        self.places = {
            variable.name: np.arange(end - variable.size, end).reshape(variable.shape)
            for variable, end in zip(variables, ends, strict=True)
        }

    def flatten(self, point: Point) -> Array:
        return np.concatenate([np.ravel(point[name]) for name in self.places], dtype=float)

    def unflatten(self, x: Array) -> Values:
        """Leading axes of `x` are kept."""
        values = {name: x[..., at] for name, at in self.places.items()}
        for variable in self.variables:
            if variable.discrete:
                values[variable.name] = values[variable.name].astype(np.int64)
        return values

    def units(self, support: Support, axes: int = 0) -> list[Array]:
        """The places of every scalar, vector or matrix that has this support."""
        units: list[Array] = []
        for variable in self.variables:
            if variable.support == support:
                event = variable.shape[len(variable.shape) - axes :] or (1,)
                units += list(self.places[variable.name].reshape(-1, *event))
        return units

    def scalars(self, support: Support) -> Array:
        return np.array(self.units(support), dtype=np.intp).ravel()

    def name(self, at: Array) -> str:
        """What to call some entries: by their variable's name where they are all of it."""
        chosen = set(np.ravel(at))
        names: list[str] = []
        for name, places in self.places.items():
            labels = [self.labels[place] for place in places.ravel() if place in chosen]
            if len(labels) == places.size:
                labels = [name]
            names += labels if len(labels) <= 3 else [f"{labels[0]} ... {labels[-1]}"]
        return ", ".join(names)


@dataclass(frozen=True, eq=False)
class Target:
    variables: Sequence[Variable]
    evaluate: Callable[[Values], tuple[float, float]]
    """A point's log density, and the size of the terms added up, which sets its rounding error."""
    ranges: Ranges
    is_censored: bool = False
    """PyMC takes the logarithm of a survival probability, which underflows at large rates."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.variables)

    @staticmethod
    def assumed_magnitude(log_density: float) -> float:
        """A generous size for terms that are known only by their sum."""
        return 100 * (abs(log_density) + 100)

    def measure(self, x: Array) -> tuple[float, float]:
        return self.evaluate(self.layout.unflatten(x))

    def at(self, x: Array, places: Array, values: Array) -> float:
        """The log density with some entries replaced, where a conjugate one would be finite."""
        moved = x.copy()
        moved[places] = values
        log_density = self.measure(moved)[0]
        if not math.isfinite(log_density):
            point = describe_point({self.layout.name(places): np.squeeze(values)})
            raise not_conjugate(f"its log density is {log_density} at {point}")
        return log_density
