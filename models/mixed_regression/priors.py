"""The default prior, which scales with the data, and the search that both it and a fit start by."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError, warn
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.types import Array
from ..linear_regression.default_prior import default_prior
from ..linear_regression.statistics import RegressionFactor
from .given import Given, Prior, batches
from .names import Effect
from .statistics import Cases, System

_MULTIPLES = np.logspace(-1, 7, 25)
_LEAST_NOISE = 1e-6
"""In sds of y."""
_FAR = 8
"""In sds of a slope's column."""


def rough_ratios(system: System, prior: Prior, Z: Array) -> Array:
    """The likeliest sds of the effects, in sigmas, among those that move y equally far."""
    roots = _MULTIPLES[:, None, None] * np.diag(1 / _sizes(Z))
    parts = batches(len(roots), system.numbers)
    logs = np.concatenate([Given(system, prior, roots[part]).log_marginal for part in parts])
    # Where the data cannot tell the groups from the noise, they get about half each.
    logs -= np.log(_MULTIPLES + 1 / _MULTIPLES)
    return np.diag(roots[np.nan_to_num(logs, nan=-np.inf).argmax()])


def scaled_priors(
    cases: Cases, dims: list[str], has_intercept: bool
) -> tuple[NormalInverseGamma, tuple[float, ...]]:
    """Linear regression's default for the weights, about the noise that the groups leave."""
    system, spread = System(cases, dims), float(np.std(cases.response))
    if system.rows <= system.weights:
        raise InputError(
            f"{system.rows:,} rows are too few to scale a prior for {system.weights:,} weights. "
            "Use fewer terms, or give prior= and sd_scale=."
        )
    noise = 0.0
    if spread > 1e-14 * np.abs(cases.response).max():
        rows = 1e-12 * np.eye(system.weights, system.weights + 1)
        flat = Prior(rows, 0.25 - system.weights / 2, (1e-3 * _LEAST_NOISE * spread) ** 2)
        best = Given(system, flat, np.diag(rough_ratios(system, flat, cases.Z))[None])
        noise = float(np.sqrt(best.scale[0] / best.shape))
    if not noise > _LEAST_NOISE * spread:
        raise InputError(
            "The weights and the groups fit the response exactly, so there is no noise to "
            "estimate. If it never varies within a group, keep one row a group and use "
            "LinearRegression (linear-regression)."
        )
    factor = RegressionFactor.of([*cases.X.T, cases.response], has_intercept)
    weights = default_prior(factor, has_intercept, noise)
    # The scale gives back the share of the noise that the fitted weights absorb.
    scale = noise**2 * (1 + system.weights / 2)
    prior = NormalInverseGamma.from_root(weights.mean, weights.root * noise, 1.0, scale)
    return prior, tuple((spread / noise * _plausible_sds(cases.Z, dims)).tolist())


def far_origin(Z: Array, effects: Sequence[Effect]) -> float:
    """The middle of a correlated slope's column, if 0 lies far outside it, and otherwise 0.

    Out there the correlation is all but -1 or 1, which the prior would take for unlikely.
    """
    for before, effect, column in zip(effects, effects[1:], Z.T[1:], strict=False):
        spread = column.std()
        is_far = abs(column.mean()) > _FAR * spread and np.ptp(column) > 0
        if effect.cor and before.term == "Intercept" and is_far:
            origin = round(float(column.mean()), -math.floor(math.log10(spread)))
            warn(
                f"{effect.term} lies far from 0, so {before.u}, {before.sd} and {effect.cor} "
                f"describe the groups at {effect.term} = {origin:.12g}. The weights w keep their "
                "meaning. To choose the place yourself, subtract it from the column."
            )
            return origin
    return 0.0


def _plausible_sds(Z: Array, dims: list[str]) -> Array:
    """Those that move y by one. An intercept at x = 0 must also undo its group's slopes."""
    spreads = Z.std(axis=0)
    is_constant = spreads <= 1e-12 * _sizes(Z)
    spreads = np.where(is_constant, _sizes(Z), spreads)
    offsets = np.where(is_constant, 0, Z.mean(axis=0) / spreads) ** 2
    same = np.equal.outer(np.array(dims), np.array(dims))
    return np.asarray(np.sqrt(1 + is_constant * (same @ offsets)) / spreads)


def _sizes(Z: Array) -> Array:
    sizes = np.sqrt(np.mean(Z**2, axis=0))
    return np.where(sizes > 0, sizes, 1)
