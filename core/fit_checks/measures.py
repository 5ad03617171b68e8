"""How far residuals depart from what a model expects, and how often chance would do as much."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..types import Array


class Departure(NamedTuple):
    size: float
    p_value: float


def excess_of_squares(excess: float, expected: float, variance: float, third: float) -> Departure:
    """The variance of counts over the model's, from the `excess` of their squared residuals.

    Its null law is a shifted gamma with the same `variance` and `third` central moment, which
    holds for rare events too. The excess moves in steps of 2, hence the correction by 1.
    """
    scale = third / (2 * variance)
    shape = variance / scale**2
    return Departure(
        1 + excess / expected, special.gammaincc(shape, max(shape + (excess - 1) / scale, 0))
    )


def noise_ratio(squares: float, freedom: float) -> Departure:
    """The sd of residuals that should have sd 1, by a two-sided chi-squared test."""
    tail = min(special.chdtr(freedom, squares), special.chdtrc(freedom, squares))
    return Departure(np.sqrt(squares / freedom), 2 * tail)


def farthest(residuals: Array, freedom: Array | float) -> Departure:
    """The least likely studentised residual in sds of the other rows, with Bonferroni's correction.

    Only those count that lie 4 sds out and add a fifth to the variance.
    """
    squares, freedom = np.square(residuals), np.broadcast_to(freedom, residuals.shape)
    squares *= (freedom - 1) / np.maximum(freedom - squares, 1e-12)
    if not (far := squares > np.maximum(16, freedom / 5)).any():
        return Departure(np.sqrt(squares.max()), 1.0)
    tails = special.stdtr(freedom[far] - 1, -np.sqrt(squares[far]))
    return Departure(np.sqrt(squares[far][tails.argmin()]), 2 * len(residuals) * tails.min())


def kurtosis(residuals: Array) -> Departure:
    """3 for a normal. The test is Anscombe and Glynn's (1983), which needs 20 values."""
    n, squares = float(len(residuals)), np.square(residuals)
    size = n * (squares @ squares) / squares.sum() ** 2
    if n < 20 or size <= 3:
        return Departure(size, 1.0)
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    standard = (size - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    root = np.cbrt((1 - 2 / a) / (1 + standard * np.sqrt(2 / (a - 4))))
    return Departure(size, special.ndtr((root - 1 + 2 / (9 * a)) * np.sqrt(4.5 * a)))


def spread_along(residuals: Array, values: Array) -> Departure:
    """The largest over the smallest sd among the quarters of `values`, ties kept together.

    The test is an analysis of variance of the roots of the residuals' sizes: those are nearly
    normal, and a few outliers do not move them.
    """
    n, ordered = len(values), np.sort(values)
    at = np.arange(1, 4) * n // 4
    edges = (ordered[at - 1] / 2 + ordered[at] / 2)[:, np.newaxis]
    bins = (values > edges).sum(axis=0) + (values >= edges).sum(axis=0)
    roots, counts = np.sqrt(np.abs(residuals)), np.bincount(bins)
    used = counts >= 5
    means, counts = np.bincount(bins, roots)[used] / counts[used], counts[used]
    if len(counts) < 2:
        return Departure(1.0, 1.0)
    between = counts @ (means - counts @ means / counts.sum()) ** 2
    within = max(roots @ roots - roots.sum() ** 2 / n - between, 1e-300)
    freedoms = len(counts) - 1, n - len(counts)
    ratio = between / freedoms[0] / (within / freedoms[1])
    return Departure((means.max() / max(means.min(), 1e-6)) ** 2, special.fdtrc(*freedoms, ratio))


def lag_one(residuals: Array) -> Departure:
    """The correlation of each residual with the next. Only a positive one flatters a model."""
    n = len(residuals)
    size = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    return Departure(size, special.ndtr(-(size + 1 / n) * np.sqrt(n)))
