"""A point that a program allows, even where the data constrain its latent variables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product

import numpy as np

from ...core.types import Array
from ...core.variables import Values
from .program import Program, Ranges

MAX_STATES = 10_000
NO_START = (
    "No point was found at which the model's log density is finite. Check that the data are "
    "possible and hold no NaN, and give constrained variables an initval= they allow."
)
_RANDOM_STARTS = 500
_MOST_ENTRIES = 5000
_CHANGES = (
    *((1, 1), (1, -1), (-1, 0), (2, 0), (10, 0), (1, 0.3), (1, 3), (1, -3)),
    *((1, 10), (1, -10), (1000, 0), (1, 1000), (1, -1000)),
)
"""Factors and shifts, in the order tried."""


def feasible_start(program: Program, others: Sequence[Values], ranges: Ranges) -> Values | None:
    """The program's own start, with other discrete states if need be, or one of the `others`."""
    first = program.initial_point()
    # A CustomDist starts at zero, which is outside most supports.
    zeros = {n: v for n, v in first.items() if n not in ranges and not v.any()}
    lifted = first | {n: identity_like(v) if is_square(v) else v + 0.5 for n, v in zeros.items()}
    rng = np.random.default_rng(0)
    states: Iterable[Values] = (
        {name: rng.integers(low, high + 1) for name, (low, high) in ranges.items()}
        for _ in range(_RANDOM_STARTS)
    )
    if count_states(ranges) <= MAX_STATES:
        states = all_states(ranges)
    tried = chain([first, lifted], (first | state for state in states), others)
    return next((point for point in tried if math.isfinite(program.log_density(point))), None)


def allowed_point(program: Program, others: Sequence[Values] = ()) -> Values | None:
    return feasible_start(program, others, {}) or mended_start(program)


def mended_start(program: Program) -> Values | None:
    """The program's own start, changed an entry at a time while it breaks fewer constraints."""
    point = {name: np.array(value) for name, value in program.initial_point().items()}
    entries = [(value, at) for value in point.values() for at in range(value.size)]
    left = program.violations(point)
    for (factor, shift), (value, at) in product(_CHANGES, entries[:_MOST_ENTRIES]):
        if not left:
            break
        old = value.flat[at]
        value.flat[at] = factor * old + shift
        if (fewer := program.violations(point)) < left:
            left = fewer
        else:
            value.flat[at] = old
    return point if math.isfinite(program.log_density(point)) else None


def count_states(ranges: Ranges) -> int:
    return math.prod(int(n) for low, high in ranges.values() for n in np.ravel(high - low + 1))


def all_states(ranges: Ranges) -> Iterator[Values]:
    choices = [
        [low + np.reshape(up, low.shape) for up in np.ndindex(*np.ravel(high - low + 1))]
        for low, high in ranges.values()
    ]
    return (dict(zip(ranges, state, strict=True)) for state in product(*choices))


def is_square(value: Array) -> bool:
    return value.ndim >= 2 and value.shape[-1] == value.shape[-2] > 1


def identity_like(value: Array) -> Array:
    return np.broadcast_to(np.eye(value.shape[-1]), value.shape).copy()
