"""The laws that an entry can have given the hyperparameters. Over a rule, it has their mixture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.interpolate import CubicSpline
from scipy.optimize import elementwise

from ...types import Array
from ..quantiles import by_secants
from ..special import beta_cdf
from .marginals import Marginals

_NUMBERS_AT_ONCE, _KNOTS = 200_000, 48
_MANY = 1_000


@dataclass(frozen=True)
class Component:
    scipy: Callable[..., Any]
    cdf: Callable[..., Array]
    moments: Callable[..., tuple[Array, Array]]
    """The mean and the variance."""
    link: tuple[Callable[..., Array], Callable[..., Array]] = np.positive, np.positive
    """To the real line, and back."""
    is_certain: bool = False
    matched: Callable[[Array, Array], tuple[Array, ...]] | None = None
    """The arguments that give a mean and a variance."""

    def mixed(self, weights: Array, *arguments: Array) -> "Mixtures":
        return Mixtures(self, weights, arguments)


NORMAL = Component(
    stats.norm,
    lambda x, mean, sd: special.ndtr((x - mean) / sd),
    lambda mean, sd: (mean, sd**2),
    matched=lambda mean, variance: (mean, np.sqrt(variance)),
)
STUDENT_T = Component(
    stats.t,
    lambda x, df, centre, scale: special.stdtr(df, (x - centre) / scale),
    lambda df, centre, scale: (centre, np.where(df > 2, scale**2 * df / (df - 2), np.inf)),
)
GAMMA = Component(
    lambda a, rate: stats.gamma(a, scale=1 / rate),
    lambda x, a, rate: special.gammainc(a, x * rate),
    lambda a, rate: (a / rate, a / rate**2),
    (np.log, np.exp),
    matched=lambda mean, variance: (mean**2 / variance, mean / variance),
)
INVERSE_GAMMA = Component(
    lambda a, scale: stats.invgamma(a, scale=scale),
    lambda x, a, scale: special.gammaincc(a, scale / x),
    lambda a, b: (
        np.where(a > 1, b / (a - 1), np.nan),
        np.where(a > 2, (b / (a - 1)) ** 2 / (a - 2), np.inf),
    ),
    (np.log, np.exp),
)
BETA = Component(
    stats.beta,
    beta_cdf,
    lambda a, b: (a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1)),
    (special.logit, special.expit),
    matched=lambda m, v: (m * (m * (1 - m) / v - 1), (1 - m) * (m * (1 - m) / v - 1)),
)
CERTAIN = Component(
    NotImplemented, NotImplemented, lambda x: (x, np.zeros(x.shape)), is_certain=True
)


class Finite:
    """Its arguments are the chance of each state."""

    is_certain = False

    def __init__(self, states: Array) -> None:
        self.states = states

    def moments(self, *chances: Array) -> tuple[Array, Array]:
        mean = np.tensordot(self.states, chances, 1)
        return mean, np.maximum(np.tensordot(self.states**2, chances, 1) - mean**2, 0)


class Mixtures(Marginals):
    """`arguments` have a row an entry and a column a node."""

    def __init__(self, component: Component, weights: Array, arguments: tuple[Array, ...]) -> None:
        self._component, self._weights, self._arguments = (
            component,
            weights / weights.sum(),
            arguments,
        )

    def support(self, entries: Array) -> tuple[Array, Array]:
        low, high = self._component.link[1](np.array([-np.inf, np.inf]))
        return np.full(len(entries), low), np.full(len(entries), high)

    def cdf(self, x: Array, entries: Array) -> Array:
        """Many values of one entry, such as draws, are read off a spline through a few."""
        if len(x) > 8 * _KNOTS and (entries == entries[0]).all():
            forth, back = self._component.link
            knots = np.unique(np.quantile(forth(x), special.ndtr(np.linspace(-4.5, 4.5, _KNOTS))))
            scores = special.ndtri(self.cdf(back(knots), entries[: len(knots)]))
            rough = np.arange(len(knots) - 1)
            # Only where the spline misses is it refined: a node of little noise makes a step.
            while 3 < len(knots) < len(x) / 2 and np.isfinite(scores).all():
                if not (np.diff(knots) > 0).all():
                    break
                spline = CubicSpline(knots, scores)
                if not len(rough):
                    return np.asarray(special.ndtr(spline(forth(x))))
                middles = knots[rough] + np.diff(knots)[rough] / 2
                found = self.cdf(back(middles), entries[: len(middles)])
                misses = ~(np.abs(special.ndtr(spline(middles)) - found) < 1e-6)
                knots = np.insert(knots, rough + 1, middles)
                scores = np.insert(scores, rough + 1, special.ndtri(found))
                rough = np.add.outer((rough + np.arange(len(rough)))[misses], [0, 1]).ravel()
        return self._average(self._component.cdf, x, entries).clip(0, 1)

    def pdf(self, x: Array, entries: Array) -> Array:
        return self._average(
            lambda x, *arguments: self._component.scipy(*arguments).pdf(x), x, entries
        )

    def ppf(self, chances: Array, entries: Array) -> Array:
        """Solved where the cdf is nearly straight: from the link's scale to normal scores."""
        distinct, places = np.unique(entries + 1j * chances, return_inverse=True)
        chances, entries = distinct.imag, distinct.real.astype(np.intp)
        found = self._by_secants(chances, entries)
        if (left := ~np.isfinite(found)).any():
            found[left] = self._by_brackets(chances[left], entries[left])
        return self._component.link[1](found)[places]

    def _by_secants(self, chances: Array, entries: Array) -> Array:
        """From the component that has the mixture's moments. NaN where they do not settle."""
        component = self._component
        if component.matched is None:
            return np.full(len(chances), np.nan)
        (forth, back), moments, scores = component.link, component.moments, special.ndtri(chances)
        mean = self._average(lambda _, *own: moments(*own)[0], chances, entries)
        variance = self._average(
            lambda mean, *own: (both := moments(*own))[1] + (both[0] - mean) ** 2, mean, entries
        )
        near = component.matched(mean, variance)
        place = forth(component.scipy(*near).ppf(chances))
        step = forth(mean + np.sqrt(variance) / 1000) - forth(mean)
        slope = (special.ndtri(component.cdf(back(place + step), *near)) - scores) / step

        def miss_of(place: Array, at: Array) -> Array:
            return np.asarray(special.ndtri(self.cdf(back(place), entries[at])) - scores[at])

        return by_secants(miss_of, place, slope, 1e-6 if len(chances) > _MANY else 1e-13)

    def _by_brackets(self, chances: Array, entries: Array) -> Array:
        forth, back = self._component.link
        heaviest = self._component.scipy(
            *(each[entries, self._weights.argmax()] for each in self._arguments)
        )
        low, start, high = (forth(heaviest.ppf(p)) for p in (0.16, chances, 0.84))
        start, scale = (
            np.nan_to_num(start, posinf=30, neginf=-700),
            np.nan_to_num((high - low) / 2, nan=1, posinf=1),
        )

        def excess(z: Array, start: Array, scale: Array, entry: Array, score: Array) -> Array:
            found = self.cdf(np.ravel(back(start + scale * z)), np.ravel(entry).astype(int))
            return np.asarray(special.ndtri(found).clip(-40, 9).reshape(z.shape) - score)

        given = start, np.where(scale > 0, scale, 1), entries.astype(float), special.ndtri(chances)
        bracket = elementwise.bracket_root(
            excess, -0.5, 0.5, factor=4, args=given, maxiter=200
        ).bracket
        root = elementwise.find_root(
            excess, bracket, args=given, tolerances={"fatol": 1e-10, "xatol": 1e-12}
        )
        return np.asarray(start + given[1] * root.x)

    def _average(self, function: Callable[..., Array], x: Array, entries: Array) -> Array:
        result, step = np.empty(len(x)), 1 + _NUMBERS_AT_ONCE // len(self._weights)
        for start in range(0, len(x), step):
            part = slice(start, start + step)
            values = function(x[part, None], *(each[entries[part]] for each in self._arguments))
            result[part] = np.nan_to_num(values, copy=False, posinf=np.inf) @ self._weights
        return result
