"""A numerical law for a smooth density with one peak, in up to about a hundred unknowns.

`effort` chooses between quadrature and importance sampling from a fitted `proposal`.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ...parameters import Parameter
from ...types import Array
from ...variables import Layout, Values
from ..law import Law
from ..quadrature.marginals import Tables, numerical_family
from .density import Answer, Whitened


class Peaked(Law):
    """The density is of the `unknowns` side by side, and of the logarithm of a positive one."""

    slow_to_draw = True
    unknowns: Layout
    density: Whitened
    answer: Answer

    @abstractmethod
    def log_joint(self, flat: Array) -> float:
        """The density at one point that is given in its own units, not in z."""

    @property
    def error(self) -> float:  # type: ignore[override]
        return self.answer.error

    @property
    def log_evidence_error(self) -> float:  # type: ignore[override]
        return self.answer.log_error

    @property
    def pareto_k(self) -> float | None:  # type: ignore[override]
        return self.answer.pareto_k

    @property
    def log_evidence(self) -> float:
        return log_evidence_of(self.answer)

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        density, answer, positive = self.density, self.answer, self._positive
        spreads = (density.directions @ answer.covariance * density.directions).sum(axis=1)
        moments = np.array([density.natural(answer.mean), density.scales * np.sqrt(spreads)])
        points, weights = answer.rule
        for at in positive:
            values = np.exp(density.centre[at] + points @ density.frame[at])
            moments[:, at] = weights @ values, np.sqrt(np.cov(values, aweights=weights, ddof=0))

        def table(at: int) -> tuple[Array, Array]:
            places, cdf = answer.distribution(at)
            places = density.centre[at] + density.scales[at] * places
            return np.exp(places) if at in positive else places, cdf

        ends = np.tile([-np.inf, np.inf], (density.size, 1))
        ends[positive, 0] = 0
        tables, entries = Tables(table, ends), np.arange(density.size)
        family = numerical_family(lambda _: tables, 0 * entries, entries, moments)
        places = zip(self.unknowns.variables, self.unknowns.places.values(), strict=True)
        return [
            Parameter(each.name, family, {"entry": at}, each.coords, tuple(moments[:, at]))
            for each, at in places
        ]

    def log_density(self, point: Mapping[str, Array]) -> float:
        flat = self.unknowns.flatten(point)
        with np.errstate(all="ignore"):
            flat[self._positive] = logs = np.log(flat[self._positive])
            value = self.log_joint(flat) - logs.sum() - self.log_evidence
        return -np.inf if np.isnan(value) else float(value)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self.named(self.density.natural(self.answer.draw(count, rng)))

    def named(self, flat: Array) -> Values:
        flat = flat.copy()
        flat[..., self._positive] = np.exp(flat[..., self._positive])
        return self.unknowns.unflatten(flat)

    @cached_property
    def _positive(self) -> Array:
        return self.unknowns.scalars("positive")


def log_evidence_of(answer: Answer) -> float:
    return float(answer.log_integral + np.log(np.diag(answer.density.frame)).sum())
