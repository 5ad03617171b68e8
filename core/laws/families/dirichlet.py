"""Dirichlet-categorical: probabilities along the last axis of an array."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import betaln, log_softmax, xlogy

from ...types import Array
from .family import OUTSIDE, Family, Marginal

_LARGE = 2_000


@dataclass(frozen=True, eq=False)
class Dirichlet(Family):
    """A prior count `alpha` on each state, apart from `counts` so that a tiny one survives."""

    alpha: float
    counts: Array

    def updated(self, *statistics: Any) -> Self:
        return replace(self, counts=self.counts + statistics[0])

    @property
    def concentration(self) -> Array:
        return self.alpha + self.counts

    @cached_property
    def log_normaliser(self) -> Array:
        own = self.concentration
        return np.asarray(betaln(own.cumsum(axis=-1)[..., :-1], own[..., 1:]).sum(axis=-1))

    def log_kernel(self, *values: Array) -> list[Array]:
        (shares,) = values
        inside = np.all(shares >= 0) and np.all(np.abs(shares.sum(axis=-1) - 1) < 1e-9)
        return [xlogy(self.concentration - 1, shares) if inside else OUTSIDE]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array]:
        return (np.exp(np.moveaxis(log_shares(self.concentration, count, rng), -1, 0), order="C"),)

    def mode(self) -> tuple[Array]:
        return (self.estimate("map"),)

    def estimate(self, kind: str) -> Array:
        """The mode for "map", and otherwise the observed shares. NaN where there are none."""
        return _shares(np.maximum(self.counts + (self.alpha - 1) * (kind == "map"), 0))

    def marginals(self) -> tuple[Marginal]:
        own = self.concentration
        if own.shape[-1] == 1:
            return (Marginal(stats.beta, {"a": own * np.nan, "b": np.nan}, (own / own, own * 0)),)
        # The sums before and after each state, since the total less its own would cancel.
        before, after = (
            np.cumulative_sum(each, axis=-1, include_initial=True)[..., :-1]
            for each in (own, own[..., ::-1])
        )
        return (Marginal(stats.beta, {"a": own, "b": before + after[..., ::-1]}),)

    @property
    def mean(self) -> Array:
        """The predictive: each state's chance in a new row."""
        return _shares(self.concentration)

    @property
    def mean_without_one(self) -> Array:
        """Each entry's mean, with one of its own counts taken out."""
        states = self.counts.shape[-1]
        total = np.maximum(self.counts.sum(axis=-1, keepdims=True) - 1, 0) + states * self.alpha
        return np.asarray((np.maximum(self.counts - 1, 0) + self.alpha) / total)


def log_shares(concentration: Array, count: int, rng: np.random.Generator) -> Array:
    """The logarithms of exact draws, which lie along a last axis."""
    shapes, size = concentration[..., np.newaxis], (*concentration.shape, count)
    if concentration.min() >= 1:
        if concentration.size > _LARGE and (others := concentration != 1).mean() < 0.5:
            # Most cells of a large table are empty, and an exponential is the far cheaper gamma.
            gammas = rng.standard_exponential(size)
            gammas[others] = rng.standard_gamma(shapes[others], (others.sum(), count))
        else:
            gammas = rng.standard_gamma(shapes, size)
        gammas /= gammas.sum(axis=-2, keepdims=True)
        return np.log(gammas, out=gammas)
    # A gamma of small shape underflows. It is one of shape + 1 times a uniform to the 1 / shape.
    logs = np.log(rng.standard_gamma(shapes + 1, size)) - rng.standard_exponential(size) / shapes
    return np.asarray(log_softmax(logs, axis=-2))


def pick(shares: Array, rng: np.random.Generator) -> Array:
    """A position from each row of probabilities."""
    below = shares.cumsum(axis=1)[:, :-1] <= rng.random((len(shares), 1))
    return np.asarray(below.sum(axis=1))


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
