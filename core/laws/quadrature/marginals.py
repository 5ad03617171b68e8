"""Marginals that were found numerically, dressed as SciPy distributions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import stats
from scipy.interpolate import PchipInterpolator

from ...parameters import Parameter
from ...types import Array
from ...variables import Variable


class Marginals(ABC):
    """Those of several entries. Each method takes flat arrays of one length."""

    @abstractmethod
    def support(self, entries: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def cdf(self, x: Array, entries: Array) -> Array: ...

    @abstractmethod
    def pdf(self, x: Array, entries: Array) -> Array: ...

    @abstractmethod
    def ppf(self, chances: Array, entries: Array) -> Array: ...


class Tables(Marginals):
    """From a function that gives an entry's values, in order, and the cdf at each."""

    def __init__(self, table: Callable[[int], tuple[Array, Array]], ends: Array) -> None:
        self._table, self._ends, self._curves = table, ends, cache(self._interpolate)

    def support(self, entries: Array) -> tuple[Array, Array]:
        return self._ends[entries, 0], self._ends[entries, 1]

    def cdf(self, x: Array, entries: Array) -> Array:
        return self._each(0, x, entries)

    def pdf(self, x: Array, entries: Array) -> Array:
        return self._each(1, x, entries)

    def ppf(self, chances: Array, entries: Array) -> Array:
        return self._each(2, chances, entries)

    def _each(self, which: int, x: Array, entries: Array) -> Array:
        result = np.empty(len(x))
        for entry in np.unique(entries):
            result[entries == entry] = self._curves(int(entry))[which](x[entries == entry])
        return result

    def _interpolate(self, entry: int) -> tuple[Callable[[Array], Array], ...]:
        x, cdf = self._table(entry)
        x, cdf = x[np.isfinite(x)], np.maximum.accumulate(cdf.clip(0, 1))[np.isfinite(x)]
        last, rising = np.diff(x, append=np.inf) > 0, np.diff(cdf, prepend=-1) > 1e-15
        if last.sum() < 2 or rising.sum() < 2:
            return lambda at: 1.0 * (at >= x[0]), np.zeros_like, lambda at: np.full(len(at), x[0])
        curve, inverse = (
            PchipInterpolator(x[last], cdf[last]),
            PchipInterpolator(cdf[rising], x[rising]),
        )
        return (
            lambda at: np.where(at < x[0], 0, np.where(at >= x[-1], 1, curve(at))),
            lambda at: np.nan_to_num(curve(at, 1, extrapolate=False)),
            lambda at: inverse(at.clip(*cdf[rising][[0, -1]])),
        )


def numerical_family(
    source: Callable[[int], Marginals], numbers: Array, places: Array, moments: Array
) -> Any:
    """A family whose argument is an entry: it is at `places[entry]` in `source(numbers[entry])`."""

    @np.errstate(all="ignore")
    def ask(question: Callable[[Marginals, Array, Array], Array], x: Any, entry: Any) -> Array:
        x, entry = np.broadcast_arrays(x, np.nan_to_num(entry).astype(int))
        result = np.full(x.shape, np.nan)
        for number in np.setdiff1d(numbers[entry], -1):
            mine = numbers[entry] == number
            result[mine] = question(source(number), x[mine], places[entry[mine]])
        return result

    class Numerical(stats.rv_continuous):
        def _argcheck(self, entry: Array) -> Array:
            return entry >= 0

        def _get_support(self, entry: Any) -> tuple[Array, ...]:
            low = ask(lambda m, _, at: m.support(at)[0], 0, entry)
            return low[()], ask(lambda m, _, at: m.support(at)[1], 0, entry)[()]

        def _cdf(self, x: Array, entry: Array) -> Array:
            return ask(lambda m, x, at: m.cdf(x, at), x, entry)

        def _pdf(self, x: Array, entry: Array) -> Array:
            return ask(lambda m, x, at: m.pdf(x, at), x, entry)

        def _ppf(self, q: Array, entry: Array) -> Array:
            return ask(lambda m, q, at: m.ppf(q, at), q, entry)

        def _stats(self, entry: Array) -> tuple[Any, ...]:
            means, sds = moments[:, np.asarray(entry).astype(int)]
            return means, sds**2, None, None

    return Numerical(name="numerical")


def finite_parameter(variable: Variable, states: Array, chances: Array) -> Parameter:
    """From the chance of each state, a row an entry."""
    chances = chances / chances.sum(axis=1, keepdims=True)
    if states.tolist() == [0, 1]:
        parameter = Parameter(
            variable.name,
            stats.bernoulli,
            {"p": chances[:, 1].reshape(variable.shape)},
            variable.coords,
        )
        parameter.support = "discrete"
        return parameter
    return Parameter.listed(variable, [stats.rv_discrete(values=(states, row)) for row in chances])
