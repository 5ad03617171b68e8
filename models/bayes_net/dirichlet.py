"""A conditional probability table: an independent Dirichlet along the last axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln, log_softmax, xlogy

from ...core.types import Array

_TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class DirichletTable:
    """The posterior after `counts`, under a prior that puts `prior` in every cell."""

    counts: Array
    prior: float

    @cached_property
    def own(self) -> Array:
        """The Dirichlet's concentrations. Each entry's marginal is Beta(own, rest)."""
        return self.counts + self.prior

    @cached_property
    def rest(self) -> Array:
        # Subtracting counts, which are whole, loses none of a small prior's digits.
        others = self.counts.sum(axis=-1, keepdims=True) - self.counts
        return np.asarray(others + self.prior * (self.counts.shape[-1] - 1))

    @property
    def mean(self) -> Array:
        return np.asarray(self.own / (self.own + self.rest))

    @property
    def mode(self) -> Array:
        # Below 1, a concentration pulls its entry to 0.
        return _shares(np.maximum(self.own - 1, 0))

    @property
    def frequencies(self) -> Array:
        return _shares(self.counts)

    @property
    def log_evidence(self) -> float:
        before = _log_beta(np.full(self.counts.shape[-1], self.prior))
        return float((_log_beta(self.own) - before).sum())

    def log_density(self, table: Array) -> float:
        if (table < 0).any() or (abs(table.sum(axis=-1) - 1) > 1e-6).any():
            return -np.inf
        return float(xlogy(self.own - 1, table).sum() - _log_beta(self.own).sum())

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Whole tables along a first axis. An entry too small for a float stays above 0."""
        return np.maximum(np.exp(np.moveaxis(_log_draws(self.own, count, rng), -1, 0)), _TINY)

    def log_draws(self, index: tuple[Any, ...], count: int, rng: np.random.Generator) -> Array:
        """Logs of `table[index]` along a last axis, without drawing the rest of the table."""
        if isinstance(index[-1], slice):
            return _log_draws(self.own[index], count, rng)
        if self.counts.shape[-1] == 1:
            return np.zeros((*self.own[index].shape, count))
        pairs = np.stack([self.own[index], self.rest[index]], axis=-1)
        return _log_draws(pairs, count, rng)[..., 0, :]


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _log_beta(concentrations: Array) -> Array:
    return np.asarray(gammaln(concentrations).sum(axis=-1) - gammaln(concentrations.sum(axis=-1)))


def _log_draws(concentrations: Array, count: int, rng: np.random.Generator) -> Array:
    shapes, size = concentrations[..., np.newaxis], (*concentrations.shape, count)
    if concentrations.min() >= 1:
        gammas = rng.standard_gamma(shapes, size)
        gammas /= gammas.sum(axis=-2, keepdims=True)
        return np.log(gammas, out=gammas)
    # A gamma of small shape underflows. It is one of shape + 1 times a uniform to the 1 / shape.
    logs = np.log(rng.standard_gamma(shapes + 1, size)) - rng.standard_exponential(size) / shapes
    return np.asarray(log_softmax(logs, axis=-2))
