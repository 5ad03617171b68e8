"""The posterior: quadrature over the groups' sds in sigmas and their correlation, then formulas."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from ...core.errors import InputError
from ...core.laws.integrated import (
    CORRELATION,
    POSITIVE,
    Conditional,
    Hyperparameter,
    Integrated,
    NumericalParameter,
)
from ...core.laws.quadrature.marginals import Tables
from ...core.laws.quadrature.mixtures import Component
from ...core.laws.special import student_cdf
from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.statistics.reduction import Digest
from ...core.types import Array
from ...core.variables import Values, Variable
from .given import Given, Prior, batches
from .priors import rough_ratios
from .scales import log_noise, smooth_cdf
from .statistics import Cases, System

_MOST_MIXED = 60_000_000


class MixedLaw(Integrated, Posterior):
    """The coordinate that bears an sd's name is that sd over sigma."""

    has_good_start = True
    remedy = "centre the columns whose slopes vary, drop a term with a bar"

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.effects, self.groupings = model.effects, model.groupings(self.statistics)
        self.cases: Cases = model.cases(self.statistics.chunk, self.groupings)
        self.system = system = System(self.cases, [effect.dim for effect in self.effects])
        stated = model.prior.of_size(system.weights)
        self._prior = Prior.of(system, stated.mean, stated.root, stated.shape, stated.scale)
        self.shape = stated.shape + self.rows / 2
        small = len(system.counts) * len(system.own) ** 3
        dense = system.width**2 * (8 + system.width / 50)
        self.seconds_a_point = 1e-6 + 1e-9 * (6 * small + dense + system.numbers / 5)
        is_costly = self.seconds_a_point > 1e-4 or system.sizes.sum() > 5_000
        coordinates = sum(1 + bool(effect.cor) for effect in self.effects)
        self.aim = 1e-4 if is_costly else min(1e-7 * 10.0**coordinates, 1e-4)

    @cached_property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        starts = zip(
            self.effects, rough_ratios(self.system, self._prior, self.cases.Z), strict=True
        )
        ratios = [Hyperparameter(Variable(effect.sd), POSITIVE, start) for effect, start in starts]
        paired = [effect.cor for effect in self.effects if effect.cor]
        return ratios + [Hyperparameter(Variable(name), CORRELATION, 0.0) for name in paired]

    @cached_property
    def rounding(self) -> float:  # type: ignore[override]
        start = {each.variable.name: np.array([each.start]) for each in self.hyperparameters}
        return float(next(self.given(start)).rounding[0])

    def given(self, given: Values, numbers_each: int = 0) -> Iterator[Given]:
        """The closed forms at these points, some at a time."""
        ratios = np.column_stack([given[effect.sd] for effect in self.effects])
        roots = np.tile(np.eye(len(self.effects)), (len(ratios), 1, 1))
        for at, effect in enumerate(self.effects):
            if effect.cor:
                cor = given[effect.cor]
                roots[:, at, at - 1], roots[:, at, at] = cor, np.sqrt((1 - cor) * (1 + cor))
        roots *= ratios[..., None]
        system = self.system
        numbers_each += system.triangles.size + system.width**2 // 8
        for part in batches(len(roots), numbers_each):
            yield Given(system, self._prior, roots[part])

    def log_joint(self, given: Values) -> Array:
        logs = np.concatenate([each.log_marginal for each in self.given(given)])
        for effect, scale in zip(self.effects, self.model.sd_scales, strict=True):
            logs += math.log(4 / (math.sqrt(3) * math.pi * scale))
            logs -= 2 * np.log1p((given[effect.sd] / scale) ** 2 / 3)
            logs -= math.log(2) if effect.cor else 0
        return logs

    def moments(self, cases: Cases, given: Values) -> tuple[Array, Array, Array]:
        """Means and variances in sigmas², [row, point], and the scale of sigma² at each point."""
        parts = [(each.moments(cases), each.scale) for each in self.given(given, 200)]
        means, variances = np.concatenate([found for found, _ in parts], axis=2)
        return means, variances, np.concatenate([scale for _, scale in parts])

    @cached_property
    def student(self) -> Component:
        freedom = 2 * self.shape
        excess = freedom / (freedom - 2) if freedom > 2 else math.inf
        return Component(
            lambda mean, scale: stats.t(freedom, mean, scale),
            lambda x, mean, scale: student_cdf((x - mean) / scale, freedom),
            lambda mean, scale: (mean, excess * scale**2),
            matched=lambda mean, variance: (mean, np.sqrt(variance / excess)),
        )

    def conditionals(self, given: Values) -> Sequence[Conditional]:
        """Each weight and each group's value is the expected response of a made-up row."""
        points, values = len(given[self.effects[0].sd]), self.system.sizes.sum()
        if points * values > _MOST_MIXED:
            raise InputError(
                f"The groups' {values:,} values, mixed over {points:,} nodes, would take too much "
                "memory. This is a limit of bayeszoo: use fewer variance parameters."
            )
        found, weights, effects = [], self.system.weights, len(self.effects)
        for at, variable in enumerate(self._variables, start=-1):
            X = np.eye(weights) if at < 0 else np.zeros((variable.size, weights))
            Z = np.tile(np.arange(effects) == at, (variable.size, 1))
            groups = Z * np.arange(variable.size)[:, None]
            if at in self.system.own:
                groups[:, self.system.own] = groups[:, [at]]
            means, variances, scales = self.moments(Cases(X, Z * 1.0, groups, X[:, 0]), given)
            widths = np.sqrt(variances * scales / self.shape)
            found.append(Conditional(variable, self.student, (means, widths)))
        return found

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        w, *values = self.mixed_parameters()
        return [w, *self._scale_parameters(), *values]

    def log_density(self, point: Mapping[str, Array]) -> float:
        if not 0 < point["sigma"] < math.inf:
            return -math.inf
        ratios = {effect.sd: point[effect.sd] / point["sigma"] for effect in self.effects}
        return super().log_density({**point, **ratios}) - len(ratios) * math.log(point["sigma"])

    def log_conditional(self, point: Mapping[str, Array]) -> float:
        (given,) = self.given({name: np.asarray(x)[np.newaxis] for name, x in point.items()})
        values = [np.asarray(point[effect.u]) for effect in self.effects]
        return given.log_density(point["w"], values, float(point["sigma"]))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        drawn = super().draw(count, rng)
        return drawn | {effect.sd: drawn[effect.sd] * drawn["sigma"] for effect in self.effects}

    def draw_given(self, given: Values, rng: np.random.Generator) -> Values:
        parts = [each.draw(rng) for each in self.given(given, int(self.system.sizes.sum()))]
        columns = zip(*([sigma, w, *values] for w, values, sigma in parts), strict=True)
        names = ["sigma", *(variable.name for variable in self._variables)]
        return dict(zip(names, map(np.concatenate, columns), strict=True))

    @cached_property
    def _variables(self) -> list[Variable]:
        values = [Variable(x.u, {x.dim: self.groupings[x.dim].labels}) for x in self.effects]
        return [Variable("w", {"term": self.model.design.labels}), *values]

    def _scale_parameters(self) -> Iterator[Parameter]:
        given, weights = self.finest_nodes
        root = np.sqrt(np.concatenate([each.scale for each in self.given(given)]))
        noise, chances = log_noise(self.shape)
        sds = {"sigma": root} | {effect.sd: root * given[effect.sd] for effect in self.effects}
        for name, values in sds.items():

            def of_sd(_: int, values: Array = values) -> tuple[Array, Array]:
                logs = np.add.outer(np.log(values), noise).ravel()
                places, cdf = smooth_cdf(logs, np.outer(weights, chances).ravel())
                return np.exp(places), cdf

            mean = values @ weights * special.poch(self.shape, -0.5)
            square = values**2 @ weights / (self.shape - 1) if self.shape > 1 else math.inf
            yield _scalar(name, of_sd, (0, math.inf), mean, square)
        for name in (effect.cor for effect in self.effects if effect.cor):

            def of_cor(_: int, values: Array = given[name]) -> tuple[Array, Array]:
                places, cdf = smooth_cdf(np.arctanh(values.clip(-1 + 1e-16, 1 - 1e-16)), weights)
                return np.tanh(places), cdf

            yield _scalar(name, of_cor, (-1, 1), given[name] @ weights, given[name] ** 2 @ weights)


def _scalar(name: str, table: Any, ends: tuple[float, float], mean: Any, square: Any) -> Parameter:
    moments = np.array([[mean], [np.sqrt(square - mean**2)]])
    return NumericalParameter(Variable(name), Tables(table, np.array([ends], float)), moments)
