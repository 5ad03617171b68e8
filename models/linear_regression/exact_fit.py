"""The reference posterior when every row lies on the fitted surface: a single point."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from scipy import stats

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.laws.families.family import Marginal
from ...core.parameters import Parameter
from ...core.tables.chunk import Chunk
from ...core.types import Array, Source
from .exact import UnknownNoisePosterior

NO_NOISE = "The fit is exact: the noise is zero, so the weights have no uncertainty."


class _PointMass(stats.rv_continuous):
    def _cdf(self, x: Array) -> Array:
        return np.asarray(x >= 0, dtype=float)

    def _pdf(self, x: Array) -> Array:
        return np.where(x == 0, np.inf, 0)

    def _ppf(self, probability: Array) -> Array:
        return np.zeros_like(probability)

    def _stats(self) -> tuple[float, float, float, float]:
        return 0.0, 0.0, np.nan, np.nan


class ExactFitPosterior(UnknownNoisePosterior):
    @property
    def distribution(self) -> NoReturn:
        raise no_density()

    @cached_property
    def parameters(self) -> list[Parameter]:
        w = Parameter("w", *self.predictive(self.solution.weights, 0)[:2], self.coords)
        return [w, Parameter("sigma2", *self.predictive(0.0, 0)[:2])]

    def update(self, table: Source) -> Any:
        """More rows may bring noise, and with it an ordinary posterior."""
        return self.model.posterior(super().update(table).digest)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"w": np.tile(self.solution.weights, (count, 1)), "sigma2": np.zeros(count)}

    def predictive(self, location: Any, variance_ratio: Any) -> Marginal:
        return Marginal(_PointMass(name="point_mass"), {"loc": location, "scale": 1.0})

    def log_density(self, point: Mapping[str, Array]) -> NoReturn:
        raise no_density()

    def score(self, chunk: Chunk, target: str | None) -> NoReturn:
        raise no_density()

    def score_left_out(self, chunk: Chunk, target: str | None) -> NoReturn:
        raise no_density()

    def findings(self) -> list[Exhibit]:
        return [Exhibit("An exact fit", NO_NOISE)]


def no_density() -> InputError:
    return InputError(
        f"{NO_NOISE} A point has no density to score or sample: for that, use a proper prior."
    )
