"""Features that are independent within a class: the normal model for each class and feature."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import stats

from ...core.classifiers.features import undetermined
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.laws.families.normal_inverse_gamma_array import NormalInverseGammaArray
from ...core.parameters import Parameter
from ...core.statistics.moments import Moments
from ...core.tables.chunk import Chunk
from ...core.types import Array, Label
from ..normal.exact import Update
from .priors import FeaturePriors

_CELLS_IN_CACHE = 100_000


class IndependentGaussians:
    """`variance` is the name of the parameter that holds the variances."""

    def __init__(self, names: Sequence[str], priors: FeaturePriors, data: Moments, variance: str):
        self.names, self.data, self.variance = names, data, variance
        self.update = Update(NormalInverseGammaArray.of(*priors), data)
        self.posterior = self.update.posterior

    @property
    def distribution(self) -> dict[Label, dict[str, NormalInverseGamma]]:
        return {
            label: {name: self.posterior.entry(k, j) for j, name in enumerate(self.names)}
            for k, label in enumerate(self.data.groups.labels)
        }

    @property
    def parameters(self) -> list[Parameter]:
        coords = {"class": self.data.groups.names, "feature": list(self.names)}
        return [
            Parameter("mu", stats.t, self.posterior.mean_marginal, coords),
            Parameter(self.variance, stats.invgamma, self.posterior.variance_marginal, coords),
        ]

    @property
    def log_evidence(self) -> float:
        return self.update.log_evidence

    def log_density(self, point: Mapping[str, Array]) -> float:
        return self.posterior.logpdf(point["mu"], point[self.variance])

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return dict(zip(("mu", self.variance), self.posterior.rvs(count, rng), strict=True))

    def estimate(self, kind: str) -> dict[str, Array]:
        mu, variance = self.posterior.mode if kind == "map" else self.update.maximum_likelihood
        if kind == "unbiased":
            variance = variance * self.data.count / (self.data.count - 1)
        return {"mu": mu, self.variance: variance}

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        means, variances = self.estimate(kind).values()
        lacking = ~(variances > 0) & self.data.count.any(axis=1, keepdims=True)
        for k, j in np.argwhere(lacking):
            where = f"{self.names[j]!r} does not vary in class {self.data.groups.names[k]!r}"
            raise undetermined(kind, where)
        sd = np.sqrt(variances)
        return self._total(chunk, lambda x, j: stats.norm.logpdf(x, means[:, [j]], sd[:, [j]]))

    def log_predictive(self, chunk: Chunk) -> Array:
        classes = np.arange(len(self.data.groups))[:, None]
        return self._total(chunk, lambda x, j: self.update.log_predictive(x, j, classes))

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        own, kept = np.zeros(len(classes)), np.ones(len(classes))
        for j, name in enumerate(self.names):
            cells, kept_here = self.update.log_left_out(chunk.numbers(name), j, classes)
            cells[chunk.missing(name)] = 0
            own += cells
            np.fmin(kept, kept_here, out=kept)
        densities = self.log_predictive(chunk)
        densities[classes, np.arange(len(classes))] = own
        return densities, kept

    def generate(
        self, points: Mapping[str, Array], classes: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        own = np.arange(len(classes)), classes
        values = rng.normal(points["mu"][own], np.sqrt(points[self.variance][own]))
        return dict(zip(self.names, values.T, strict=True))

    def _total(self, chunk: Chunk, of_feature: Callable[[Array, int], Array]) -> Array:
        """The sum over features. A missing cell's density integrates to 1, so it adds nothing."""
        total = np.zeros((len(self.data.groups), len(chunk)))
        present = [(j, name) for j, name in enumerate(self.names) if name in chunk]
        step = max(_CELLS_IN_CACHE // len(total), 256)
        for rows in (slice(start, start + step) for start in range(0, len(chunk), step)):
            for j, name in present:
                cells = of_feature(chunk.numbers(name)[rows], j)
                cells[:, np.flatnonzero(chunk.missing(name)[rows])] = 0
                total[:, rows] += cells
        return total
