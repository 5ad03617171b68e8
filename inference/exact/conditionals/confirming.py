"""Check formulas against the program: where one variable moves, both must change alike."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

import numpy as np

from ....core.types import Array
from ....core.variables import Values
from ...programs.program import Evaluation, UnboundedError
from ...programs.start import mended_start
from .formula import Formula
from .reading.joint import Joint

type Rng = np.random.Generator

BROKEN = (ArithmeticError, ValueError, np.linalg.LinAlgError)
_JITTERS = (0.7, 0.7, 0.7, 0.7, 0.1, 0.01)
_MANY_ROWS = 50_000
_RELATIVE, _ROUNDINGS, _POWERLESS = 1e-7, 500 * np.finfo(float).eps, 1e-3
_UNDERFLOW, _RULED_OUT = -30, -1e7
_TAME, _NEAR_ONE = 1e30, 1e-8


def batched(point: Values) -> Values:
    return {name: np.asarray(value)[np.newaxis] for name, value in point.items()}


@np.errstate(all="ignore")
def confirm(joint: Joint, formulas: Mapping[str, Formula]) -> dict[str, str]:
    """The formulas that did not pass, with "wrong" or "untested" for each.

    From each of several scattered points, every variable moves in turn, and stays where its formula
    put it. So the first comparisons lie far in the tails, and the later ones where the mass is.
    """
    rng, is_large = np.random.default_rng(0), joint.program.rows > _MANY_ROWS
    needed, starts = (2, 1) if is_large else (6, 3)
    results: dict[str, list[bool]] = {name: [] for name in formulas}
    for count, point in enumerate(scattered_points(joint, formulas, rng), start=1):
        walk = _Walk(joint, point, rng)
        for turn, name in enumerate([*formulas] * 2):
            briefly = is_large or turn < len(formulas)
            with suppress(Exception):  # What cannot be evaluated stays untested, and unshown.
                results[name] += walk.move(formulas[name], briefly) if all(results[name]) else []
        if count >= starts and all(len(x) >= needed or not all(x) for x in results.values()):
            break
    untested = {name: "untested" for name, each in results.items() if len(each) < needed}
    return untested | {name: "wrong" for name, each in results.items() if not all(each)}


class _Walk:
    def __init__(self, joint: Joint, point: Values, rng: Rng) -> None:
        self.joint, self.point, self.height, self.rng = joint, point, joint.evaluate(point), rng

    def move(self, formula: Formula, briefly: bool) -> list[bool]:
        """Whether each comparison agreed. The variable stays at the first of the values tried."""
        name, point, here = formula.name, self.point, self.height
        members, old = formula.at(batched(point)), formula.for_members(point[name][np.newaxis])
        before, probes, results = members.log_density(old), members.probes(self.rng), []
        for probe in probes[: 1 if briefly else None]:
            changes = members.log_density(probe) - before
            for moved in self._parts(formula, probe, old, changes):
                chosen = moved.reshape(moved.shape + (1,) * (old.ndim - moved.ndim))
                trial = point | {name: formula.for_model(np.where(chosen, probe, old))[0]}
                claimed, there = changes[moved], self.joint.evaluate(trial)
                if (verdict := agree(claimed, here, there)) is False:
                    # The program's own account of its rounding is dear, and has the last word.
                    pair = self.joint.program.evaluate_each([point, trial])
                    verdict = math.isfinite(pair[1].log_density) and agree(claimed, *pair)
                results += [] if verdict is None else [verdict]
                if probe is probes[0] and math.isfinite(there.log_density):
                    self.point, self.height = trial, there
        return results

    def _parts(self, formula: Formula, probe: Array, old: Array, changes: Array) -> Iterator[Array]:
        """Which members to move together. One that is ruled out would hide the others."""
        size = np.abs(probe)
        tame = (size < _TAME) & (size > 1 / _TAME) & (np.abs(size - 1) > _NEAR_ONE)
        tame |= probe.dtype.kind == "i"
        by_member = (*changes.shape, -1)
        usable = (probe != old).reshape(by_member).any(-1) & tame.reshape(by_member).all(-1)
        usable &= ~np.isnan(changes)
        alone = np.flatnonzero(usable & (formula.one_at_a_time | np.isneginf(changes)))
        for at in {*alone[:1], *alone[-1:], *self.rng.permutation(alone)[:2]}:
            yield np.arange(changes.size).reshape(changes.shape) == at
        if not formula.one_at_a_time and (together := usable & ~np.isneginf(changes)).any():
            yield together


def agree(claims: Array | float, here: Evaluation, there: Evaluation) -> bool | None:
    """Whether changes of log density add up to the program's; None if rounding leaves it open."""
    claimed, change = float(np.sum(claims)), there.log_density - here.log_density
    if claimed == -math.inf:
        return not change > _RULED_OUT
    if not math.isfinite(change) or math.isnan(claimed):
        return False if change == -math.inf and np.min(claims) > _UNDERFLOW else None
    slack = _RELATIVE * (1 + abs(change)) + _ROUNDINGS * (here.magnitude + there.magnitude)
    if abs(claimed - change) > slack:
        return False
    return True if slack < _POWERLESS * (1 + abs(change)) else None


def scattered_points(joint: Joint, formulas: Mapping[str, Formula], rng: Rng) -> Iterator[Values]:
    """Possible points with no zeros, ones or equal entries, which would hide a slip."""

    def around(start: Values) -> Iterator[Values]:
        for sd in _JITTERS:
            with suppress(*BROKEN):
                point = _into_bounds(joint, formulas, _jittered(joint, start, sd, rng), rng)
                if math.isfinite(joint.evaluate(point).log_density):
                    yield point

    start: Values | None = joint.start
    if not (first := list(islice(around(joint.start), 1))):
        start = None
        with suppress(*BROKEN):
            start = mended_start(joint.program)
    yield from first
    for _ in range(2):
        yield from around(start) if start else ()


def _jittered(joint: Joint, start: Values, sd: float, rng: Rng) -> Values:
    free = joint.program.unconstrain(start)
    for name, variable in joint.variables.items():
        if not variable.discrete:
            free[name] = free[name] + rng.normal(0, sd, free[name].shape)
        elif sd == _JITTERS[0]:
            with suppress(UnboundedError):
                free[name] = np.asarray(rng.integers(*joint.range_of(name), endpoint=True))
    return joint.program.constrain(free)


def _into_bounds(joint: Joint, formulas: Mapping[str, Formula], point: Values, rng: Rng) -> Values:
    """Latent variables that the data confine are drawn from their own formulas."""
    confined = [x for x in formulas.values() if x.family in ("TruncatedNormal", "Categorical")]
    for formula in confined * 3:
        if joint.evaluate(point).log_density > _RULED_OUT:
            break
        point = point | {formula.name: formula.for_model(formula.at(batched(point)).draw(rng))[0]}
    return point
