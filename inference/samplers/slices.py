"""One categorical unknown and a few numbers, such as a change point, by slice steps on a tape.

The steps are Neal's (2003), with shrinking alone. They need no gradient, so nothing is compiled.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm

from ...core.types import Array
from ...core.variables import Layout, Values
from ..programs.pymc.interpreter import PLAIN_PYTHON
from ..programs.pymc.unconstrained import Unconstrained
from ..programs.tape import Untraceable
from .kernel import Chain, Kernel, Settings

_MOST_NUMBERS, _FEWEST_STATES, _MOST_SHRINKS = 3, 10, 200
_WIDTH_IN_STEPS, _LEARNING = 8, 0.1


def run_slices(target: Unconstrained, settings: Settings, rng: np.random.Generator) -> list[Chain]:
    """`Untraceable` if the model is of another kind, or has no tape."""
    model, layout = target.model, target.layout
    finite = [x for x in model.free_RVs if isinstance(x.owner.op, pm.Categorical) and not x.ndim]
    if not (len(finite) == len(layout.scalars("discrete")) == 1 < layout.size <= 1 + _MOST_NUMBERS):
        raise Untraceable("slice steps do not suit it")
    states = int(finite[0].owner.inputs[-1].shape[-1].eval(mode=PLAIN_PYTHON))
    if states < _FEWEST_STATES:
        raise Untraceable("so few states are better tried in turn")
    tape, chains = target.traced(), []
    for _ in range(settings.chains):
        kernel = _Slices(lambda point: tape(point)[0], layout, states)
        start = target.centre(rng) + rng.uniform(-1, 1, layout.size)
        start[kernel.categorical] = rng.integers(states)
        if not math.isfinite(tape(start)[0]):
            raise Untraceable("some states are impossible")
        chains.append(kernel.chain(layout.unflatten(start), layout, settings, rng))
    return chains


class _Slices(Kernel):
    """The category takes its step as a number from 0 to `states`, which is rounded down."""

    def __init__(self, density: Callable[[Array], float], layout: Layout, states: int) -> None:
        self._density, self._layout, self._states = density, layout, states
        self.categorical = layout.scalars("discrete").item()
        self._widths, self._learning = [3.0] * layout.size, _LEARNING

    def warm_up(self, point: Values, settings: Settings, rng: np.random.Generator) -> Values:
        point, self._learning = super().warm_up(point, settings, rng), 0.0
        return point

    def statistics(self) -> dict[str, Any]:
        return super().statistics() | {"lp": self._height}

    def step(self, point: Values, rng: np.random.Generator) -> Values:
        x = self._layout.flatten(point)
        self._height = self._density(x)
        for at, (old, width) in enumerate(zip(x.tolist(), self._widths, strict=True)):
            level, low = self._height - rng.standard_exponential(), old - width * rng.random()
            centre, high = old, low + width
            if at == self.categorical:
                low, centre, high = 0, old + rng.random(), self._states
            for _ in range(_MOST_SHRINKS):
                trial = low + (high - low) * rng.random()
                x[at] = math.floor(trial) if at == self.categorical else trial
                if level <= (height := self._density(x)) < math.inf:
                    self._height = height
                    break
                low, high = (trial, high) if trial < centre else (low, trial)
            else:
                x[at] = old
            self._widths[at] += self._learning * (_WIDTH_IN_STEPS * abs(x[at] - old) - width)
        return self._layout.unflatten(x)
