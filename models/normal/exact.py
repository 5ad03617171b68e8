"""Normal-inverse-gamma prior, normal likelihood: pool the means and add the squares."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import poch

from ...core.groups.posterior import group_coords
from ...core.laws.families.normal_inverse_gamma_array import NormalInverseGammaArray
from ...core.parameters import Parameter
from ...core.posterior.downdating import LEAST_KEPT, mend_outliers
from ...core.statistics.moments import Moments
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .grouped import GroupedMeasurements

# The limit of the family in which the density is proportional to 1 / sigma2.
_REFERENCE = NormalInverseGammaArray(*np.array([[0.0], [0.0], [-0.5], [0.0]]))


class Update:
    """The conjugate update of a mean and a variance for each group and column."""

    def __init__(self, prior: NormalInverseGammaArray, data: Moments) -> None:
        self.prior, self.data = prior, data
        kappa = prior.kappa + data.count
        gap = data.gap_from(prior.mean)
        self.posterior = NormalInverseGammaArray(
            mean=np.where(data.count > 0, data.mean - prior.kappa / kappa * gap, prior.mean),
            kappa=kappa,
            shape=prior.shape + data.count / 2,
            scale=prior.scale + (data.scatter + prior.kappa * data.count / kappa * gap**2) / 2,
        )
        # What rounding took from the posterior mean.
        self._remainder = data.gap_from(self.posterior.mean) - prior.kappa / kappa * gap

    @property
    def log_evidence(self) -> float:
        ratios = self.posterior.log_normaliser - self.prior.log_normaliser
        return float(np.sum(ratios - self.data.count / 2 * np.log(2 * np.pi)))

    @property
    def maximum_likelihood(self) -> tuple[Array, Array]:
        return self.data.determined_mean, self.data.scatter / self.data.count

    def log_predictive(self, values: Array, column: int, groups: Array) -> Array:
        """The Student-t log density of values of one column, which broadcast with their groups."""
        _, kappa, shape, scale = (each[:, column] for each in self.posterior)
        weight = kappa / (kappa + 1) / (2 * scale)
        growth = self._weighted_squares(values, column, groups, weight)
        return _log_student(np.log1p(growth, out=growth), shape, weight, -shape - 0.5, groups)

    def log_left_out(self, values: Array, column: int, groups: Array) -> tuple[Array, Array]:
        """The same for fitted values, each left out; and the share of `scale` that stays."""
        _, kappa, shape, scale = (each[:, column] for each in self.posterior)
        others = self.prior.kappa[column] + np.maximum(self.data.count[:, column] - 1, 0)
        lost = self._weighted_squares(values, column, groups, kappa / others / (2 * scale))
        lost = np.minimum(lost, 1 - LEAST_KEPT, out=lost)
        shape = np.maximum(shape - 0.5, LEAST_KEPT)
        weight = others / kappa / (2 * scale)
        return _log_student(np.log1p(-lost), shape, weight, shape, groups), 1 - lost

    def _weighted_squares(self, values: Array, column: int, groups: Array, weight: Array) -> Array:
        squares: Array = values - self.posterior.mean[:, column][groups]
        squares -= self._remainder[:, column][groups]
        squares *= squares
        squares *= weight[groups]
        return squares


def _log_student(logs: Array, shape: Array, weight: Array, power: Array, groups: Array) -> Array:
    """Raise the kernel to its power and normalise it, in place: new arrays cost more than sums."""
    logs *= power[groups]
    logs += np.log(poch(shape, 0.5) * np.sqrt(weight / np.pi))[groups]
    return logs


class NormalPosterior(GroupedMeasurements):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.require_of_each_group(self.statistics.scatter > 0, "a fit needs two different values")
        reference = model.prior == "reference"
        prior = _REFERENCE if reference else NormalInverseGammaArray.of(model.prior)
        self._update = Update(prior, self.statistics)
        self._joint = self._update.posterior

    @property
    def distribution(self) -> Any:
        """The posterior as a NormalInverseGamma or, with `by`, a dict of them by group."""
        return self.by_label([self._joint.entry(group, 0) for group in range(len(self.groups))])

    @cached_property
    def parameters(self) -> list[Parameter]:
        coords = group_coords(self.groups)
        return [
            Parameter("mu", stats.t, self.flat(self._joint.mean_marginal), coords),
            Parameter("sigma2", stats.invgamma, self.flat(self._joint.variance_marginal), coords),
        ]

    @property
    def log_evidence(self) -> float | None:
        return None if self.model.prior == "reference" else self._update.log_evidence

    def log_density(self, point: Mapping[str, Array]) -> float:
        return self._joint.logpdf(point["mu"].reshape(-1, 1), point["sigma2"].reshape(-1, 1))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self._named(*self._joint.rvs(count, rng))

    def mode(self) -> dict[str, Array]:
        return self._named(*self._joint.mode)

    def maximum_likelihood(self) -> dict[str, Array]:
        return self._named(*self._update.maximum_likelihood)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        mean, kappa, shape, scale = self._joint
        spread = np.sqrt(scale / shape * (1 + 1 / kappa))
        return self.predictions(chunk, level, stats.t, df=2 * shape, loc=mean, scale=spread)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        values, groups = self.rows_of(chunk)
        return self._update.log_predictive(values, 0, groups)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        self.require_of_each_group(self.statistics.count > 2, "leave-one-out needs three values")
        values, groups = self.rows_of(chunk)
        return mend_outliers(self, chunk, target, *self._update.log_left_out(values, 0, groups))

    def _named(self, mu: Array, sigma2: Array) -> dict[str, Array]:
        return self.flat({"mu": mu, "sigma2": sigma2})
