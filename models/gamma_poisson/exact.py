"""Gamma prior, Poisson likelihood: add the events to the shape and the exposure to the rate."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln

from ...core.groups.posterior import GroupedPosterior, group_codes, of_rows
from ...core.parameters import Parameter
from ...core.predictions import numeric_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .statistics import log_constants


def _log_normaliser(shape: Array, rate: Array) -> Array:
    return np.asarray(gammaln(shape) - shape * np.log(rate))


class GammaPoissonPosterior(GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.shape = model.shape + self.statistics.counts.sums
        self.rate = model.rate + self.statistics.exposures.sums

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [self.per_group("rate", stats.gamma, a=self.shape, scale=1 / self.rate)]

    @property
    def log_evidence(self) -> float:
        before = _log_normaliser(self.model.shape, self.model.rate)
        after = _log_normaliser(self.shape, self.rate)
        return float((after - before).sum() + self.statistics.log_constant)

    def log_density(self, point: Mapping[str, Array]) -> float:
        return float(stats.gamma.logpdf(point["rate"], self.shape, scale=1 / self.rate).sum())

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"rate": self.shaped(rng.gamma(self.shape, 1 / self.rate, (count, len(self.rate))))}

    def mode(self) -> dict[str, Array]:
        return {"rate": self.shaped(np.maximum(self.shape - 1, 0) / self.rate)}

    def maximum_likelihood(self) -> dict[str, Array]:
        return {"rate": self.shaped(self.statistics.counts.sums / self.statistics.exposures.sums)}

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        groups = group_codes(chunk, self.groups)
        shape, rate = of_rows(self.shape, groups), of_rows(self.rate, groups)
        chance = rate / (rate + self.model.exposures(chunk))
        return numeric_predictions(stats.nbinom, level, n=shape, p=chance)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        counts, exposures, shape, rate = self._of_rows(chunk)
        ratio = _log_normaliser(shape + counts, rate + exposures) - _log_normaliser(shape, rate)
        return np.asarray(log_constants(counts, exposures) + ratio)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        counts, exposures, shape, rate = self._of_rows(chunk)
        # Rounding must not take a group's only row below the prior.
        rest = np.maximum(rate - exposures, self.model.rate)
        ratio = _log_normaliser(shape, rate) - _log_normaliser(shape - counts, rest)
        return np.asarray(log_constants(counts, exposures) + ratio)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        expected = self.in_own_group(points["rate"], design) * self.model.exposures(design)
        given = design.to_frame(self.model.given_columns)
        return given.assign(**{self.model.target: rng.poisson(expected)})

    def _of_rows(self, chunk: Chunk) -> tuple[Array, Array, Array, Array]:
        rows = self.model.encode(chunk, self.statistics)
        groups = group_codes(chunk, self.groups)
        return rows["counts"], rows["exposures"], self.shape[groups], self.rate[groups]
