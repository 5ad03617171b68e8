"""Many independent normal-inverse-gamma distributions, each of one mean and one variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...types import Array
from .normal_inverse_gamma import NormalInverseGamma


class NormalInverseGammaArray(NamedTuple):
    """σ² ~ InverseGamma(shape, scale) and μ | σ² ~ N(mean, σ² / kappa), entry by entry."""

    mean: Array
    kappa: Array
    shape: Array
    scale: Array

    @classmethod
    def of(cls, *entries: NormalInverseGamma) -> "NormalInverseGammaArray":
        values = [
            [np.ravel(each.mean)[0], np.ravel(each.precision)[0], each.shape, each.scale]
            for each in entries
        ]
        return cls(*np.reshape(values, (-1, 4)).T)

    def entry(self, *position: int) -> NormalInverseGamma:
        return NormalInverseGamma(*(float(values[position]) for values in self))

    @property
    def log_normaliser(self) -> Array:
        """The log integral of each density's kernel. An evidence is a difference of two."""
        gamma = gammaln(self.shape) - self.shape * np.log(self.scale)
        return np.asarray(gamma + np.log(2 * np.pi / self.kappa) / 2)

    @property
    def mean_marginal(self) -> dict[str, Array]:
        """The arguments of SciPy's t."""
        scale = np.sqrt(self.scale / (self.shape * self.kappa))
        return {"df": 2 * self.shape, "loc": self.mean, "scale": scale}

    @property
    def variance_marginal(self) -> dict[str, Array]:
        """The arguments of SciPy's invgamma."""
        return {"a": self.shape, "scale": self.scale}

    @property
    def mode(self) -> tuple[Array, Array]:
        """The joint mode, whose variance is below the marginal's, scale / (shape + 1)."""
        return self.mean, self.scale / (self.shape + 1.5)

    def logpdf(self, mu: Array, sigma2: Array) -> float:
        """The joint log density of all the entries."""
        if not np.all(sigma2 > 0):
            return -np.inf
        squares = self.scale + self.kappa * (mu - self.mean) ** 2 / 2
        kernel = -(self.shape + 1.5) * np.log(sigma2) - squares / sigma2
        return float(np.sum(kernel - self.log_normaliser))

    def rvs(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        sigma2 = self.scale / rng.gamma(self.shape, size=(size, *self.mean.shape))
        return self.mean + np.sqrt(sigma2 / self.kappa) * rng.standard_normal(sigma2.shape), sigma2
