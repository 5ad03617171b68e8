"""A law that is a product of conjugate families over named variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...parameters import Parameter
from ...types import Array, Coords
from ..law import Law
from .dirichlet import Dirichlet
from .family import Family


@dataclass(frozen=True, eq=False)
class Factor:
    """`coords` names and labels each unknown, whose entries the family may hold in other axes."""

    coords: Mapping[str, Coords]
    posterior: Family
    prior: Family | None
    """None if it is improper."""

    @classmethod
    def of_counts(cls, name: str, coords: Coords, table: Dirichlet) -> Self:
        return cls({name: coords}, table, Dirichlet(table.alpha, 0 * table.counts))

    @cached_property
    def parameters(self) -> list[Parameter]:
        parameters = []
        for (name, coords), each in zip(self.coords.items(), self._marginals, strict=True):
            shape = [*map(len, coords.values())]
            arrays = (x.reshape(shape) for x in np.broadcast_arrays(*each.arguments.values()))
            arguments = dict(zip(each.arguments, arrays, strict=True))
            parameters.append(
                Parameter(name, each.family, arguments, coords, each.moments, (), each[-1])
            )
        return parameters

    def log_density(self, point: Mapping[str, Array]) -> float:
        shapes = (np.broadcast(*each.arguments.values()).shape for each in self._marginals)
        values = map(np.reshape, (point[name] for name in self.coords), shapes)
        return float(self.posterior.terms(*values).sum())

    def named(self, values: Iterable[Array], *leading: int) -> dict[str, Array]:
        return {
            name: np.reshape(value, (*leading, *map(len, coords.values())))
            for (name, coords), value in zip(self.coords.items(), values, strict=False)
        }

    @cached_property
    def _marginals(self) -> Any:
        return self.posterior.marginals()


class Conjugate(Law):
    factors: Sequence[Factor]
    log_constant = 0.0
    """The part of the log likelihood that the families' evidence leaves out."""

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [parameter for factor in self.factors for parameter in factor.parameters]

    @property
    def log_evidence(self) -> float | None:
        total = self.log_constant
        for factor in self.factors:
            if factor.prior is None:
                return None
            total += float(factor.posterior.log_evidence(factor.prior).sum())
        return total

    def log_density(self, point: Mapping[str, Array]) -> float:
        return sum(factor.log_density(point) for factor in self.factors)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        drawn = (each.named(each.posterior.draw(count, rng), count) for each in self.factors)
        return {name: values for part in drawn for name, values in part.items()}

    def mode(self) -> dict[str, Array]:
        modes = (each.named(each.posterior.mode()) for each in self.factors)
        return {name: values for part in modes for name, values in part.items()}
