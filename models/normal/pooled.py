"""Means from a normal population: given that and the noise, each group's average is normal.

A row weighs 1, or 1 / error² if it states its error. The noise variance is that of a unit weight.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import gammaln

from ...core.errors import InputError
from ...core.fit_checks import FitCheck
from ...core.groups.pooled import Pooled
from ...core.groups.population import MEAN, SPREAD
from ...core.groups.posterior import group_codes
from ...core.groups.sums import condensed
from ...core.laws.families.family import Marginal
from ...core.laws.integrated import POSITIVE, REAL, Hyperparameter
from ...core.laws.quadrature.mixtures import NORMAL
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from ...core.variables import Values, Variable
from .pooled_checks import check_agreement, check_residuals
from .statistics import moments_of


class PooledMeans(Pooled):
    name, component = "mu", NORMAL

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data = moments_of(self.statistics)
        self.sizes, self.scatter = data.count[:, 0], data.scatter.sum()
        # Values are measured from their weighted mean, so that their squares keep their digits.
        total = self.sizes.sum()
        self.centre: Any = (
            self.sizes @ data.mean[:, 0] / total if total else getattr(model.prior, "mean", 0)
        )
        gaps = data.gap_from(self.centre)[:, 0]
        self.amounts = self.sizes * gaps
        self._averages = condensed(self.sizes, np.ones(len(gaps)), gaps, gaps**2)

    @property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        link = REAL.scaled(self.model.prior_spread / np.sqrt(len(self.sizes)), self.centre)
        both = Hyperparameter(Variable(MEAN), link, self.centre), self.spread
        if self.model.knows_noise:
            return both
        prior, freedom = self.model.prior, self.rows - np.count_nonzero(self.sizes)
        start = (2 * prior.scale + self.scatter) / (2 * prior.shape + freedom)
        return *both, Hyperparameter(Variable("sigma2"), POSITIVE.scaled(start), start)

    def noise(self, given: Mapping[str, Array]) -> Any:
        return (self.model.noise_sd or 1.0) ** 2 if self.model.knows_noise else given["sigma2"]

    def arguments(self, given: Mapping[str, Array], amounts: Any, sizes: Any) -> tuple[Array, ...]:
        noise, mean = self.noise(given), given[MEAN]
        precision = given[SPREAD] ** -2.0 + sizes / noise
        return mean + (amounts - sizes * (mean - self.centre)) / noise / precision, precision**-0.5

    def log_terms(self, given: Values) -> Sequence[Any]:
        prior, noise = self.model.prior, self.noise(given)
        if self.model.knows_noise:
            return _log_normal(given[MEAN] - prior.mean, prior.sd**2), *self.log_likelihood(given)
        return (
            prior.shape * np.log(prior.scale) - gammaln(prior.shape),
            -(prior.shape + 1) * np.log(noise) - prior.scale / noise,
            _log_normal(given[MEAN] - prior.mean, noise / prior.precision),
            *self.log_likelihood(given),
        )

    def log_likelihood(self, given: Values) -> Sequence[Any]:
        (weights, groups, gaps, squares), noise = self._averages, self.noise(given)
        mean, between = given[MEAN] - self.centre, given[SPREAD] ** 2
        variances = between + noise / weights
        stated = self.model.standard_error is not None
        volume = self.statistics.log_variances if stated else self.rows * np.log(2 * np.pi * noise)
        # The mean is rounded in the data's units. These cancel, and only count in the error.
        rounding = np.abs(self.centre) * np.sqrt(np.abs(groups / variances).sum(axis=1))[:, None]
        return (
            np.hstack([rounding, -rounding]) / 2,
            -(volume + self.scatter / noise) / 2,
            -groups * np.log1p(between * weights / noise) / 2,
            -(squares + groups * mean**2) / variances / 2,
            gaps * mean / variances,
        )

    def totals_of_rows(self, chunk: Chunk) -> tuple[Array, Array]:
        weights = self.model.errors(chunk) ** -2.0
        return weights * (chunk.numbers(self.model.target) - self.centre), weights

    @np.errstate(divide="ignore")
    def sizes_of_rows(self, chunk: Chunk) -> Array:
        return np.asarray(self.model.errors(chunk, may_be_exact=True) ** -2.0)

    def log_row(self, given: Values, own: tuple[Array, ...], amounts: Array, sizes: Array) -> Array:
        errors = amounts / sizes - (own[0] - self.centre)
        return _log_normal(errors, own[1] ** 2 + self.noise(given) / sizes)

    def predictive(self, given: Values, own: tuple[Array, ...], sizes: Array) -> Marginal:
        scale = np.sqrt(own[1] ** 2 + self.noise(given) / sizes)
        return Marginal(stats.norm, {"loc": own[0], "scale": scale})

    def outcomes(
        self, own: Array, sizes: Array, given: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        return np.asarray(rng.normal(own, np.sqrt(self.noise(given) / sizes)))

    def fit_checks(self) -> Iterator[FitCheck]:
        yield from check_agreement(self)
        yield from super().fit_checks()

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
        return check_residuals(self, spread)


class KnownErrors(PooledMeans):
    """Standard errors without pooling: the prior stands as the population: a closed form."""

    hyperparameters = ()

    @property
    def fixed(self) -> Mapping[str, float]:
        prior = self.model.prior
        mean, sd = (self.centre, np.inf) if prior == "reference" else (prior.mean, prior.sd)
        return {MEAN: mean, SPREAD: sd}

    @cached_property
    def log_evidence(self) -> Any:
        if self.model.prior == "reference":
            return None
        given = {name: x[:, np.newaxis] for name, x in self.nodes.given.items()}
        return float(sum(map(np.sum, self.log_likelihood(given))))

    def codes(self, chunk: Chunk) -> Array:
        return group_codes(chunk, self.groups)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        others = self.totals_of_groups(chunk)[1] - self.totals_of_rows(chunk)[1]
        if self.model.prior == "reference" and (others <= 0).any():
            raise InputError("Under the reference prior, leave-one-out needs two rows a group.")
        return super().score_left_out(chunk, target)


def _log_normal(error: Array, variance: Any) -> Array:
    return np.asarray(-(error**2 / variance + np.log(2 * np.pi * variance)) / 2)
