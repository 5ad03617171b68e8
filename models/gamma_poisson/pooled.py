"""Rates from a Gamma population: given that, each group's events are negative binomial."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import xlog1py, xlogy

from ...core.fit_checks import FitCheck, findings
from ...core.groups.pooled import Pooled
from ...core.groups.population import MEAN, SPREAD
from ...core.groups.sums import condensed
from ...core.laws.families.counts import Gamma
from ...core.laws.families.family import Marginal
from ...core.laws.integrated import POSITIVE, Hyperparameter
from ...core.laws.quadrature.mixtures import GAMMA
from ...core.laws.special import log_multiset
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from ...core.variables import Values, Variable
from .statistics import log_constants


class PooledRates(Pooled):
    name, component = "rate", GAMMA

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.amounts, self.sizes = self.statistics.counts.sums, self.statistics.exposures.sums
        self._counts = condensed(self.amounts)
        self._exposures = condensed(self.sizes, np.ones(len(self.sizes)), self.amounts)
        within = self.statistics.log_constant - log_constants(self.amounts, self.sizes).sum()
        self._constant = within - Gamma(model.shape, model.rate).log_normaliser

    @property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        start = (self.model.shape + self.amounts.sum()) / (self.model.rate + self.sizes.sum())
        return Hyperparameter(Variable(MEAN), POSITIVE.scaled(start), start), self.spread

    def arguments(self, given: Mapping[str, Array], amounts: Any, sizes: Any) -> tuple[Array, ...]:
        shape = given[SPREAD] ** -2.0
        return shape + amounts, shape / given[MEAN] + sizes

    def log_terms(self, given: Values) -> Sequence[Any]:
        shape, rate = self.arguments(given, 0, 0)
        (counts, repeats), (exposures, groups, events) = self._counts, self._exposures
        return (
            self._constant,
            xlogy(self.model.shape - 1, given[MEAN]) - self.model.rate * given[MEAN],
            repeats * log_multiset(shape, counts),
            -groups * shape * np.log1p(exposures / rate),
            -events * np.log1p(rate / exposures),
        )

    def totals_of_rows(self, chunk: Chunk) -> tuple[Array, Array]:
        rows = replace(self.model, by=None, pool=False, prior_spread=1.0).encode(
            chunk, self.statistics
        )
        return rows["counts"], rows["exposures"]

    def sizes_of_rows(self, chunk: Chunk) -> Array:
        return np.asarray(self.model.exposures(chunk))

    @np.errstate(divide="ignore")
    def log_row(self, given: Values, own: tuple[Array, ...], amounts: Array, sizes: Array) -> Array:
        shape, rate = own
        misfit = shape * np.log1p(sizes / rate) + xlog1py(amounts, rate / sizes)
        return np.asarray(log_multiset(shape, amounts) - misfit)

    def predictive(self, given: Values, own: tuple[Array, ...], sizes: Array) -> Marginal:
        return Gamma(*own).predictive(sizes)

    def outcomes(
        self, own: Array, sizes: Array, given: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        return rng.poisson(own * sizes)

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
        counts, exposures = self.totals_of_rows(spread)
        rates = self.parameters[0].mean_and_sd()[0][self.codes(spread)]
        instead = "Use PoissonRegression(overdispersed=True), or give each row a group."
        return findings.dispersion(counts, exposures * rates, instead)
