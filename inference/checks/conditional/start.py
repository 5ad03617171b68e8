"""A point that the model allows, even where the data constrain its latent variables."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from ....core.errors import InputError
from ....core.types import Array
from ....core.variables import Values
from ...exact.derive import NotConjugate
from ...exact.derive.supports import feasible_start
from ...programs.pymc.natural import Bridge, quiet_function

_MOST_ENTRIES = 5000


def allowed_start(bridge: Bridge, prior_points: Sequence[Values]) -> Values:
    try:
        return feasible_start(bridge, prior_points, {})
    except NotConjugate:
        point = _Violations(bridge.program).mended(bridge.initial_point())
    if not math.isfinite(bridge.log_density(point)):
        raise InputError(
            "No point was found at which the model's log density is finite. Check that the data "
            "are possible and hold no NaN, and give constrained variables an initval= they allow."
        )
    return point


class _Violations(Bridge):
    """A constraint is a switch to -inf. Counting those shows progress that their sum hides."""

    def mended(self, point: Values) -> Values:
        point = {name: np.array(value) for name, value in point.items()}
        entries = [(value, at) for value in point.values() for at in range(value.size)]
        left = self._count(point)
        for value, at in entries[:_MOST_ENTRIES]:
            old = value.flat[at]
            for new in (old + 1, old - 1, -old, 2 * old, 10 * old, 1000 * old) if left else ():
                value.flat[at] = new
                if (fewer := self._count(point)) < left:
                    left = fewer
                    break
                value.flat[at] = old
        return point

    def _count(self, point: Values) -> float:
        try:
            return float(self._counter(*self._ordered(point))[0])
        except (IndexError, ValueError):
            return math.inf

    @cached_property
    def _counter(self) -> Callable[..., list[Array]]:
        switches = [
            each
            for each in ancestors(self._terms)
            if each.owner and isinstance(getattr(each.owner.op, "scalar_op", None), ps.Switch)
        ]
        count = sum((pt.eq(each, -np.inf).sum() for each in switches), pt.zeros(()))
        return quiet_function(list(self._values.values()), [count])
