"""Normal-inverse-Wishart, which for one feature is normal-inverse-gamma."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import multigammaln, poch

from ...types import Array
from .covariances import cholesky, covariance_marginal, precision_marginal
from .family import OUTSIDE, Marginal
from .gaussian import Gaussian
from .means import inverse

LEAST_KEPT = float(np.finfo(float).eps)
"""The floor on the share of a sum of squares that is left without a row."""


@dataclass(frozen=True, eq=False)
class UnknownNoise(Gaussian):
    """Σ ~ inverse-Wishart(df, scale), as in SciPy, and `means` in units of Σ.

    For one feature that is InverseGamma(df / 2, scale / 2). Unless `is_variance`, the unknown
    is the precision Σ⁻¹, which is Wishart or Gamma.
    """

    is_variance: bool = True

    @classmethod
    def of(cls, means: Any, shape: Any, scale: Any) -> Self:
        """For one feature, whose variance is InverseGamma(shape, scale)."""
        return cls(means, 2 * shape, np.expand_dims(2 * scale, (-2, -1)))

    @classmethod
    def from_root(cls, means: Any, df: float, root: Array, is_variance: bool) -> Self:
        """A root keeps the digits that an ill-conditioned scale has lost."""
        family = cls(means, df, root @ root.T, is_variance)
        vars(family)["root"] = root
        return family

    @cached_property
    def root(self) -> Array:
        """The lower Cholesky factor of `scale`."""
        return np.linalg.cholesky(self.scale)

    @property
    def size(self) -> int:
        return int(self.scale.shape[-1])

    @property
    def dof(self) -> Any:
        """The degrees of freedom of the Student-t marginals."""
        return self.df - self.size + 1

    @cached_property
    def log_normaliser(self) -> Array:
        powers = self.df * (self.size * np.log(2) / 2 - _log_det(self.root))
        wishart = multigammaln(self.df / 2, self.size) + powers
        return np.asarray(wishart + self.size * self.means.log_volume)

    def log_evidence(self, prior: Self) -> Array:
        cells = (self.df - prior.df) * self.size
        return np.asarray(super().log_evidence(prior) - cells / 2 * np.log(2 * np.pi))

    def log_kernel(self, *values: Array) -> list[Array]:
        mu, matrix = values
        if (factor := cholesky(matrix)) is None:
            return [OUTSIDE]
        columns = self.root, self.means.whiten(mu).mT
        if self.is_variance:
            # Reversed, the factor is upper triangular, so that solving does not pivot.
            white = [np.linalg.solve(factor[..., ::-1, ::-1], x[..., ::-1, :]) for x in columns]
        else:
            white = [factor.mT @ each for each in columns]
        squares = (-np.square(each).sum(axis=(-2, -1)) / 2 for each in white)
        return [self._power * _log_det(factor), *squares]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """By Bartlett's decomposition."""
        factor, steps = np.zeros((count, *self.scale.shape)), np.arange(self.size)
        below = ..., *np.tril_indices(self.size, -1)
        factor[below] = rng.standard_normal(factor[below].shape)
        squares = rng.chisquare(np.expand_dims(self.df, -1) - steps, factor.shape[:-1])
        factor[..., steps, steps] = np.sqrt(np.maximum(squares, 1e-250))
        half, matrix = self.matrix(factor)
        white = rng.standard_normal((count, *self.means.mean.shape))
        return self.means.colour(white @ half.mT), matrix

    def matrix(self, factor: Array) -> tuple[Array, Array]:
        """A root of Σ, and the unknown matrix, where Σ⁻¹ is `factor @ factor.T` in root units."""
        half = self.root @ (1 / factor if self.size == 1 else np.linalg.inv(factor.mT))
        own = half if self.is_variance else inverse(self.root, lower=True).T @ factor
        square = own @ own.mT
        return half, (square + square.mT) / 2

    def mode(self) -> tuple[Array, Array]:
        """The joint mode, whose variance is below the marginal's."""
        power = np.expand_dims(self._power, (-2, -1))
        matrix = -self.scale / power if self.is_variance else power * self.inverse_scale
        return self.means.mean, matrix

    @property
    def inverse_scale(self) -> Array:
        whiten = inverse(self.root, lower=True)
        return np.asarray(whiten.T @ whiten)

    def marginals(self) -> tuple[Marginal, Marginal]:
        means = self.predictive(self.means.mean, self.means.variances)
        if self.is_variance:
            return means, covariance_marginal(np.expand_dims(self.dof, (-2, -1)), self.scale)
        return means, precision_marginal(self.df, self.inverse_scale)

    def predictive(self, location: Any, ratio: Any) -> Marginal:
        dof, squares = self.dof, np.diagonal(self.scale, axis1=-2, axis2=-1)
        if np.ndim(dof):
            dof, squares = dof[..., np.newaxis, np.newaxis], squares[..., np.newaxis, :]
        scale = np.sqrt(squares / dof) * np.sqrt(ratio)
        return Marginal(stats.t, {"df": dof, "loc": location, "scale": scale})

    def log_predictive(self, squares: Array, ratio: Array, at: Any = ...) -> Array:
        squares /= ratio[at]
        return self._student(np.log1p(squares, out=squares), -self.df - 1, self.dof, ratio, at)

    def log_left_out(self, squares: Array, gain: Array, at: Any = ...) -> tuple[Array, Array]:
        """Taking a row out lowers the scale by rank one."""
        lost = np.minimum(squares * gain[at], 1 - LEAST_KEPT)
        dof = np.maximum(self.dof - 1, LEAST_KEPT)
        return self._student(np.log1p(-lost), self.df - 1, dof, gain, at), 1 - lost

    def _student(self, logs: Array, power: Any, dof: Any, ratio: Array, at: Any) -> Array:
        """Raise a kernel to half the power and normalise it, in place: new arrays cost more."""
        gammas = np.log(poch(np.add.outer(np.ravel(dof), np.arange(self.size)) / 2, 0.5)).sum(1)
        constant = gammas - _log_det(self.root).ravel() - self.size / 2 * np.log(np.pi * ratio)
        logs *= np.broadcast_to(np.ravel(power) / 2, constant.shape)[at]
        logs += constant[at]
        return logs

    @property
    def _power(self) -> Any:
        """Of the determinant of the unknown matrix's root, in the kernel."""
        rows = self.df + self.means.mean.shape[-2]
        return (-rows if self.is_variance else rows) - self.size - 1


def _log_det(root: Array) -> Array:
    return np.asarray(np.log(np.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1))
