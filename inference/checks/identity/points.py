"""Where the two densities are compared: the posterior, its tails, the prior and the edges."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from ....core.errors import InputError
from ....core.laws.law import Law
from ....core.variables import Values, unstack
from ...programs.program import Program

type Region = Literal["posterior", "tails", "prior", "edges"]

MANY_ROWS = 50_000
_TAIL_STRETCHES = (2.0, 4.0, 8.0, 20.0)
_EDGE_STRETCHES = (3.0, -3.0, 12.0, -12.0, 300.0, -300.0)
_MOST_STATES, _MOST_ENTRIES, _MOST_TRANSFERS = 100, 128, 16


@dataclass(frozen=True, eq=False)
class Probe:
    """At the edges only the supports are compared."""

    region: Region
    point: Values


def choose_probes(program: Program, claim: Law, rng: np.random.Generator) -> list[Probe]:
    count = 8 if program.rows > MANY_ROWS else 32
    bulk = unstack(claim.draw(count, rng))
    # Without prior draws, the start is the one point that a claim has no say in.
    prior = program.prior_points(count // 2, rng)
    start = [] if prior else [program.initial_point()]
    far = tails(program, bulk[: count // 2], start) + other_states(program, bulk, prior, rng)
    regions: dict[Region, list[Values]] = {
        "posterior": bulk,
        "tails": far + mirror_images(program, bulk[0]) + around_start(program, count // 8, rng),
        "prior": prior,
        "edges": _edges(program, claim, bulk[: count // 16 + 2], rng),
    }
    return [Probe(region, point) for region in regions for point in regions[region]]


def tails(program: Program, bulk: list[Values], start: list[Values]) -> list[Values]:
    """Lines through pairs of draws, continued in the coordinates that have no edge."""
    points = list(start)
    with suppress(np.linalg.LinAlgError, ValueError):
        free = [program.unconstrain(point) for point in bulk]
        for i, here in enumerate(free):
            stretch = _TAIL_STRETCHES[i % len(_TAIL_STRETCHES)]
            points.append(program.constrain(continued(program, free[i - 1], here, stretch)))
    return points


def around_start(program: Program, count: int, rng: np.random.Generator) -> list[Values]:
    """Points of ordinary size. All the draws of a Gamma(0.001) may be too small to feel a rate."""
    points = []
    with suppress(np.linalg.LinAlgError, ValueError):
        start = program.unconstrain(program.initial_point())
        for _ in range(count):
            moved = {
                name: value + rng.normal(size=value.shape)
                for name, value in start.items()
                if not program.variables[name].discrete
            }
            points += [program.constrain(start | moved)] if moved else []
    return points


def mirror_images(program: Program, point: Values) -> list[Values]:
    """Where a symmetry would put a second mode: signs changed, or labels switched."""
    reals = [name for name, variable in program.variables.items() if variable.support == "real"]
    arrays = [name for name in reals if point[name].size > 1]
    changes = [{name: np.asarray(-point[name]) for name in reals}]
    changes += [{name: point[name][::-1] for name in arrays}]
    return [point | change for change in changes if change]


def _edges(
    program: Program, claim: Law, bulk: list[Values], rng: np.random.Generator
) -> list[Values]:
    """Straight lines that run out of any bounded support, and the claim's declared edges."""
    points = [
        continued(program, point, bulk[0], stretch)
        for point in bulk[1:]
        for stretch in _EDGE_STRETCHES
    ]
    with suppress(InputError), np.errstate(invalid="ignore"):
        for edge in claim.edge_points(bulk[0]):
            points += [edge, *_allowed_entries(program, bulk[0], edge, rng)]
    return points


def _allowed_entries(
    program: Program, base: Values, edge: Values, rng: np.random.Generator
) -> list[Values]:
    """One entry alone past the edge, if the model allows that: right bounds hide a wrong one."""
    changed = [
        (name, at)
        for name, variable in program.variables.items()
        if not variable.discrete
        for at in np.flatnonzero(edge[name] != base[name])
    ]
    if len(changed) < 2 or math.isfinite(program.evaluate_each([edge])[0].log_density):
        return []
    points = []
    for i in rng.permutation(len(changed))[: 8 if program.rows > MANY_ROWS else _MOST_ENTRIES]:
        name, at = changed[i]
        points.append(base | {name: np.array(base[name])})
        points[-1][name].flat[at] = edge[name].flat[at]
    found = zip(points, program.evaluate_each(points), strict=True)
    return [point for point, each in found if math.isfinite(each.log_density)]


def continued(program: Program, origin: Values, through: Values, stretch: float) -> Values:
    with np.errstate(all="ignore"):
        return {
            name: value
            if program.variables[name].discrete
            else origin[name] + stretch * (value - origin[name])
            for name, value in through.items()
        }


def other_states(
    program: Program, bulk: list[Values], prior: list[Values], rng: np.random.Generator
) -> list[Values]:
    """Each discrete entry at the values that the draws skip, and just beyond those they reach."""
    points = []
    for name, variable in program.variables.items():
        if not variable.discrete:
            continue
        seen = np.array([point[name] for point in bulk + prior]).astype(np.int64)
        low, high = int(seen.min()), int(seen.max())
        reach = max(high - low, 4)
        among = np.unique(np.linspace(low - 1, high + 1, _MOST_STATES).round())
        beyond = np.unique(np.linspace(low - reach, high + reach, 12).round())
        changes = list(product(range(variable.size), np.union1d(among, beyond)))
        for i in rng.permutation(len(changes))[: 2 * _MOST_STATES]:
            (entry, state), base = changes[i], bulk[i % len(bulk)]
            value = np.array(base[name], dtype=np.int64)
            value.flat[entry] = state
            points.append(base | {name: value})
        points += _transfers(bulk[0], name, rng)
    return points


def _transfers(base: Values, name: str, rng: np.random.Generator) -> list[Values]:
    """One count moved from the largest entry to another, for counts whose total is fixed."""
    points = []
    counts = np.array(base[name], dtype=np.int64, ndmin=1)
    for at in rng.permutation(counts.size)[: _MOST_TRANSFERS * (counts.shape[-1] > 1)]:
        moved = counts.reshape(-1, counts.shape[-1]).copy()
        row, column = divmod(at, counts.shape[-1])
        moved[row, moved[row].argmax()] -= 1
        moved[row, column] += 1
        points.append(base | {name: moved.reshape(counts.shape)})
    return points
