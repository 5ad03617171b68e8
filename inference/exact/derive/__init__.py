"""The exact posterior of a conjugate PyMC model, read off its log density."""

from typing import Any

import numpy as np

from ....core.system.exclusive import exclusive
from ....core.variables import Values
from ...programs import as_program
from ...programs.program import Program, UnboundedError
from ...programs.start import NO_START, feasible_start
from .derived import Derived
from .fitting import fit
from .supports import probe_support, require_whole_support
from .target import NotConjugate, Surveyed, not_conjugate, require_small

__all__ = ["NotConjugate", "derive", "derive_quickly"]

_PRIOR_POINTS = 40
_STRIDE = 3
_NORMALISED = 1e-6


@exclusive
def derive(program: Any) -> Derived:
    """The exact posterior and evidence of a conjugate model, or else `NotConjugate`.

    The families are Beta, Dirichlet, Gamma, inverse-gamma, normal, normal-inverse-gamma,
    normal-gamma, normal-inverse-Wishart, normal-Wishart, finite discrete, and independent
    products of these. The answer is confirmed at fresh points, far into the tails.
    """
    density = as_program(program)
    target, prior_points = _survey(density, _PRIOR_POINTS)
    blocks, log_integral = fit(target, prior_points)
    is_proper = bool(prior_points) or _integrates_to_one(density, target)
    return _described(Derived(target.layout, blocks, log_integral if is_proper else None))


def derive_quickly(program: Program) -> Derived:
    """As `derive`, for the message of a verdict: with no evidence, and fewer confirmations."""
    target, prior_points = _survey(program, _PRIOR_POINTS // _STRIDE)
    return _described(Derived(target.layout, fit(target, prior_points, _STRIDE)[0], None))


def _described(derived: Derived) -> Derived:
    """A variable whose entries are in different families is refused now, and not on first use."""
    _ = derived.parameters
    return derived


def _survey(program: Program, count: int) -> tuple[Surveyed, list[Values]]:
    """The log density with its supports, and draws from the prior."""
    require_small(program.variables.values())
    prior_points = program.prior_points(count, np.random.default_rng(0))
    try:
        ranges = program.finite_ranges()
    except UnboundedError as error:
        raise not_conjugate(str(error)) from None
    if (start := feasible_start(program, prior_points, ranges)) is None:
        raise NotConjugate(NO_START)
    variables = [
        probe_support(each, program.log_density, start) for each in program.variables.values()
    ]
    require_whole_support(program, variables, start)
    return Surveyed(program, variables, ranges, start), prior_points


def _integrates_to_one(program: Program, target: Surveyed) -> bool:
    """Whether a prior that PyMC cannot draw from, such as a CustomDist, is proper even so."""
    prior = Surveyed(program, target.layout.variables, target.ranges, target.initial_point(), True)
    try:
        return abs(fit(prior)[1]) < _NORMALISED
    except NotConjugate:
        return False
