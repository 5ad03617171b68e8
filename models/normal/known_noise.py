"""Normal prior, normal likelihood of known sd: precisions add."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...core.parameters import Parameter
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .grouped import GroupedMeasurements


class KnownNoisePosterior(GroupedMeasurements):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data, flat = self.statistics, model.prior == "reference"
        self.require_of_each_group(data.count > 0, "a fit needs values")
        prior_mean = 0.0 if flat else model.prior.mean
        self._prior_rows = 0.0 if flat else (model.noise_sd / model.prior.sd) ** 2
        self._rows = self._prior_rows + data.count
        self._gap = data.gap_from(prior_mean)
        self._mean = data.mean - self._prior_rows / self._rows * self._gap
        self._sd = model.noise_sd / np.sqrt(self._rows)
        self._new_sd = np.hypot(self._sd, model.noise_sd)

    @property
    def distribution(self) -> Any:
        """The posterior as a SciPy normal or, with `by`, a dict of them by group."""
        return self.by_label([self.parameters[0].marginal(at) for at in range(len(self.groups))])

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [self.per_group("mu", stats.norm, loc=self._mean[:, 0], scale=self._sd[:, 0])]

    @property
    def log_evidence(self) -> float | None:
        if self.model.prior == "reference":
            return None
        data, variance = self.statistics, self.model.noise_sd**2
        prior_share = self._prior_rows / self._rows
        squares = data.scatter + data.count * prior_share * self._gap**2
        terms = np.log(prior_share) - data.count * np.log(2 * np.pi * variance) - squares / variance
        return float(terms.sum() / 2)

    def log_density(self, point: Mapping[str, Array]) -> float:
        return float(stats.norm.logpdf(point["mu"].reshape(-1, 1), self._mean, self._sd).sum())

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self.flat({"mu": rng.normal(self._mean, self._sd, (count, *self._mean.shape))})

    def mode(self) -> dict[str, Array]:
        return self.flat({"mu": self._mean})

    def maximum_likelihood(self) -> dict[str, Array]:
        return self.flat({"mu": self.statistics.determined_mean})

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        return self.predictions(chunk, level, stats.norm, loc=self._mean, scale=self._new_sd)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._log_normal(chunk, self._new_sd, self._new_sd)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        data = self.statistics
        self.require_of_each_group(data.count > 1, "leave-one-out needs two values")
        others = self._prior_rows + np.maximum(data.count - 1, 0)
        sd = self.model.noise_sd * np.sqrt(1 + 1 / others)
        # A value lies rows / others times as far from the mean of the others as from that of all.
        return self._log_normal(chunk, sd, sd * others / self._rows)

    def _log_normal(self, chunk: Chunk, sd: Array, unit: Array) -> Array:
        """With each value's distance from its group's posterior mean measured in `unit`."""
        data, (values, groups) = self.statistics, self.rows_of(chunk)
        pull = self._prior_rows / self._rows * self._gap - data.remainder
        scores = (values - data.mean[groups, 0] + pull[groups, 0]) / unit[groups, 0]
        return np.asarray(-(np.log(2 * np.pi * sd**2)[groups, 0] + scores**2) / 2)
