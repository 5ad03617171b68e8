"""A PyMC program in terms of Deterministics that stand, one to one, for some free variables."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import NullTypeGradError, jacobian
from pytensor.graph.traversal import ancestors

from ....core.errors import InputError, listing
from ....core.types import Array, Point
from ....core.variables import Layout, Support, Values, Variable, describe_point
from ..inverse import Inverse, Mapped, OffTheEdgeError, UnsolvedError
from ..program import OUTSIDE, Evaluation, Program
from .internals import replace_rvs_by_values
from .interpreter import quiet_function

if TYPE_CHECKING:
    from .natural import PyMCProgram

_MOST_SCALARS = 1000
_ROWS_A_SLOPE = 50
"""What an entry of the Jacobian costs at each point, in rows of data."""


class Reexpressed(Program):
    """The density of the `names`, Jacobian included, and of the variables that are kept."""

    def __init__(
        self, whole: "PyMCProgram", names: Sequence[str], replaced: Sequence[str] | None
    ) -> None:
        if replaced is None:
            replaced = [each for name in names for each in _stood_for(whole, name)]
        self.whole, self.is_censored = whole, whole.is_censored
        self._new = Layout(whole.deterministics[name] for name in names)
        self._kept = {name: x for name, x in whole.variables.items() if name not in replaced}
        start = whole.unconstrain(whole.initial_point())
        old = [whole.variables[name] for name in replaced]
        if (
            sum(each.size for each in old) != self._new.size
            or any(each.discrete for each in [*old, *self._new.variables])
            or any(start[each.name].shape != each.shape for each in old)
        ):
            raise _refusal(
                names, replaced, "the two must be continuous, with as many independent scalars each"
            )
        if self._new.size > _MOST_SCALARS:
            raise _refusal(names, replaced, f"the limit is {_MOST_SCALARS:,} scalars")
        self._old = Layout(old)
        self.rows = max(whole.rows, _ROWS_A_SLOPE * self._new.size**2)
        try:
            self._compile()
        except (NotImplementedError, NullTypeGradError):
            raise _refusal(names, replaced, "PyTensor cannot differentiate it") from None

        # A product with a variable that starts at zero would hide the map.
        rng = np.random.default_rng(0)
        noise = {n: rng.normal(0, 0.1, start[n].shape) for n, x in self._kept.items()}
        moved = {n: start[n] + noise[n] for n, x in self._kept.items() if not x.discrete}
        kept = whole.constrain(start | moved)
        self._inverse = Inverse(lambda u: self._mapped(u, kept), self._old.flatten(start), rng)
        if not self._inverse.is_one_to_one:
            raise _refusal(names, replaced, "it is not one to one")
        self.variables = self._kept | {
            each.name: Variable(each.name, each.coords, self._support(each))
            for each in self._new.variables
        }

    def evaluate(self, point: Point) -> Evaluation:
        try:
            free = self._solved(point)
        except OffTheEdgeError:
            return OUTSIDE._replace(log_prior=math.nan)
        except UnsolvedError:
            return Evaluation(math.nan, math.nan)
        _, slopes, old, old_slopes = self._map(free, *(point[name] for name in self._kept))
        (found,) = self.whole.evaluate_each([self._with_kept(point, self._old, old)])
        volume = float(np.linalg.slogdet(old_slopes)[1] - np.linalg.slogdet(slopes)[1])
        log_density, magnitude, log_prior, log_likelihood = found
        return Evaluation(
            log_density + volume, magnitude + abs(volume), log_prior + volume, log_likelihood
        )

    def error_at(self, point: Point) -> str | None:
        try:
            return self.whole.error_at(self._original(point))
        except UnsolvedError:
            new = {name: np.asarray(point[name]) for name in self._new.places}
            old = listing(self._old.places)
            return f"UnsolvedError: no value of {old} was found for {describe_point(new)}"

    def initial_point(self) -> Values:
        return self._expressed(self.whole.initial_point())

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        return list(map(self._expressed, self.whole.prior_points(count, rng)))

    def contains(self, point: Point) -> bool:
        return not np.any(self._new.flatten(point)[self._inverse.is_positive] < 0)

    def unconstrain(self, point: Point) -> Values:
        free = self.whole.unconstrain(self._original(point))
        return self._with_kept(free, self._new, self._old.flatten(free))

    def constrain(self, free: Point) -> Values:
        old = self._with_kept(free, self._old, self._new.flatten(free))
        return self._expressed(self.whole.constrain(old))

    def range_of(self, name: str) -> tuple[Array, Array]:
        return self.whole.range_of(name)

    def _compile(self) -> None:
        """From the replaced variables' unconstrained values: the new ones, then the old."""
        model, free = self.whole.model, pt.vector("free", shape=(self._old.size,))
        kept = {model[name]: model[name].type() for name in self._kept}
        pieces = {model[name]: free[at] for name, at in self._old.places.items()}
        outputs = []
        for layout in (self._new, self._old):
            parts = replace_rvs_by_values(
                [model[name] for name in layout.places],
                rvs_to_values=kept | {rv: x.astype(rv.dtype) for rv, x in pieces.items()},
                rvs_to_transforms={rv: model.rvs_to_transforms[rv] for rv in pieces},
            )
            flat = pt.concatenate([part.ravel() for part in parts])
            outputs += [flat, jacobian(flat, free, disconnected_inputs="ignore", vectorize=True)]
        self._map = quiet_function([free, *kept.values()], outputs, allow_input_downcast=True)

    def _mapped(self, free: Array, point: Point) -> Mapped:
        values, slopes, *_ = self._map(free, *(point[name] for name in self._kept))
        return values, slopes

    def _solved(self, point: Point) -> Array:
        return self._inverse(lambda free: self._mapped(free, point), self._new.flatten(point))

    def _original(self, point: Point) -> Values:
        old = self._map(self._solved(point), *(point[name] for name in self._kept))[2]
        return self._with_kept(point, self._old, old)

    def _expressed(self, point: Point) -> Values:
        free = self._old.flatten(self.whole.unconstrain(point))
        return self._with_kept(point, self._new, self._mapped(free, point)[0])

    def _with_kept(self, point: Point, layout: Layout, flat: Array) -> Values:
        return {name: np.asarray(point[name]) for name in self._kept} | layout.unflatten(flat)

    def _support(self, variable: Variable) -> Support:
        places = self._new.places[variable.name]
        if not self._inverse.is_positive[places].all():
            return "real"
        return "interval" if self._inverse.highest[places].max() <= 1 else "positive"


def _stood_for(whole: "PyMCProgram", name: str) -> list[str]:
    """The free variables of its own size that a Deterministic is computed from."""
    inputs = set(ancestors([whole.model[name]], blockers=whole.model.free_RVs))
    return [
        each
        for each, variable in whole.variables.items()
        if whole.model[each] in inputs and variable.size == whole.deterministics[name].size
    ]


def _refusal(names: Sequence[str], replaced: Sequence[str], reason: str) -> InputError:
    return InputError(
        f"{names[0]} is a Deterministic, and cannot stand for "
        f"{listing(replaced) or 'a variable that is claimed as well'}: {reason}. "
        "Claim the free variables, or use bz.Marginals."
    )
