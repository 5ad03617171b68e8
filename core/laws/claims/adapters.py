"""The SciPy distributions that do not behave as frozen ones, made to."""

from typing import Any

import numpy as np
from scipy import stats

from ...types import Array, Frozen

# An entry of a random variable costs as much to evaluate as all of them.
_MOST_MARGINALS = 64


def as_frozen(claimed: Any) -> Any:
    """What needs no adapting is left as it is, and so is what is no distribution."""
    if isinstance(claimed, list | tuple):
        return list(map(as_frozen, claimed))
    if isinstance(claimed, stats.rv_histogram) or hasattr(claimed, "xk"):
        return claimed.freeze()  # These are whole distributions without a call.
    if isinstance(claimed, stats.Normal):
        return stats.norm(claimed.mu, claimed.sigma)
    if isinstance(getattr(claimed, "dist", None), type(stats.poisson_binom)):
        return _tabulated(claimed)
    if hasattr(claimed, "iccdf") and not callable(claimed):
        # SciPy does not export this class, and every kind has both a pdf and a pmf.
        is_discrete = any(x.__name__ == "DiscreteDistribution" for x in type(claimed).__mro__)
        return (_Discrete if is_discrete else _Continuous)(claimed)
    return claimed


def _tabulated(frozen: Frozen) -> Any:
    """The last axis of a `poisson_binom`'s chances is no axis of the variable."""
    low, high = frozen.support()
    if np.isnan(low).any():
        raise ValueError("the chances of a poisson_binom must lie between 0 and 1")
    states = np.add.outer(np.arange(np.max(high - low) + 1), low).astype(np.int64)
    chances, tables = frozen.pmf(states), np.empty(np.shape(low), dtype=object)
    for at in np.ndindex(tables.shape):
        tables[at] = stats.rv_discrete(values=(states[:, *at], chances[:, *at])).freeze()
    return tables.tolist()


class RandomVariable:
    """One of SciPy's newer objects, such as `stats.truncate` gives, or an entry of one."""

    def __init__(self, whole: Any, at: tuple[int, ...] | None = None) -> None:
        self._whole, self._at = whole, at
        self._shape = np.shape(whole.support()[0])

    def __str__(self) -> str:
        return str(self._whole)

    def entries(self) -> list[Frozen | None]:
        few = np.prod(self._shape) <= _MOST_MARGINALS
        return [type(self)(self._whole, at) if few else None for at in np.ndindex(self._shape)]

    def rvs(self, size: Any, random_state: np.random.Generator) -> Array:
        return self._picked(self._whole.sample(int(np.ravel(size)[0]), rng=random_state))

    def support(self) -> tuple[Array, ...]:
        return tuple(map(self._picked, self._whole.support()))

    def cdf(self, values: Array) -> Array:
        return self._of("cdf", values)

    def sf(self, values: Array) -> Array:
        return 1 - self.cdf(values)

    def ppf(self, probabilities: Array) -> Array:
        return self._of("icdf", probabilities)

    def mean(self) -> Array:
        return self._picked(self._whole.mean())

    def std(self) -> Array:
        return self._picked(self._whole.standard_deviation())

    def stats(self, moments: str) -> tuple[Array, Array]:
        return self.mean(), self.std() ** 2

    def _of(self, method: str, values: Array) -> Array:
        if self._at:
            values = np.reshape(values, np.shape(values) + (1,) * len(self._at))
        return self._picked(getattr(self._whole, method)(values))

    def _picked(self, values: Array) -> Array:
        index: Any = (..., *(self._at or ()))
        return np.asarray(values)[index][()]  # type: ignore[no-any-return]


class _Continuous(RandomVariable):
    def logpdf(self, values: Array) -> Array:
        return self._of("logpdf", values)

    def pdf(self, values: Array) -> Array:
        return self._of("pdf", values)


class _Discrete(RandomVariable):
    def rvs(self, size: Any, random_state: np.random.Generator) -> Array:
        return super().rvs(size, random_state).astype(np.int64)

    def cdf(self, values: Array) -> Array:
        return super().cdf(np.floor(values))  # SciPy's rises between the states.

    def logpmf(self, values: Array) -> Array:
        return self._of("logpmf", values)

    def pmf(self, values: Array) -> Array:
        return self._of("pmf", values)
