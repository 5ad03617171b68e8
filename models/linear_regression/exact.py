"""Gaussian prior, Gaussian likelihood: complete the square in w.

`solution` does that by QR, on the rows stacked above the prior's: its `weights` are the posterior
mean, its `root` is the root of the posterior precision, and its `residual` is what is left over.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.laws.families.gaussian import Gaussian, KnownNoise
from ...core.laws.families.means import Weights
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.statistics.reduction import Digest
from ...core.types import Frozen
from .findings import noise_estimates
from .posterior import RegressionPosterior
from .statistics import triangle_of


class UnknownNoisePosterior(RegressionPosterior):
    """σ² ~ InverseGamma(shape, scale) and w | σ² ~ N(weights, σ² (rootᵀroot)⁻¹)."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        if model.prior == "reference":
            self.require_determined(spare_rows=1)
            self.shape = (self.rows - len(self.design.labels)) / 2
            self.scale = self.plain_fit.residual / 2
        else:
            self.shape = model.prior.shape + self.rows / 2
            self.scale = model.prior.scale + self.solution.residual / 2

    @cached_property
    def distribution(self) -> NormalInverseGamma:
        self.require_square()
        mean, root = self.solution.weights, self.solution.root
        return NormalInverseGamma.from_root(mean, root, self.shape, self.scale)

    def families(self, after: Weights) -> tuple[Gaussian, Gaussian | None]:
        prior, posterior = self.model.prior, UnknownNoise.of(after, self.shape, self.scale)
        if prior == "reference":
            return posterior, None
        return posterior, UnknownNoise.of(self.before, prior.shape, prior.scale)

    def maximum_likelihood(self) -> dict[str, Any]:
        return super().maximum_likelihood() | {"sigma2": self.plain_fit.residual / self.rows}

    def findings(self) -> list[Exhibit]:
        return [noise_estimates(self)]


class KnownNoisePosterior(RegressionPosterior):
    """w ~ N(weights, A⁻¹), where A = XᵀX / σ² + Σ⁻¹ = rootᵀroot / σ²."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.sd = float(model.noise_sd)
        if model.prior_kind == "improper" and not self.prior_root.any():
            self.require_determined(spare_rows=0)

    @cached_property
    def distribution(self) -> Frozen:
        self.require_square()
        cholesky = triangle_of(self.sd * self.solution.gaussian.spread.T).T
        covariance = stats.Covariance.from_cholesky(cholesky)
        return stats.multivariate_normal(self.solution.weights, covariance)

    def families(self, after: Weights) -> tuple[Gaussian, Gaussian | None]:
        posterior = KnownNoise(after, self.rows, np.array([[self.solution.residual]]), self.sd)
        improper = self.model.prior_kind == "improper"
        return posterior, None if improper else KnownNoise.of(self.before, self.sd)
