"""Beta prior, binomial likelihood: add the counts to the prior's."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import betaln

from ...core.groups.posterior import GroupedPosterior, group_codes, of_rows
from ...core.parameters import Parameter
from ...core.predictions import class_predictions, numeric_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.types import Array
from .statistics import log_arrangements


class BetaBinomialPosterior(GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self._success = model.success_position(self.statistics.outcomes)
        self.successes, self.failures = self.statistics.split(self._success)
        self.a = model.a + self.successes
        self.b = model.b + self.failures

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [self.per_group("theta", stats.beta, a=self.a, b=self.b)]

    @property
    def log_evidence(self) -> float:
        ratios = betaln(self.a, self.b) - betaln(self.model.a, self.model.b)
        return float(ratios.sum() + self.statistics.log_arrangements)

    def log_density(self, point: Mapping[str, Array]) -> float:
        return float(stats.beta.logpdf(point["theta"], self.a, self.b).sum())

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"theta": self.shaped(rng.beta(self.a, self.b, (count, len(self.a))))}

    def mode(self) -> dict[str, Array]:
        # Below 1, a shape parameter pulls the mode to its end of the interval.
        a, b = np.maximum(self.a - 1, 0), np.maximum(self.b - 1, 0)
        one_ended = np.select([self.a < self.b, self.a > self.b], [0.0, 1.0], np.nan)
        flat_at_one_end = (a + b == 0) & (np.maximum(self.a, self.b) == 1)
        return {"theta": self.shaped(np.where(flat_at_one_end, one_ended, a / (a + b)))}

    def maximum_likelihood(self) -> dict[str, Array]:
        return {"theta": self.shaped(self.successes / (self.successes + self.failures))}

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        groups = group_codes(chunk, self.groups)
        a, b = of_rows(self.a, groups), of_rows(self.b, groups)
        if self.model.trials is not None:
            trials = chunk.counts(self.model.trials)
            return numeric_predictions(stats.betabinom, level, n=trials, a=a, b=b)
        outcomes, success = self._both_outcomes
        return class_predictions(outcomes, np.log(np.column_stack([b, a] if success else [a, b])))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        successes, failures, a, b = self._of_rows(chunk)
        arrangements = log_arrangements(successes, successes + failures)
        return np.asarray(arrangements + betaln(a + successes, b + failures) - betaln(a, b))

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        successes, failures, a, b = self._of_rows(chunk)
        arrangements = log_arrangements(successes, successes + failures)
        return np.asarray(arrangements + betaln(a, b) - betaln(a - successes, b - failures))

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        theta = self.in_own_group(points["theta"], design)
        if self.model.trials is not None:
            target = rng.binomial(design.counts(self.model.trials).astype(np.int64), theta)
        else:
            outcomes, success = self._both_outcomes
            target = outcomes.take(np.where(rng.random(len(theta)) < theta, success, 1 - success))
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: target})

    def _of_rows(self, chunk: Chunk) -> tuple[Array, Array, Array, Array]:
        rows = self.model.encode(chunk, self.statistics)
        groups = group_codes(chunk, self.groups)
        return rows["successes"], rows["trials"] - rows["successes"], self.a[groups], self.b[groups]

    @cached_property
    def _both_outcomes(self) -> tuple[Levels, int]:
        """Both labels and the position of success, even if one outcome has never occurred."""
        outcomes = self.model.both_outcomes(self.statistics.outcomes)
        return outcomes, self.model.success_position(outcomes)
