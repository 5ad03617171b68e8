"""Features that are independent within a class: the normal model for each class and feature."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy import stats

from ...core.classifiers.features import undetermined
from ...core.laws.families.conjugate import Factor
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma, as_stated, side_by_side
from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.statistics.moments import Moments
from ...core.tables.chunk import Chunk
from ...core.types import Array, Label
from ..normal.exact import by_cell, maximum_likelihood
from .predictive import NEAR, blocks
from .priors import FeaturePriors

_HIGH_POWER = 1e5


class IndependentGaussians:
    """`variance` is the name of the parameter that holds the variances."""

    def __init__(self, names: Sequence[str], priors: FeaturePriors, data: Moments, variance: str):
        self.names, self.data, self.variance = names, data, variance
        prior = side_by_side(*priors)
        self.family = prior.updated(*by_cell(data))
        coords = {"class": data.groups.names, "feature": list(names)}
        self.factors: Sequence[Factor] = [
            Factor({"mu": coords, variance: coords}, self.family, prior)
        ]

    @property
    def distribution(self) -> dict[Label, dict[str, NormalInverseGamma]]:
        return {
            label: {n: as_stated(self.family.member((k, j))) for j, n in enumerate(self.names)}
            for k, label in enumerate(self.data.groups.labels)
        }

    def estimate(self, kind: str) -> dict[str, Array]:
        mu, variance = self.family.mode() if kind == "map" else maximum_likelihood(self.data)
        if kind == "unbiased":
            variance = variance * self.data.count / (self.data.count - 1)
        return self.factors[0].named([mu, variance])

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        means, variances = self.estimate(kind).values()
        lacking = ~(variances > 0) & self.data.count.any(axis=1, keepdims=True)
        for k, j in np.argwhere(lacking):
            where = f"{self.names[j]!r} does not vary in class {self.data.groups.names[k]!r}"
            raise undetermined(kind, where)
        sd = np.sqrt(variances)
        return self._total(chunk, lambda x, j: stats.norm.logpdf(x, means[:, [j]], sd[:, [j]]))

    def log_predictive(self, chunk: Chunk) -> Array:
        def of_feature(values: Array, j: int) -> Array:
            family, every = self._by_feature[j], np.s_[:, np.newaxis]
            return family.log_predictive(family.squares(values, every), family.means.ratio, every)

        with np.errstate(over="ignore", invalid="ignore"):
            densities = self._by_one_logarithm(chunk)
        return self._total(chunk, of_feature) if densities is None else densities

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        own, kept = np.zeros(len(classes)), np.ones(len(classes))
        for family, name in zip(self._by_feature, self.names, strict=True):
            squares = family.squares(chunk.numbers(name), classes)
            cells, kept_here = family.log_left_out(squares, family.means.gain, classes)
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

    @cached_property
    def _by_feature(self) -> list[UnknownNoise]:
        return [self.family.member(np.s_[:, j]) for j in range(len(self.names))]

    def _by_one_logarithm(self, chunk: Chunk) -> Array | None:
        """Student kernels of one power multiply first. None for gaps, far means or overflow."""
        df, means = self.family.df, self.family.means
        origin = means.mean.mean(axis=0)
        inverse = 1 / (self.family.root * np.sqrt(means.ratio.reshape(means.mean.shape)))
        centre = (means.mean - origin + means.remainder) * inverse
        is_near = abs(centre).max() * np.sqrt(df.max()) < NEAR
        if not is_near or np.ptp(df, axis=1).any() or not all(x in chunk for x in self.names):
            return None
        quadratics = np.concatenate([centre**2, -2 * centre * inverse, inverse**2], -1)[:, :, 0]
        at_mean = self.family.log_predictive(np.zeros(df.size), means.ratio).reshape(df.shape)
        total = np.empty((len(df), len(chunk)))
        # The product of (1 + square) is quicker whole. Less 1, it keeps the digits of the small
        # squares that a high power would magnify.
        one = float(df.max() < _HIGH_POWER)
        quadratics[..., 0] += one
        for rows in blocks(len(df), len(chunk)):
            excess, square, both = np.full((3, *total[:, rows].shape), one)
            powers = np.ones((3, excess.shape[1]))
            for j, name in enumerate(self.names):
                np.subtract(chunk.numbers(name)[rows], origin[j, 0], out=powers[1])
                np.square(powers[1], out=powers[2])
                np.matmul(quadratics[:, j], powers, out=square)
                np.multiply(excess, square, out=excess if one else both)
                if not one:
                    excess += square
                    excess += both
            if not np.isfinite(excess.max()):
                return None
            logs = np.log(excess) if one else np.log1p(excess)
            total[:, rows] = at_mean.sum(axis=1, keepdims=True) - (df[:, :1] + 1) / 2 * logs
        return total

    def _total(self, chunk: Chunk, of_feature: Callable[[Array, int], Array]) -> Array:
        """The sum over features. A missing cell's density integrates to 1, so it adds nothing."""
        total = np.zeros((len(self.data.groups), len(chunk)))
        present = [(j, name) for j, name in enumerate(self.names) if name in chunk]
        for rows in blocks(len(total) // 3 + 1, len(chunk)):
            for j, name in present:
                cells = of_feature(chunk.numbers(name)[rows], j)
                cells[:, np.flatnonzero(chunk.missing(name)[rows])] = 0
                total[:, rows] += cells
        return total
