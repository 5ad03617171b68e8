"""The default prior where columns are many for the rows: ridge on standardised columns.

The g-prior would fit the noise. Here the data choose g, the variance of the signal over that of
the noise: its posterior median, when the signal's share of the two is Beta(1/2, 1/2).
"""

import numpy as np
from scipy.special import softmax

from ...core.formulas.design import Design
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.types import Array
from .default_prior import LEAST_NOISE, WIDTH
from .least_squares import LeastSquares
from .priors import GaussianWeights
from .statistics import RegressionFactor
from .wide import WideRows

_LOG_G = np.arange(-8, 30, 0.1)


def is_crowded(design: Design, rows: int) -> bool:
    """Small tables, and a few categories or curves with rows to spare, are not."""
    slopes = len(design.labels) - design.has_intercept
    many_columns = len(design.given_columns) > 10 and rows < 4 * slopes
    return many_columns or (slopes >= 5 and slopes > 0.6 * rows)


def shrinking_prior(
    statistics: RegressionFactor | WideRows, has_intercept: bool, noise_sd: float | None
) -> NormalInverseGamma | GaussianWeights | None:
    """None if plenty of spare rows show the fit to be exact."""
    first, count = int(has_intercept), statistics.count
    if isinstance(statistics, WideRows):
        means = statistics.matrix[:, first:].mean(axis=0)
        centred = statistics.matrix[:, first:] - first * means
    else:
        means = statistics.means
        centred = LeastSquares.of(statistics, has_intercept).triangle[first:, first:]
    spreads = np.hypot.reduce(np.abs(centred)) / np.sqrt(count)
    varies, slopes = spreads > 1e-13 * np.abs(means), len(means) - 1
    scales = np.select([varies, means != 0], [spreads, np.abs(means)], 1)
    standard, spread = centred * varies / scales, scales[-1]
    left, lengths, _ = np.linalg.svd(standard[:, :-1] / np.sqrt(slopes), full_matrices=False)
    rank = int((lengths > 1e-9 * lengths[0]).sum())
    projection = standard[:, -1] @ left[:, :rank]
    residual = np.square(standard[:, -1] - left[:, :rank] @ projection).sum()
    freedom = count - first
    if residual < 1e-14 * count:
        if rank == slopes and freedom > 1.5 * rank:
            return None
        # Repeated rows are fitted exactly whatever the noise, so they say nothing of it.
        freedom = rank
    known = noise_sd and noise_sd / spread
    g, misfit = _signal_and_misfit(lengths[:rank], projection, residual, freedom, known)
    noise = noise_sd or spread * (max(np.sqrt(misfit / freedom), LEAST_NOISE) if freedom else 1)

    mean = np.append(means[-1:][:first], np.zeros(slopes))
    root = np.append([noise / spread / WIDTH][:first], scales[:-1] * np.sqrt(slopes / g))
    if isinstance(statistics, RegressionFactor):
        root = np.diag(root)
        if has_intercept:
            root[0, 1:] = root[0, 0] * means[:-1]
    elif has_intercept:
        # A diagonal cannot tie the intercept to the slopes, so it gets room for all they may add.
        root[0] = 0.01 / (1 / root[0] + np.linalg.norm(means[:-1] / root[1:]))
    if noise_sd:
        return GaussianWeights(mean, root / noise_sd)
    scale = noise**2 * (1 + (count - freedom) / 2)
    if root.ndim == 1:
        return NormalInverseGamma(mean, root**2, 1.0, scale)
    return NormalInverseGamma.from_root(mean, root, 1.0, scale)


def _signal_and_misfit(
    lengths: Array, projection: Array, residual: float, freedom: int, noise: float | None
) -> tuple[float, float]:
    widths = 1 + np.outer(np.exp(_LOG_G), lengths**2)
    misfits = (projection**2 / widths).sum(axis=1) + residual
    unfit = misfits / noise**2 if noise else freedom * np.log(misfits + 1e-300)
    log_prior = _LOG_G / 2 - np.logaddexp(0, _LOG_G)
    chances = softmax(log_prior - (np.log(widths).sum(axis=1) + unfit) / 2)
    median = np.searchsorted(chances.cumsum(), 0.5)
    return np.exp(_LOG_G[median]), misfits[median]
