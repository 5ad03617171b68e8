"""Independent Dirichlet distributions, one along the last axis of an array."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import gammaln, softmax, xlogy

from ...parameters import Parameter
from ...types import Array, Coords


@dataclass(frozen=True, eq=False)
class DirichletRows:
    """The posterior of probabilities, from a prior count `alpha` on each state and the counts."""

    alpha: float
    counts: Array

    @property
    def concentration(self) -> Array:
        return self.alpha + self.counts

    @property
    def mean(self) -> Array:
        return _shares(self.concentration)

    @property
    def mean_without_one(self) -> Array:
        """Each entry's mean, with one of its own counts taken out."""
        states = self.counts.shape[-1]
        total = np.maximum(self.counts.sum(axis=-1, keepdims=True) - 1, 0) + states * self.alpha
        return np.asarray((np.maximum(self.counts - 1, 0) + self.alpha) / total)

    @property
    def log_evidence(self) -> float:
        """Of the counted outcomes, in the order in which they came."""
        prior = np.full(self.counts.shape, self.alpha)
        return _log_beta(self.concentration) - _log_beta(prior)

    def estimate(self, kind: str) -> Array:
        """The mode for "map", and otherwise the observed shares. NaN where there are none."""
        return _shares(np.maximum(self.counts + (self.alpha - 1) * (kind == "map"), 0))

    def parameter(self, name: str, coords: Coords) -> Parameter:
        own = self.concentration
        if own.shape[-1] == 1:
            certain = (np.ones(own.shape), np.zeros(own.shape))
            return Parameter(name, stats.beta, {"a": np.nan, "b": np.nan}, coords, certain)
        others = self.counts.sum(axis=-1, keepdims=True) - self.counts
        rest = others + (own.shape[-1] - 1) * self.alpha
        return Parameter(name, stats.beta, {"a": own, "b": rest}, coords)

    def logpdf(self, shares: Array) -> float:
        if not (np.all(shares >= 0) and np.all(np.abs(shares.sum(axis=-1) - 1) < 1e-9)):
            return -np.inf
        return float(xlogy(self.concentration - 1, shares).sum()) - _log_beta(self.concentration)

    def rvs(self, size: int, rng: np.random.Generator) -> Array:
        # Gamma(a) is Gamma(a + 1) U^(1/a), whose logarithm survives a tiny a.
        a, shape = self.concentration, (size, *self.counts.shape)
        logs = np.log(rng.gamma(a + 1, size=shape)) - rng.exponential(size=shape) / a
        return np.asarray(softmax(logs, axis=-1))


def pick(shares: Array, rng: np.random.Generator) -> Array:
    """A position from each row of probabilities."""
    below = shares.cumsum(axis=1)[:, :-1] <= rng.random((len(shares), 1))
    return np.asarray(below.sum(axis=1))


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _log_beta(concentration: Array) -> float:
    return float(gammaln(concentration).sum() - gammaln(concentration.sum(axis=-1)).sum())
