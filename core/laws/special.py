"""Special functions that keep their digits and their speed when their arguments are huge."""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import betainc, gammaln, ndtr, stdtr

from ..types import Array

_STIRLING_FROM, _SADDLE_FROM, _HILL_FROM = 30.0, 3_000.0, 20.0
_LOG_SERIES = (-1.0) ** np.arange(10) / np.arange(3, 13)
"""Of (log(1 + x) − x + x²/2) / x³."""


def log_multiset(a: Array, k: Array) -> Array:
    """log Γ(a + k) / (Γ(a) k!), of which beta-binomial and negative binomial chances are made."""
    low, high = np.minimum(a, k + 1), np.maximum(a, k + 1)
    return np.asarray(log_rising(high, low) - gammaln(low) - np.log(a + k))


def log_rising(x: Array, k: Array) -> Array:
    """log Γ(x + k) / Γ(x)."""
    x, k = np.broadcast_arrays(x, k)
    result, large = np.empty(x.shape), x >= _STIRLING_FROM
    result[~large] = gammaln(x[~large] + k[~large]) - gammaln(x[~large])
    x, k = x[large], k[large]
    leading = (x - 0.5) * np.log1p(k / x) + k * (np.log(x + k) - 1)
    result[large] = leading + (_remainder(x + k) - _remainder(x))
    return result


def beta_cdf(x: Array, a: Array, b: Array) -> Array:
    """For large a and b, where SciPy's slows down, Lugannani and Rice's formula: within 1e-8."""
    x, a, b = np.broadcast_arrays(x, a, b)
    result, large = np.empty(x.shape), np.minimum(a, b) >= _SADDLE_FROM
    result[~large] = betainc(a[~large], b[~large], x[~large])
    x, total = x[large], a[large] + b[large]
    p, q = a[large] / total, b[large] / total
    sd = np.sqrt(p * q / total)
    u = np.clip((x - p) / sd, -12, 12)
    up, down = polyval(u * sd / p, _LOG_SERIES), polyval(-u * sd / q, _LOG_SERIES)
    skew = 2 * sd * (q / p * up - p / q * down)
    ratio = np.sqrt(1 - u * skew)
    density = np.exp(-((u * ratio) ** 2) / 2) / np.sqrt(2 * np.pi)
    result[large] = ndtr(u * ratio) + density * skew / (ratio * (1 + ratio))
    return result


def student_cdf(t: Array, freedom: float) -> Array:
    """From 20 degrees of freedom, Hill's (1970) normal score: within 2e-11, and far quicker."""
    if freedom < _HILL_FROM:
        return np.asarray(stdtr(freedom, t))
    a = freedom - 0.5
    b, y = 48 * a * a, a * np.log1p(np.minimum(t * t / freedom, 1e6))
    series = (((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + 100 + b) + y + 3
    return np.asarray(ndtr(np.copysign((series / b + 1) * np.sqrt(y), t)))


def _remainder(x: Array) -> Array:
    """Of Stirling's series."""
    y = (1 / x) ** 2
    return np.asarray((1 / 12 - y * (1 / 360 - y * (1 / 1260 - y / 1680))) / x)
