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
from ...programs.start import NO_START, allowed_point

_TRIES, _DRAWS = 16, 5
_SHORT, _CLIMB, _PIT = 4, 400, 1e100
_JITTER, _SINGLE_ENTRIES = 0.7, 24
_DEEPEST = 7.0
"""How far the climb may take the logarithm of a scale down. A funnel's neck has no end."""
_TAME, _FAR = 1e8, 1e40


def scattered_settings(program: Program, rng: np.random.Generator) -> Iterator[Values]:
    """In turn, points near PyMC's start, from the prior, and near the mode. They need no sampler.

    Far from the data, a slip in a prior's term can be lost beside the likelihood's; hence the mode.
    """
    prior = program.prior_points(_TRIES, rng)
    start, mode = allowed_point(program, prior), None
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
    supports = np.repeat([program.variables[name].support for name in moving], np.diff(ends))
    lowest = np.where(supports == "positive", -_DEEPEST, -np.inf)

    def shifted(shifts: Array) -> Values:
        parts = zip(moving, np.split(np.maximum(shifts, lowest), ends[1:-1]), shapes, strict=True)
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
        noise = {name: rng.normal(0, _JITTER, free[name].shape) for name in continuous}
        moved = free | {name: free[name] + noise[name] for name in noise}
        if not math.isfinite(program.log_density(program.constrain(moved))):
            moved = dict(free)
            for name in continuous:
                moved[name] = _within_constraints(program, moved, name, noise[name], rng)
        point = program.constrain(moved)
    for name, variable in program.variables.items():
        if variable.discrete:
            is_allowed = math.isfinite(program.log_density(point | {name: drawn[name]}))
            point[name] = _other_state(
                program, point, name, (drawn if is_allowed else start)[name], rng
            )
    return point


def _within_constraints(
    program: Program, free: Values, name: str, noise: Array, rng: np.random.Generator
) -> Array:
    """One variable jittered as far as the model allows: whole, keeping its signs, or in places."""

    def is_allowed(value: Array) -> bool:
        return math.isfinite(program.log_density(program.constrain(free | {name: value})))

    value = free[name]
    if is_allowed(value + noise):
        return np.asarray(value + noise)
    scaled = (value * np.exp(noise), value + noise / 4, value + noise / 40)
    value = np.array(next(filter(is_allowed, scaled), value))
    for at in rng.permutation(value.size)[:_SINGLE_ENTRIES]:
        moved = value.copy()
        moved.flat[at] += noise.flat[at]
        if is_allowed(moved):
            value = moved
    return value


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
        sizes = np.abs(value[value != start[name]], dtype=float)
        is_tame = (sizes > 1 / bound) & (sizes < bound) & (np.abs(sizes - 1) > 1 / bound)
        if not (program.variables[name].discrete or is_tame.all()):
            return False
    # Prior draws ignore a transform, such as one that orders the entries.
    return math.isfinite(program.evaluate_each([point])[0].log_density)
