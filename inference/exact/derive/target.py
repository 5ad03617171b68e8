"""The log density to be recognised, as a function of one flat vector."""

import math
from collections.abc import Iterable

import numpy as np

from ....core.errors import InputError
from ....core.types import Array, Point
from ....core.variables import Values, Variable, describe_point
from ...programs.program import Evaluation, Program, Ranges

MAX_SCALARS = 500
MAX_CORRELATED = 100


_SOLVE = "bz.solve may find it numerically."


class NotConjugate(InputError):  # noqa: N818
    """`derive` has no exact answer for this model, and says why."""


def not_conjugate(reason: str) -> NotConjugate:
    start = "The posterior is in none of the families that derive knows"
    return NotConjugate(f"{start}: {reason}. {_SOLVE}")


def improper(reason: str) -> NotConjugate:
    return NotConjugate(f"The posterior is improper, or in no family that derive knows: {reason}.")


def too_large(count: int, what: str, limit: int) -> NotConjugate:
    shown = f"{count:,}" if count < 10**12 else "more than a trillion"
    return NotConjugate(
        f"The model has {shown} {what}, and the limit of derive is {limit:,}. {_SOLVE}"
    )


def require_small(variables: Iterable[Variable]) -> None:
    if (scalars := sum(variable.size for variable in variables)) > MAX_SCALARS:
        raise too_large(scalars, "unknown scalars", MAX_SCALARS)


class Surveyed(Program):
    """A program, or its prior alone, with the supports that trying values has settled."""

    def __init__(
        self,
        program: Program,
        variables: Iterable[Variable],
        ranges: Ranges,
        start: Values,
        prior_only: bool = False,
    ) -> None:
        self.variables = {variable.name: variable for variable in variables}
        self.ranges, self.is_censored = ranges, program.is_censored
        self._program, self._start, self._prior_only = program, start, prior_only

    def initial_point(self) -> Values:
        return self._start

    def evaluate(self, point: Point) -> Evaluation:
        found = self._program.evaluate(point)
        return Evaluation.of_sum(found.log_prior) if self._prior_only else found

    def measure(self, x: Array) -> Evaluation:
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
