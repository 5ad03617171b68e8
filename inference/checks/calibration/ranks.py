"""Ranks that are exactly uniform for a right sampler, despite ties and autocorrelation."""

import math

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

from ....core.types import Array

_MOST_KEPT = 100
# Below this many effective draws, their number is too uncertain to thin by.
_LEAST_EFFECTIVE = 20


def strides(draws: Array) -> Array:
    """For each quantity of draws[chain, draw, :], the spacing that leaves them independent.

    Where that cannot be told it is the chain's length, for one draw a chain is always safe.
    """
    chains, length, quantities = draws.shape
    total = chains * length
    if total < _LEAST_EFFECTIVE or length < 4:
        return np.full(quantities, length)
    # Standardised, because ArviZ takes a range below 1e-15 for a constant.
    spread = np.ptp(draws.astype(float), axis=(0, 1))
    scaled = (draws - np.median(draws, axis=(0, 1))) / np.where(spread > 0, spread, 1)
    # NUTS can anticorrelate a value while its distance from the centre stays correlated.
    sizes = [array_stats.ess(x, chain_axis=0, draw_axis=1) for x in (scaled, np.abs(scaled))]
    effective = np.fmin(np.fmin(*sizes), total)
    # Twice the autocorrelation time leaves a correlation of about 2%.
    steps = np.maximum(np.ceil(2 * total / effective - 1), math.ceil(total / _MOST_KEPT))
    steps = np.where(effective < _LEAST_EFFECTIVE, length, np.minimum(steps, length))
    return np.asarray(steps, dtype=int)


def thinned(draws: Array, stride: int) -> Array:
    """Every `stride`th draw of each chain, counted from the end, with the chains joined."""
    return draws[:, ::-stride].reshape(-1, *draws.shape[2:])


def normal_scores(values: Array) -> Array:
    """Each value's rank along the first axis, as a quantile of the standard normal."""
    return np.asarray(stats.norm.ppf(stats.rankdata(values, axis=0) / (len(values) + 1)))


def fractional_rank(truth: float, draws: Array, rng: np.random.Generator) -> float:
    """The share of draws below the truth, spread evenly over its ties and over one rank's width."""
    below, tied = np.sum(draws < truth), np.sum(draws == truth)
    return float((below + rng.uniform(1e-12, 1) * (tied + 1)) / (len(draws) + 1))
