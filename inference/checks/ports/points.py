"""Where two programs are compared. Neither has a posterior to draw from, so one is climbed."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from ....core.variables import Values
from ...programs.program import Program
from ..conditional.settings import scattered_settings
from ..identity.points import Probe, Region, around_start, mirror_images, other_states, tails

_SCATTERED, _NEAR = 24, 16
_TYPICAL_FALL = 5.0
_REACHES = (3.0, 8.0, 16.0)
_MOST_VARIABLES = 30


@np.errstate(all="ignore")
def port_probes(first: Program, second: Program, rng: np.random.Generator) -> list[Probe]:
    scattered = list(islice(scattered_settings(first, rng), _SCATTERED))
    scattered = sorted(scattered or [first.initial_point()], key=first.log_density, reverse=True)
    best = scattered[0]
    near = [best, *(_towards(first, best, point) for point in scattered[1:_NEAR])]
    theirs = second.prior_points(_NEAR // 2, rng) + around_start(second, _NEAR // 2, rng)
    far = tails(first, near, []) + mirror_images(first, best)
    for program in (first, second):
        far += _one_variable_far_out(program, best, rng)
    regions: dict[Region, list[Values]] = {
        "posterior": near,
        "tails": far + other_states(first, near, scattered, rng),
        "prior": scattered[1:] + theirs,
    }
    return [Probe(region, point) for region in regions for point in regions[region]]


def _towards(program: Program, best: Values, point: Values) -> Values:
    """As far towards a point as the density falls by a few nats, where rounding hides least."""
    moving = [name for name, variable in program.variables.items() if not variable.discrete]
    fall = program.log_density(best) - program.log_density(point)
    share = math.sqrt(_TYPICAL_FALL / max(fall, _TYPICAL_FALL))
    with suppress(ValueError):
        here, there = program.unconstrain(best), program.unconstrain(point)
        moved = {name: here[name] + share * (there[name] - here[name]) for name in moving}
        nearer = program.constrain(there | moved)
        if math.isfinite(program.log_density(nearer)):
            return nearer
    return point


def _one_variable_far_out(
    program: Program, best: Values, rng: np.random.Generator
) -> Iterator[Values]:
    """Towards each end of this program's own support, which the other must allow as well."""
    names = [name for name, variable in program.variables.items() if not variable.discrete]
    with suppress(ValueError):
        free = program.unconstrain(best)
        for name in rng.permutation(names)[:_MOST_VARIABLES]:
            value = np.nan_to_num(free[name], posinf=0, neginf=0)
            steps = [side * reach for reach in _REACHES for side in (1, -1)]
            moved = [value + step * rng.uniform(0.7, 1, value.shape) for step in steps]
            if program.variables[name].support == "real":
                moved += [side * 10**n * (1 + np.abs(value)) for n in (0, 2) for side in (1, -1)]
            yield from (program.constrain(free | {name: np.asarray(x)}) for x in moved)
