"""Shares from a Beta population: given that, each group's successes are beta-binomial."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln, xlog1py, xlogy

from ...core.fit_checks import FitCheck, findings
from ...core.groups.pooled import Pooled
from ...core.groups.population import MEAN, SPREAD
from ...core.groups.sums import condensed
from ...core.laws.families.counts import Beta
from ...core.laws.families.family import Marginal
from ...core.laws.integrated import SHARE, Hyperparameter
from ...core.laws.quadrature.mixtures import BETA
from ...core.laws.special import log_multiset
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from ...core.variables import Values, Variable
from .statistics import log_arrangements


class PooledShares(Pooled):
    name, component = "theta", BETA

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.amounts, failures = self.statistics.split(
            model.success_position(self.statistics.outcomes)
        )
        self.sizes = self.amounts + failures
        self._counts = [condensed(each) for each in (self.amounts, failures, self.sizes)]
        within = self.statistics.log_arrangements - log_arrangements(self.amounts, self.sizes).sum()
        self._constant = within - betaln(model.a, model.b)

    @property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        start = (self.amounts.sum() + 1) / (self.sizes.sum() + 2)
        return Hyperparameter(Variable(MEAN), SHARE, start), self.spread

    def arguments(self, given: Mapping[str, Array], amounts: Any, sizes: Any) -> tuple[Array, ...]:
        mean, variance = given[MEAN], given[SPREAD] ** 2
        return 1 / (variance * (1 - mean)) + amounts, 1 / (variance * mean) + (sizes - amounts)

    def log_terms(self, given: Values) -> Sequence[Any]:
        a, b = self.arguments(given, 0, 0)
        pairs = zip((a, b, a + b), self._counts, strict=True)
        successes, failures, trials = (groups * log_multiset(x, k) for x, (k, groups) in pairs)
        prior = xlogy(self.model.a - 1, given[MEAN]) + xlog1py(self.model.b - 1, -given[MEAN])
        return self._constant, prior, successes, failures, -trials

    def totals_of_rows(self, chunk: Chunk) -> tuple[Array, Array]:
        rows = replace(self.model, by=None, pool=False, prior_spread=1.0).encode(
            chunk, self.statistics
        )
        return rows["successes"], rows["trials"]

    def sizes_of_rows(self, chunk: Chunk) -> Array:
        return np.asarray(self.model.trials_of(chunk))

    def log_row(self, given: Values, own: tuple[Array, ...], amounts: Array, sizes: Array) -> Array:
        a, b = own
        both = log_multiset(a, amounts) + log_multiset(b, sizes - amounts)
        return np.asarray(both - log_multiset(a + b, sizes))

    def predictive(self, given: Values, own: tuple[Array, ...], sizes: Array) -> Marginal:
        return Beta(*own).predictive(sizes)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        if self.model.trials is not None:
            return super().predict_rows(chunk, level)
        new = self.nodes.given[MEAN] @ self.nodes.weights
        shares = np.append(self.parameters[0].mean_and_sd()[0], new)[self.codes(chunk)]
        shares[chunk.missing(self.model.by)] = np.nan
        return self.model.label_predictions(self.statistics, shares, 1 - shares)

    def outcomes(
        self, own: Array, sizes: Array, given: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        return np.asarray(self.model.draw_outcomes(self.statistics, own, sizes, rng))

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
        successes, trials = self.totals_of_rows(spread)
        shares = self.parameters[0].mean_and_sd()[0][self.codes(spread)]
        instead = "The rows of a group have shares of their own: give each row a group."
        return findings.dispersion(successes, trials * shares, instead, trials)
