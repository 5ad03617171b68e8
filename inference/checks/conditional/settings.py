"""Values at which to hold the other variables. A right conditional is right at any of them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import cycle, islice

import numpy as np
from scipy.optimize import minimize

from ....core.errors import InputError
from ....core.types import Array
from ....core.variables import Values
from ...programs.program import Program
from ...programs.start import NO_START, feasible_start, mended_start

_TRIES, _DRAWS = 16, 5
_SHORT, _CLIMB, _PIT = 4, 400, 1e100
_JITTERS = (0.7, 0.2, 0.02)
"""A smaller one is tried where a larger breaks a constraint."""
_TAME, _FAR = 1e8, 1e40


def scattered_settings(program: Program, rng: np.random.Generator) -> Iterator[Values]:
    """In turn, points near PyMC's start, from the prior, and near the mode. They need no sampler.

    Far from the data, a slip in a prior's term can be lost beside the likelihood's; hence the mode.
    """
    prior = program.prior_points(_TRIES, rng)
    start, mode = feasible_start(program, prior, {}) or mended_start(program), None
    if start is None:
        raise InputError(NO_START)
    for drawn in islice(cycle(prior or [start]), _TRIES):
        nearby = _jittered(program, start, drawn, rng)
        is_feasible = _is_usable(program, nearby, start, _FAR)
        if is_feasible:
            yield nearby
        if prior and _is_usable(program, drawn, start, _TAME):
            yield drawn
        if mode is None:
            point = mode = _uphill(program, nearby if is_feasible else start)
        else:
            point = _jittered(program, mode, mode, rng)
        if _is_usable(program, point, start, _FAR):
            yield point


def usable(program: Program, points: Iterable[Values]) -> list[Values]:
    start = program.initial_point()
    return [point for point in points if _is_usable(program, point, start, _FAR)]


def _uphill(program: Program, point: Values) -> Values:
    """Roughly the mode of the continuous variables. The entries of a long one move together."""
    free = program.unconstrain(point)
    moving = [name for name, variable in program.variables.items() if not variable.discrete]
    shapes = [free[name].shape if free[name].size <= _SHORT else () for name in moving]
    ends = np.cumsum([0, *map(math.prod, shapes)])

    def shifted(shifts: Array) -> Values:
        parts = zip(moving, np.split(shifts, ends[1:-1]), shapes, strict=True)
        return program.constrain(free | {n: free[n] + part.reshape(s) for n, part, s in parts})

    def depth(shifts: Array) -> float:
        height = program.log_density(shifted(shifts))
        return -height if math.isfinite(height) else _PIT

    with suppress(ValueError, RuntimeError), np.errstate(all="ignore"):
        if moving:
            options = {"maxfev": _CLIMB, "xtol": 1e-3, "ftol": 1e-2}
            return shifted(minimize(depth, np.zeros(ends[-1]), method="Powell", options=options).x)
    return point


def _jittered(program: Program, start: Values, drawn: Values, rng: np.random.Generator) -> Values:
    """Zeros, ones and equal entries hide slips, and PyMC's start is made of little else."""
    point = dict(start)
    with suppress(np.linalg.LinAlgError, ValueError):
        free = program.unconstrain(start)
        continuous = [name for name, variable in program.variables.items() if not variable.discrete]
        for sd in _JITTERS:
            noise = {name: rng.normal(0, sd, free[name].shape) for name in continuous}
            point = program.constrain(free | {name: free[name] + noise[name] for name in noise})
            if math.isfinite(program.log_density(point)):
                break
    for name, variable in program.variables.items():
        if variable.discrete:
            is_allowed = math.isfinite(program.log_density(point | {name: drawn[name]}))
            point[name] = _other_state(
                program, point, name, (drawn if is_allowed else start)[name], rng
            )
    return point


def _other_state(
    program: Program, point: Values, name: str, drawn: Array, rng: np.random.Generator
) -> Array:
    """A state, with a step of one here and there where the model allows it."""
    state = np.array(drawn)
    for at in rng.permutation(state.size)[:_TRIES]:
        moved = state.copy()
        moved.flat[at] += rng.choice([-1, 1])
        if math.isfinite(program.log_density(point | {name: moved})):
            state = moved
    return state


def _is_usable(program: Program, point: Values, start: Values, bound: float) -> bool:
    """A vague prior allows values at which anyone's arithmetic breaks down."""
    for name, value in point.items():
        # What equals the start may be fixed, like the diagonal of a correlation matrix.
        sizes = np.abs(value[value != start[name]])
        is_tame = (sizes > 1 / bound) & (sizes < bound) & (np.abs(sizes - 1) > 1 / bound)
        if not (program.variables[name].discrete or is_tame.all()):
            return False
    return math.isfinite(program.log_density(point))
