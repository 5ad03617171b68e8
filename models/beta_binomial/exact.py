"""Beta prior, binomial likelihood: add the counts to the prior's."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.fit_checks import FitCheck
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.counts import Beta
from ...core.predictions import numeric_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .fit_checks import check_shares
from .statistics import log_arrangements


class BetaBinomialPosterior(Conjugate, GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self._success = model.success_position(self.statistics.outcomes)
        self.successes, self.failures = self.statistics.split(self._success)
        self._prior = Beta(model.a, model.b)
        self.a, self.b = astuple(self._prior.updated(self.successes, self.failures))
        self.log_constant = self.statistics.log_arrangements

    @cached_property
    def factors(self) -> list[Factor]:  # type: ignore[override]
        return [Factor({"theta": group_coords(self.groups)}, Beta(self.a, self.b), self._prior)]

    def maximum_likelihood(self) -> dict[str, Array]:
        return self.factors[0].named([self.successes / (self.successes + self.failures)])

    def fit_checks(self) -> Iterator[FitCheck]:
        return check_shares(self)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        own = Beta(self.a, self.b).of_rows(group_codes(chunk, self.groups))
        if self.model.trials is not None:
            new = own.predictive(chunk.counts(self.model.trials))
            return numeric_predictions(new.family, level, **new.arguments)
        return self.model.label_predictions(self.statistics, own.a, own.b)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        own, constants, *counts = self._of_rows(chunk)
        return constants + own.log_predictive(*counts)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        rows, at = self.model.encode(chunk, self.statistics), group_codes(chunk, self.groups)
        successes, trials = rows["successes"], rows["trials"]
        a = self.model.a + (self.successes[at] - successes)
        b = self.model.b + (self.failures[at] - (trials - successes))
        if self.model.trials is None:
            return np.asarray(np.log(np.where(successes, a, b) / (a + b)))
        whole = Beta(self.a, self.b).log_normaliser[at]
        return np.asarray(log_arrangements(successes, trials) + whole - Beta(a, b).log_normaliser)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        theta = self.in_own_group(points["theta"], design)
        target = self.model.draw_outcomes(self.statistics, theta, self.model.trials_of(design), rng)
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: target})

    def _of_rows(self, chunk: Chunk) -> tuple[Beta, Array, Array, Array]:
        rows = self.model.encode(chunk, self.statistics)
        successes, trials = rows["successes"], rows["trials"]
        own = Beta(self.a, self.b).of_rows(group_codes(chunk, self.groups))
        return own, log_arrangements(successes, trials), successes, trials - successes
