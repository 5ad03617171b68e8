"""The posterior that a check may lean on, where it is within reach and cheap."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ...core.laws.law import Law
from ...core.variables import Values
from ..checks.check import Check
from ..checks.conditional.findings import Collapses
from ..checks.conditional.step import Step
from ..checks.identity.integral import compare_integrals
from ..checks.marginals import check_marginals
from ..programs import as_program, is_pymc
from ..programs.held import Held
from ..programs.program import Program

_SECONDS, _MOST_SCALARS, _MOST_ROWS = 3.0, 2_500, 100_000
_SETTINGS = 3


def solved_if_cheap(program: Program) -> Law | None:
    is_small = program.layout.size <= _MOST_SCALARS and program.rows <= _MOST_ROWS
    if is_pymc(getattr(program, "model", None)) and is_small:
        from ..exact.solve import solve

        with suppress(Exception):  # A verdict that can do without it must not fail with it.
            return solve(program, seconds=_SECONDS)
    return None


def check_marginals_exactly(program: Program, claim: Law) -> Check | None:
    truth = solved_if_cheap(program)
    return None if truth is None else check_marginals(claim, truth)


def with_integral_checked(identity: Check, program: Program, claim: Law) -> Check:
    if identity.status != "pass" or not claim.log_evidence_error or claim.is_read_off_a_program:
        return identity
    return identity.adding(compare_integrals(claim, solved_if_cheap(program)))


def _are_alike(claim: Law, other: Law) -> bool:
    pairs = zip(claim.marginals.values(), other.marginals.values(), strict=True)
    return all(a and b and a.cdf(at := a.median()) == b.cdf(at) for a, b in pairs)


def check_collapsed(step: Step, settings: Iterable[Values]) -> Check | None:
    """Is the step the law of one scalar given only the variables that it reads?"""
    program, name = step.program, step.names[0]
    ignored = [each for each in program.variables if each not in {*step.read, name}]
    is_scalar = (
        len(step.names) == 1 and name in program.variables and program.variables[name].size == 1
    )
    whole: Any = getattr(program, "model", None)
    if not (ignored and is_scalar and is_pymc(whole)):
        return None
    import pymc as pm

    check, given = None, set(step.read)
    for setting, _ in zip(settings, range(_SETTINGS if given else 1), strict=False):
        claim = step.claim_at(Held(program, step.names, setting))
        # It may have read the others in a way that leaves no trace.
        moved = setting | {each: program.initial_point()[each] for each in ignored}
        again = step.claim_at(Held(program, step.names, moved))
        if step.read != given or not _are_alike(claim, again):
            return None
        model = pm.observe(whole, {each: setting[each] for each in given}) if given else whole
        if (check := check_marginals_exactly(as_program(model), claim)) is None or check.fault:
            break
    return check and check.adding(Collapses(ignored, not check.fault))
