"""Values at which to hold the other variables. A right conditional is right at any of them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice

import numpy as np
from scipy.optimize import minimize

from ...core.types import Array
from ..bridge import Bridge
from ..derive.supports import feasible_start
from ..sampling import sample
from ..variables import Values, unstack

_TRIES, _DRAWS, _KEPT = 16, 40, 8
_SHORT, _CLIMB, _PIT = 4, 400, 1e100
_TAME = 1e8


def scattered_settings(bridge: Bridge, rng: np.random.Generator) -> Iterator[Values]:
    """In turn, a point near PyMC's start and a draw from the prior, and once a point uphill.

    Far from the data, a slip in a prior's term can be lost beside the likelihood's; hence the last.
    """
    prior = bridge.prior_points(_TRIES, rng)
    start, climbed = feasible_start(bridge, prior, {}), False
    for drawn in islice(cycle(prior or [start]), _TRIES):
        nearby = _jittered(bridge, start, drawn, rng)
        # Without a prior, the same start would come up every time.
        for point in (nearby, drawn) if prior else (nearby,):
            if _is_tame(point) and math.isfinite(bridge.log_density(point)):
                yield point
                if not climbed:
                    climbed = True
                    yield _uphill(bridge, point)


def sampled_settings(bridge: Bridge, rng: np.random.Generator) -> list[Values]:
    """Points of a short MCMC run, for when rounding or underflow swamps the scattered ones."""
    posterior = sample(bridge.program, _DRAWS, tune=200, chains=1, random_seed=rng).posterior
    kept = {name: posterior[name].to_numpy()[0, :: _DRAWS // _KEPT] for name in bridge.variables}
    return unstack(kept)


def _uphill(bridge: Bridge, point: Values) -> Values:
    """Roughly the mode of the continuous variables. The entries of a long one move together."""
    free = bridge.unconstrain(point)
    moving = [name for name, variable in bridge.variables.items() if not variable.discrete]
    shapes = [free[name].shape if free[name].size <= _SHORT else () for name in moving]
    ends = np.cumsum([0, *map(math.prod, shapes)])

    def shifted(shifts: Array) -> Values:
        parts = zip(moving, np.split(shifts, ends[1:-1]), shapes, strict=True)
        return bridge.constrain(free | {n: free[n] + part.reshape(s) for n, part, s in parts})

    def depth(shifts: Array) -> float:
        height = bridge.log_density(shifted(shifts))
        return -height if math.isfinite(height) else _PIT

    with suppress(ValueError, RuntimeError), np.errstate(all="ignore"):
        if moving:
            options = {"maxfev": _CLIMB, "xtol": 1e-3, "ftol": 1e-2}
            return shifted(minimize(depth, np.zeros(ends[-1]), method="Powell", options=options).x)
    return point


def _jittered(bridge: Bridge, start: Values, drawn: Values, rng: np.random.Generator) -> Values:
    """Zeros, ones and equal entries hide slips, and PyMC's start is made of little else."""
    point = dict(start)
    with suppress(np.linalg.LinAlgError, ValueError):
        free = bridge.unconstrain(start)
        for name, variable in bridge.variables.items():
            if not variable.discrete:
                free[name] = free[name] + rng.normal(0, 0.7, free[name].shape)
        point = bridge.constrain(free)
    for name, variable in bridge.variables.items():
        if variable.discrete:
            point[name] = _other_state(bridge, point, name, drawn[name], rng)
    return point


def _other_state(
    bridge: Bridge, point: Values, name: str, drawn: Array, rng: np.random.Generator
) -> Array:
    """The prior's draw, with a step of one here and there where the model allows it."""
    state = np.array(drawn)
    for at in rng.permutation(state.size)[:_TRIES]:
        moved = state.copy()
        moved.flat[at] += rng.choice([-1, 1])
        if math.isfinite(bridge.log_density(point | {name: moved})):
            state = moved
    return state


def _is_tame(point: Values) -> bool:
    """A vague prior draws values at which anyone's arithmetic breaks down."""
    sizes = np.abs(np.concatenate([v for v in point.values() if v.dtype.kind == "f"] or [[]], None))
    return bool(((sizes > 1 / _TAME) & (sizes < _TAME) & (np.abs(sizes - 1) > 1 / _TAME)).all())
