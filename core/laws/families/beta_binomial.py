"""SciPy's beta-binomial, with a cdf and quantiles whose cost does not grow with the trials."""

from typing import Any

import numpy as np
from scipy import special, stats

from ...types import Array
from ..quantiles import whole_quantiles
from ..special import beta_cdf, log_rising

_MOST_TERMS, _AT_ONCE = 256, 4_000
_STEPS = np.linspace(-2.4, 2.4, 33)


class _BetaBinomial(type(stats.betabinom)):  # type: ignore[misc]
    def _cdf(self, *given: Array) -> Array:
        k, n, a, b = np.array(np.broadcast_arrays(*given), dtype=float).reshape(4, -1)
        k, result = np.floor(k), np.empty(len(k))
        # Whichever end is nearer is summed, if it is near.
        upper, terms = n - k < k + 1, np.minimum(k + 1, n - k)
        a, b = np.where(upper, b, a), np.where(upper, a, b)
        for method, chosen in ((_summed, terms <= _MOST_TERMS), (_integrated, terms > _MOST_TERMS)):
            rows = np.flatnonzero(chosen)
            for part in np.array_split(rows, 1 + len(rows) // _AT_ONCE):
                result[part] = method(*(each[part, None] for each in (terms, n, a, b)))
        return np.where(upper, 1 - result, result).reshape(np.broadcast(*given).shape)

    def _ppf(self, *given: Array) -> Array:
        flat = np.array(np.broadcast_arrays(*given), dtype=float).reshape(4, -1)
        order = np.lexsort(flat)
        is_first = np.diff(flat[:, order], prepend=np.nan).any(axis=0)
        chance, n, a, b = flat[:, order[is_first]]
        # The share of successes is nearly a beta with the same mean and variance.
        worth = np.maximum(n - 1, 0.1) / (a + b + n)
        start = np.floor(np.nan_to_num(special.betaincinv(a * worth, b * worth, chance)) * n)

        def excess(k: Array, at: Array) -> Array:
            return np.asarray(self.cdf(k, n[at], a[at], b[at]) - chance[at] * (1 - 1e-12))

        result = np.empty(len(order))
        result[order] = whole_quantiles(excess, 0, start, 1, np.arange(len(n)))[
            is_first.cumsum() - 1
        ]
        return result.reshape(np.broadcast(*given).shape)


def _summed(terms: Array, n: Array, a: Array, b: Array) -> Array:
    """The chance of fewer than `terms` successes, each chance from the one before."""
    k = np.minimum(np.arange(terms.max(initial=1) - 1), n - 1)
    low, high = np.minimum(a, n), np.maximum(a, n)
    first = log_rising(b, low) - log_rising(b + high, low)
    logs = np.hstack([first, np.log((n - k) * (a + k) / ((k + 1) * (b + (n - k - 1))))]).cumsum(1)
    return np.asarray((np.exp(logs) * (np.arange(logs.shape[1]) < terms)).sum(axis=1))


def _integrated(terms: Array, n: Array, a: Array, b: Array) -> Array:
    """The same is P(share < a Beta(terms, n + 1 − terms)): an integral over the narrower one."""
    pair = np.array([[a, b], [terms, n + 1 - terms]])
    swap = 1 / a + 1 / b > 1 / terms + 1 / (n + 1 - terms)
    (p, q), wide = np.where(swap, pair[::-1], pair)
    offsets = 1.5 * np.sqrt(1 / p + 1 / q) * np.sinh(_STEPS)
    growth = np.log1p(p / (p + q) * np.expm1(offsets))
    weights = np.exp(p * offsets - (p + q) * growth) * np.cosh(_STEPS)
    below = beta_cdf(special.expit(np.log(p / q) + offsets), *wide)
    average = (below * weights).sum(axis=1) / weights.sum(axis=1)
    return np.asarray(np.where(swap[:, 0], average, 1 - average))


beta_binomial: Any = _BetaBinomial(name="betabinom", shapes="n, a, b")
