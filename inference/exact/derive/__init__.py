"""The exact posterior of a conjugate PyMC model, read off its log density."""

from dataclasses import replace

import numpy as np
import pymc as pm
from pymc.distributions.censored import CensoredRV

from ....core.variables import Values
from ...programs.pymc.natural import Bridge
from .derived import Derived
from .solve import solve
from .supports import feasible_start, finite_ranges, probe_support, require_whole_support
from .target import NotConjugate, Target, require_small

__all__ = ["NotConjugate", "derive", "derive_quickly"]

_PRIOR_POINTS = 40
_STRIDE = 3
_NORMALISED = 1e-6


def derive(program: pm.Model) -> Derived:
    """The exact posterior and evidence of a conjugate model, or else `NotConjugate`.

    The families are Beta, Dirichlet, Gamma, inverse-gamma, normal, normal-inverse-gamma,
    normal-gamma, normal-inverse-Wishart, normal-Wishart, finite discrete, and independent
    products of these. The answer is confirmed at fresh points, far into the tails.
    """
    bridge = Bridge(program)
    target, start, prior_points = _survey(bridge, _PRIOR_POINTS)
    blocks, log_integral = solve(target, start, prior_points)
    is_proper = bool(prior_points) or _integrates_to_one(bridge, target, start)
    return Derived(target.layout, blocks, log_integral if is_proper else None)


def derive_quickly(bridge: Bridge) -> Derived:
    """As `derive`, for the message of a verdict: with no evidence, and fewer confirmations."""
    target, start, prior_points = _survey(bridge, _PRIOR_POINTS // _STRIDE)
    return Derived(target.layout, solve(target, start, prior_points, _STRIDE)[0], None)


def _survey(bridge: Bridge, count: int) -> tuple[Target, Values, list[Values]]:
    """The log density with its supports, a point inside them, and draws from the prior."""
    require_small(bridge.variables.values())
    prior_points = bridge.prior_points(count, np.random.default_rng(0))
    ranges = finite_ranges(bridge)
    start = feasible_start(bridge, prior_points, ranges)
    variables = [
        probe_support(each, bridge.log_density, start) for each in bridge.variables.values()
    ]
    require_whole_support(bridge, variables, start)
    is_censored = any(isinstance(rv.owner.op, CensoredRV) for rv in bridge.program.observed_RVs)
    target = Target(variables, lambda point: bridge.evaluate(point)[:2], ranges, is_censored)
    return target, start, prior_points


def _integrates_to_one(bridge: Bridge, target: Target, start: Values) -> bool:
    """Whether a prior that PyMC cannot draw from, such as a CustomDist, is proper even so."""

    def log_prior(point: Values) -> tuple[float, float]:
        value = bridge.evaluate(point).log_prior
        return value, target.assumed_magnitude(value)

    try:
        return abs(solve(replace(target, evaluate=log_prior), start)[1]) < _NORMALISED
    except NotConjugate:
        return False
