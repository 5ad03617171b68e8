"""How far the rows depart from the fit at the peak, and how often chance would do as much."""

import numpy as np
from scipy import special

from ..fit_checks.measures import Departure, excess_of_squares
from ..types import Array
from .density import Density

_ENOUGH = 5.0
"""The information, about a number of events, from which a normal approximation will do."""


def fitted_moments(density: Density) -> tuple[Array, Array]:
    eta, u = density.at_centre()[0], np.array(density.dispersion[0])
    return density.likelihood.moments(eta, u, density.rows)


def cost_of_prior(density: Density, likeliest: Density) -> float:
    """The chance of a mode so much less likely than the best fit. The truth itself does worse."""
    heights = []
    for each in (likeliest, density):
        white = each.prior.root @ (each.centre - each.prior.mean)
        heights.append(
            each.log(np.zeros((1, each.size)))[0] - each.prior.log_height + white @ white / 2
        )
    return float(special.chdtrc(density.size, max(2 * (heights[0] - heights[1]), 0)))


def pearson(density: Density) -> Departure:
    """The variance over the model's, in the rows whose events are not rare. Each counts alike."""
    rows, (means, variances) = density.rows, fitted_moments(density)
    large = variances > 0.5
    leverages = variances[large] * (density.predictors(rows[large])[1] ** 2).sum(axis=1)
    freedom = rows.repeats[large] @ (1 - leverages)
    if freedom < 1:
        return Departure(1.0, 1.0)
    squares = rows.repeats[large] @ ((rows.y - means)[large] ** 2 / variances[large])
    # The second and third cumulants of a squared residual, which small counts raise.
    rare = 1 / variances[large]
    second, third = rows.repeats[large] @ rare, rows.repeats[large] @ (22 * rare + rare**2)
    return excess_of_squares(squares - freedom, freedom, 2 * freedom + second, 8 * freedom + third)


def bends(density: Density) -> dict[int, Departure]:
    """For each column of numbers, a score test of its square. The size is on the link's scale."""
    _, slopes, curvatures = density.at_centre()
    loadings, found = density.predictors(density.rows)[1], {}
    for at, column in enumerate(density.rows.X.T if curvatures.sum() > 2 * _ENOUGH else ()):
        if ((column > column.min()) & (column < column.max())).any():
            centred = (column - np.average(column, weights=curvatures)) / np.ptp(column)
            square = np.minimum(centred**2 / np.average(centred**2, weights=curvatures), 5) - 1
            variance = curvatures @ square**2 - ((curvatures * square @ loadings) ** 2).sum()
            if variance > _ENOUGH:
                z = abs(slopes @ square) / np.sqrt(variance)
                found[at] = Departure(z / np.sqrt(curvatures.sum()), 2 * special.ndtr(-z))
    return found


def zeros(density: Density) -> tuple[float, float, float]:
    """How many rows are zero, how many are expected to be, and the chance of so many."""
    rows, eta, u = density.rows, density.at_centre()[0], np.array(density.dispersion[0])
    chances = density.likelihood.scipy.pmf(0, **density.likelihood.arguments(eta, u, rows))
    seen, expected = rows.repeats @ (rows.y == 0), rows.repeats @ chances
    # A sum of unequal chances varies less than a binomial count does.
    total = rows.repeats.sum()
    return seen, expected, special.bdtrc(seen - 1, int(total), expected / total)
