"""Gamma prior, Poisson likelihood: add the events to the shape and the exposure to the rate."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.fit_checks import FitCheck
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.counts import Gamma
from ...core.predictions import numeric_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .fit_checks import check_rates
from .statistics import log_constants


class GammaPoissonPosterior(Conjugate, GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data, self._prior = self.statistics, Gamma(model.shape, model.rate)
        self.shape, self.rate = astuple(self._prior.updated(data.counts.sums, data.exposures.sums))
        self.log_constant = data.log_constant

    @cached_property
    def factors(self) -> list[Factor]:  # type: ignore[override]
        posterior = Gamma(self.shape, self.rate)
        return [Factor({"rate": group_coords(self.groups)}, posterior, self._prior)]

    def maximum_likelihood(self) -> dict[str, Array]:
        return self.factors[0].named([self.statistics.counts.sums / self.statistics.exposures.sums])

    def fit_checks(self) -> Iterator[FitCheck]:
        return check_rates(self)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        own = Gamma(self.shape, self.rate).of_rows(group_codes(chunk, self.groups))
        new = own.predictive(self.model.exposures(chunk))
        return numeric_predictions(new.family, level, **new.arguments)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        own, *events = self._of_rows(chunk)
        return log_constants(*events) + own.log_predictive(*events)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        own, *events = self._of_rows(chunk)
        return log_constants(*events) + own.log_left_out(self._prior, *events)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        expected = self.in_own_group(points["rate"], design) * self.model.exposures(design)
        given = design.to_frame(self.model.given_columns)
        return given.assign(**{self.model.target: rng.poisson(expected)})

    def _of_rows(self, chunk: Chunk) -> tuple[Gamma, Array, Array]:
        rows = self.model.encode(chunk, self.statistics)
        own = Gamma(self.shape, self.rate).of_rows(group_codes(chunk, self.groups))
        return own, rows["counts"], rows["exposures"]
