"""The default prior: Zellner's g-prior about a flat line, worth a fraction of one row.

Its precision is proportional to XᵀX, so it is the same prior in any units, for any zero and for
any base level, in interactions and polynomials too.
"""

import numpy as np

from ...core.errors import warn
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.types import Array
from .least_squares import LeastSquares
from .priors import GaussianWeights
from .rank import PlainFit, plain_fit, rounding_errors
from .statistics import RegressionFactor, triangle_of

WIDTH = 2.5
"""Along each direction of the design, the fitted values have this prior sd, in sds of y."""
LEAST_NOISE = 1e-6
"""The noise that an exact fit is granted, in sds of y, since a proper prior needs some."""


def default_prior(
    statistics: RegressionFactor, has_intercept: bool, noise_sd: float | None
) -> NormalInverseGamma | GaussianWeights:
    fit = plain_fit(statistics, has_intercept)
    spare_rows = statistics.count - fit.rank
    mean, spread = _flat_line(statistics, has_intercept)
    root = _one_row(statistics, has_intercept, fit) / WIDTH
    if noise_sd is not None:
        return GaussianWeights(mean, root / max(spread, noise_sd))
    spread = spread or abs(statistics.means[-1]) or 1.0
    if spare_rows <= 0:
        return NormalInverseGamma.from_root(mean, root, 1.0, spread**2)
    if not fit.residual:
        warn("The fit is exact: the noise is zero, and what is reported of it is the prior's.")
    noise = np.sqrt(fit.residual / spare_rows) or LEAST_NOISE * spread
    # The scale gives back the share of the noise that the fitted weights absorbed.
    scale = noise**2 * (1 + fit.rank / 2)
    return NormalInverseGamma.from_root(mean, root * noise / spread, 1.0, scale)


def _flat_line(statistics: RegressionFactor, has_intercept: bool) -> tuple[Array, float]:
    """The weights that predict the mean of y everywhere, or else 0, and y's spread about that."""
    level, count = statistics.means[-1], statistics.count
    spread = _spreads(LeastSquares.of(statistics, True), count, first=1)[-1]
    slopes = np.zeros(len(statistics.origin) - 2)
    if has_intercept:
        return np.append(level, slopes), spread
    # Columns such as a category's full set of indicators add up to an intercept.
    triangle, origin = statistics.triangle.copy(), np.append(statistics.origin[:-1], 1)
    triangle[:, -1] = 0
    ones = plain_fit(RegressionFactor(count, origin, triangle), has_intercept=False)
    if ones.residual or ones.rank >= count:
        return slopes, float(np.hypot(level, spread))
    return level * ones.weights, spread


def _one_row(statistics: RegressionFactor, has_intercept: bool, fit: PlainFit) -> Array:
    """The root of XᵀX / n, completed on standardised columns where the rows say nothing."""
    system, count = LeastSquares.of(statistics, has_intercept), statistics.count
    first = int(has_intercept)
    means, spreads = statistics.means[:-1], _spreads(system, count, first)[:-1]
    scales = np.where(spreads > 0, spreads, np.where(means != 0, np.abs(means), 1))
    if fit.rank >= count:
        # Any y could be fitted exactly, so the slopes share one direction's variance, as in ridge.
        slopes = np.diag(scales) * np.sqrt(len(scales))
    else:
        unseen = np.linalg.qr(scales[:, np.newaxis] * fit.null_space[first:])[0].T * scales
        seen = system.triangle[first:-1, first:-1] * (spreads > 0) / np.sqrt(count)
        slopes = triangle_of(np.vstack([seen, unseen]))
    if not has_intercept:
        return np.asarray(slopes)
    return np.block([[np.ones(1), means], [np.zeros((len(means), 1)), slopes]])


def _spreads(system: LeastSquares, count: int, first: int) -> Array:
    """Root mean squares of the columns, centred if `first` is 1; 0 where that is only rounding."""
    lengths = np.hypot.reduce(np.abs(system.triangle[first:, first:]))
    spreads: Array = lengths / np.sqrt(count)
    return np.where(lengths > rounding_errors(system, count)[first:], spreads, 0)
