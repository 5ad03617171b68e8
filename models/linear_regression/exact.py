"""Gaussian prior, Gaussian likelihood: complete the square in w.

`solution` does that by QR, on the rows stacked above the prior's: its `weights` are the posterior
mean, its `root` is the root of the posterior precision, and its `residual` is what is left over.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import gammaln

from ...core.exhibits import Exhibit
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.parameters import Parameter
from ...core.statistics.reduction import Digest
from ...core.types import Array, Frozen
from .findings import noise_estimates
from .posterior import Family, RegressionPosterior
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
        mean, root = self.solution.weights, self.solution.root
        return NormalInverseGamma.from_root(mean, root, self.shape, self.scale)

    @cached_property
    def parameters(self) -> list[Parameter]:
        w = self.predictive(self.solution.weights, self.solution.spreads**2)
        sigma2 = stats.invgamma, {"a": self.shape, "scale": self.scale}
        return [Parameter("w", *w, self.coords), Parameter("sigma2", *sigma2)]

    @property
    def log_evidence(self) -> float | None:
        prior = self.model.prior
        if prior == "reference":
            return None
        before = gammaln(prior.shape) - prior.shape * np.log(prior.scale)
        after = gammaln(self.shape) - self.shape * np.log(self.scale)
        return float(after - before + _log_occam_factor(self) - self.rows / 2 * np.log(2 * np.pi))

    def log_density(self, point: Mapping[str, Array]) -> float:
        return float(self.distribution.logpdf(point["w"], point["sigma2"]))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return dict(zip(("w", "sigma2"), self.distribution.rvs(count, rng), strict=True))

    def mode(self) -> dict[str, Any]:
        """The joint mode. Alone, σ² has its mode higher, at scale / (shape + 1)."""
        w = self.solution.weights
        return {"w": w, "sigma2": self.scale / (self.shape + 1 + len(w) / 2)}

    def maximum_likelihood(self) -> dict[str, Any]:
        return super().maximum_likelihood() | {"sigma2": self.plain_fit.residual / self.rows}

    def predictive(self, location: Any, variance_ratio: Any) -> Family:
        scale = np.sqrt(self.scale / self.shape) * np.sqrt(variance_ratio)
        return stats.t, {"df": 2 * self.shape, "loc": location, "scale": scale}

    def left_out(self, errors: Array, slack: Array) -> tuple[Array, Array]:
        shape, scale = self.shape - 0.5, self.scale - errors**2 / slack / 2
        scores = stats.t.logpdf(errors / slack, 2 * shape, scale=np.sqrt(scale / shape / slack))
        return scores, slack * scale / self.scale * (slack > 0) * (shape > 0)

    def noise_sd_at(self, points: Mapping[str, Array]) -> Any:
        return np.sqrt(points["sigma2"])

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
        cholesky = triangle_of(self.sd * self.solution.inverse_root.T).T
        covariance = stats.Covariance.from_cholesky(cholesky)
        return stats.multivariate_normal(self.solution.weights, covariance)

    @cached_property
    def parameters(self) -> list[Parameter]:
        w = self.predictive(self.solution.weights, self.solution.spreads**2)
        return [Parameter("w", *w, self.coords)]

    @property
    def log_evidence(self) -> float | None:
        if self.model.prior_kind == "improper":
            return None
        misfit = self.solution.residual / self.sd**2 + self.rows * np.log(2 * np.pi * self.sd**2)
        return float(_log_occam_factor(self) - misfit / 2)

    def log_density(self, point: Mapping[str, Array]) -> float:
        root = self.solution.root / self.sd
        white = root @ (point["w"] - self.solution.weights)
        return float(stats.norm.logpdf(white).sum() + np.log(np.diag(root)).sum())

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        white = rng.standard_normal((count, len(self.design.labels)))
        return {"w": self.solution.weights + self.sd * white @ self.solution.inverse_root.T}

    def mode(self) -> dict[str, Array]:
        return {"w": self.solution.weights}

    def predictive(self, location: Any, variance_ratio: Any) -> Family:
        return stats.norm, {"loc": location, "scale": self.sd * np.sqrt(variance_ratio)}

    def left_out(self, errors: Array, slack: Array) -> tuple[Array, Array]:
        return stats.norm.logpdf(errors / slack, scale=self.sd / np.sqrt(slack)), slack

    def noise_sd_at(self, points: Mapping[str, Array]) -> Any:
        return self.sd


def _log_occam_factor(posterior: RegressionPosterior) -> float:
    """The log of the share of the prior's volume that the posterior keeps."""
    return float(np.log(np.diag(posterior.prior_root) / np.diag(posterior.solution.root)).sum())
