"""The conjugate families of Gaussian rows: pool the means and add the squares."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import stats

from ...types import Array
from .family import Family, Marginal
from .means import Means


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    """`df` counts the rows seen, and the matrix `scale` sums their squared errors.

    Rows are scored from their `squares`: squared distances from their means in units of `root`,
    which scoring may overwrite. `at` picks each row's mean, counted through all the members.
    """

    means: Any
    """`Means`, or `Weights`, which a regression updates by least squares."""
    df: Any
    scale: Array

    @property
    @abstractmethod
    def root(self) -> Array: ...

    @abstractmethod
    def predictive(self, location: Any, ratio: Any) -> Marginal:
        """Of values that, given the noise, are normal with `ratio` times its variance."""

    @abstractmethod
    def log_predictive(self, squares: Array, ratio: Array, at: Any = ...) -> Array: ...

    @abstractmethod
    def log_left_out(self, squares: Array, gain: Array, at: Any = ...) -> tuple[Array, Array]:
        """The same for fitted rows, each left out; and the share of the scale that stays."""

    def updated(self, *statistics: Any) -> Self:
        """From each mean's count, average and its rounding error, and each member's scatter."""
        count, mean, remainder, scatter = statistics
        means, surprise = self.means.updated(count, mean, remainder)
        df = self.df + count.sum(axis=(-2, -1))
        return replace(self, means=means, df=df, scale=self.scale + scatter + surprise)

    def member(self, at: Any) -> Self:
        """Some members of a posterior."""
        means = Means(*(each[at] for each in vars(self.means).values()))
        return replace(self, means=means, df=self.df[at], scale=self.scale[at])

    def squares(self, values: Array, at: Any) -> Array:
        """Of values of a single feature."""
        errors: Array = values - self.means.mean.ravel()[at]
        errors -= self.means.remainder.ravel()[at]
        errors /= self.root.ravel()[at]
        return np.square(errors, out=errors)


@dataclass(frozen=True, eq=False)
class KnownNoise(Gaussian):
    """Normal means of one feature, whose noise has the standard deviation `sd`."""

    sd: float = 1.0

    @classmethod
    def of(cls, means: Any, sd: float = 1.0) -> Self:
        return cls(means, 0.0, np.zeros((1, 1)), sd)

    @property
    def root(self) -> Array:
        return np.full(self.scale.shape, float(self.sd))

    @property
    def log_normaliser(self) -> Array:
        return np.asarray(self.means.log_volume + self.means.mean.shape[-2] * np.log(self.sd))

    def log_evidence(self, prior: Self) -> Array:
        misfit = (self.scale - prior.scale)[..., 0, 0] / self.sd**2
        constant = (self.df - prior.df) * np.log(2 * np.pi * self.sd**2)
        return np.asarray(super().log_evidence(prior) - (misfit + constant) / 2)

    def log_kernel(self, *values: Array) -> list[Array]:
        return [-np.square(self.means.whiten(*values) / self.sd) / 2]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array]:
        return (self.means.colour(self.sd * rng.standard_normal((count, *self.means.mean.shape))),)

    def mode(self) -> tuple[Array]:
        return (self.means.mean,)

    def marginals(self) -> tuple[Marginal]:
        return (self.predictive(self.means.mean, self.means.variances),)

    def predictive(self, location: Any, ratio: Any) -> Marginal:
        return Marginal(stats.norm, {"loc": location, "scale": self.sd * np.sqrt(ratio)})

    def log_predictive(self, squares: Array, ratio: Array, at: Any = ...) -> Array:
        return np.asarray(-(squares / ratio[at] + np.log(2 * np.pi * self.sd**2 * ratio)[at]) / 2)

    def log_left_out(self, squares: Array, gain: Array, at: Any = ...) -> tuple[Array, Array]:
        return self.log_predictive(squares * gain[at] ** 2, gain, at), np.ones(len(squares))
