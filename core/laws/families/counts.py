"""Beta-binomial and Gamma-Poisson: the rows' totals add to the prior's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import betaln, gammaln, xlog1py, xlogy

from ...errors import InputError
from ...types import Array
from .beta_binomial import beta_binomial
from .family import OUTSIDE, Family, Marginal

_FIRMEST_PRIOR, _LARGEST_COUNT = 1e12, 1e15


def require_room_for_rows(name: str, value: float) -> None:
    """At a fit only, since a saved file may hold any prior."""
    if value > _FIRMEST_PRIOR:
        raise InputError(
            f"The prior's {name} may be at most {_FIRMEST_PRIOR:g}, not {value:g}: beside more, "
            "the rows are lost in rounding."
        )


class Additive(Family):
    """Each hyperparameter is a total, and the statistics are totals in the same order."""

    def updated(self, *statistics: Any) -> Self:
        return type(self)(*map(np.add, vars(self).values(), statistics))

    def of_rows(self, members: Array) -> Self:
        """A member for each row: NaN for the position -1."""
        return type(self)(*(np.append(total, np.nan)[members] for total in vars(self).values()))

    def log_predictive(self, *statistics: Array) -> Array:
        return self.updated(*statistics).log_evidence(self)

    def log_left_out(self, prior: Self, *statistics: Array) -> Array:
        rest = map(np.subtract, vars(self).values(), statistics)
        # Rounding must not take a member's only row below the prior.
        return self.log_evidence(type(self)(*map(np.maximum, rest, vars(prior).values())))


@dataclass(frozen=True, eq=False)
class Beta(Additive):
    """Of a share, from successes and failures."""

    a: Any
    b: Any

    @property
    def log_normaliser(self) -> Array:
        return np.asarray(betaln(self.a, self.b))

    def log_kernel(self, *values: Array) -> list[Array]:
        (share,) = values
        inside = np.all((share >= 0) & (share <= 1))
        return [xlogy(self.a - 1, share), xlog1py(self.b - 1, -share)] if inside else [OUTSIDE]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array]:
        return (rng.beta(self.a, self.b, (count, *np.shape(self.a))),)

    def mode(self) -> tuple[Array]:
        # Below 1, a shape parameter pulls the mode to its end of the interval.
        a, b = np.maximum(self.a - 1, 0), np.maximum(self.b - 1, 0)
        one_ended = np.select([self.a < self.b, self.a > self.b], [0.0, 1.0], np.nan)
        flat_at_one_end = (a + b == 0) & (np.maximum(self.a, self.b) == 1)
        return (np.where(flat_at_one_end, one_ended, a / (a + b)),)

    def marginals(self) -> tuple[Marginal]:
        return (Marginal(stats.beta, {"a": self.a, "b": self.b}),)

    def predictive(self, trials: Array) -> Marginal:
        return Marginal(beta_binomial, {"n": trials, "a": self.a, "b": self.b})


@dataclass(frozen=True, eq=False)
class Gamma(Additive):
    """Of a rate, from events and exposure."""

    shape: Any
    rate: Any

    @property
    def log_normaliser(self) -> Array:
        return np.asarray(gammaln(self.shape) - self.shape * np.log(self.rate))

    def log_kernel(self, *values: Array) -> list[Array]:
        (rate,) = values
        return [xlogy(self.shape - 1, rate), -self.rate * rate] if np.all(rate >= 0) else [OUTSIDE]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array]:
        return (rng.gamma(self.shape, 1 / self.rate, (count, *np.shape(self.shape))),)

    def mode(self) -> tuple[Array]:
        return (np.maximum(self.shape - 1, 0) / self.rate,)

    def marginals(self) -> tuple[Marginal]:
        return (Marginal(stats.gamma, {"a": self.shape, "scale": 1 / self.rate}),)

    def predictive(self, exposure: Array) -> Marginal:
        mean = self.shape / self.rate * exposure
        if np.any(mean > _LARGEST_COUNT):
            raise InputError(
                f"Cannot predict a count above {_LARGEST_COUNT:g}. Check the exposure."
            )
        # Rounding p near 1 would move the mean, so n makes up for it. The variance is mean / p.
        p = np.minimum(self.rate / (self.rate + exposure), 1 - 1e-9)
        n = np.where(mean == 0, self.shape, mean * p / (1 - p))
        return Marginal(stats.nbinom, {"n": n, "p": np.where(mean == 0, 1.0, p)})
