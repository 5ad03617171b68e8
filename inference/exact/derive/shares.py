"""Beta and Dirichlet: a log density that is linear in the logarithms of the shares."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import betaln, xlogy

from ....core.types import Array
from .block import OUTSIDE, Marginal, log_step
from .descriptions import Description
from .target import Surveyed

_SHRINK = 1e-40
_SMALLEST_CENTRE = 1e-13
_EPSILON = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Shares:
    """A Beta has one place for its two shares, and a Dirichlet a place for each."""

    places: Array
    alpha: Array

    @property
    def is_beta(self) -> bool:
        return len(self.places) < len(self.alpha)

    def terms(self, x: Array) -> Array:
        shares = _all_shares(x[self.places])
        if not (shares >= 0).all() or abs(shares.sum() - 1) > 1e-8:
            return OUTSIDE
        kernel = xlogy(self.alpha - 1, shares)
        if self.is_beta and shares[0] < 1:
            kernel[1] = (self.alpha[1] - 1) * np.log1p(-shares[0])
        return np.append(kernel, -betaln(np.cumsum(self.alpha)[:-1], self.alpha[1:]))

    def draw(self, draws: Array, rng: np.random.Generator) -> None:
        draws[:, self.places] = rng.dirichlet(self.alpha, len(draws))[:, : len(self.places)]

    def stray(self, x: Array, step: Array) -> None:
        weights = np.maximum(self.alpha, max(self.alpha.max() * _SMALLEST_CENTRE, 1e-3))
        weights[: len(self.places)] *= np.exp(log_step(step[self.places]))
        x[self.places] = _normalised(weights)[: len(self.places)]

    def marginals(self) -> Iterator[Marginal]:
        for entry in range(len(self.places)):
            rest = np.delete(self.alpha, entry).sum()
            yield Marginal(stats.beta, {"a": self.alpha[entry], "b": rest})

    def parts(self) -> list[Array]:
        return [self.places]

    def describe(self, part: Array) -> Description | None:
        if self.is_beta:
            return Description("Beta", {"a": self.alpha[0], "b": self.alpha[1]})
        is_whole = len(part) == len(self.places)
        return Description("Dirichlet", {"alpha": self.alpha}) if is_whole else None


def fit_shares(target: Surveyed, x: Array, places: Array) -> Shares:
    """Shrink each share in turn: the fall of the log density gives its exponent."""
    centre = _normalised(_all_shares(x[places]))
    probes = [centre, *map(_normalised, centre * np.where(np.eye(len(centre)), _SHRINK, 1))]
    values = np.array([target.at(x, places, probe[: len(places)]) for probe in probes])
    features = np.log(probes[1:]) - np.log(centre)
    # Each equation is weighed by its precision, or a large count would swamp a small one.
    weights = 1 / (np.abs(values[1:]) + abs(values[0]) + 1)
    exponents = np.linalg.solve(features * weights[:, None], (values[1:] - values[0]) * weights)
    return Shares(places, exponents + 1)


def _all_shares(values: Array) -> Array:
    return np.append(values, 1 - values) if len(values) == 1 else values


def _normalised(weights: Array) -> Array:
    """Two shares are made exact complements, since a model may compute either from the other."""
    shares: Array = weights / weights.sum()
    if len(shares) > 2:
        return shares
    second = 1 - np.clip(shares[0], _EPSILON, 1 - _EPSILON)
    return np.array([1 - second, second])
