"""A named array of unknowns with its exact marginals, labelled as ArviZ labels it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from .types import Array, Coords, Frozen


@dataclass(frozen=True, eq=False)
class Parameter:
    """One variable of a posterior.

    `family(**arguments)` is the SciPy marginal of every entry at once; the arguments broadcast to
    the variable's shape. An entry whose marginal SciPy lacks has NaN arguments, and then
    `moments` gives the exact mean and sd of every entry. A categorical scalar lists its `states`,
    takes their positions as values, and has `stats.rv_discrete(values=...)` as its family.
    """

    name: str
    family: Any
    arguments: Mapping[str, Any] = field(default_factory=dict)
    coords: Coords = field(default_factory=dict)
    moments: tuple[Array, Array] | None = None
    states: tuple[str, ...] = ()
    drawn_quantiles: Callable[[Sequence[float]], Array] | None = None
    """Quantiles of every entry from seeded draws, where that is cheaper than joint draws."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.coords.values()))

    @cached_property
    def labels(self) -> list[str]:
        """One label an entry, in C order: "theta", or "mu[setosa, width]"."""
        if not self.coords:
            return [self.name]
        return [f"{self.name}[{', '.join(entry)}]" for entry in product(*self.coords.values())]

    @cached_property
    def flat_arguments(self) -> dict[str, Array]:
        return {
            name: np.broadcast_to(np.asarray(value, dtype=float), self.shape).ravel()
            for name, value in self.arguments.items()
        }

    @cached_property
    def has_marginal(self) -> Array:
        """For each entry, whether SciPy has its marginal."""
        known = np.ones(len(self.labels), dtype=bool)
        for values in self.flat_arguments.values():
            known &= ~np.isnan(values)
        return known

    def marginal(self, entry: int) -> Frozen:
        arguments = {name: float(values[entry]) for name, values in self.flat_arguments.items()}
        shapes = (self.family.shapes or "").replace(",", " ").split()
        return self.family(*[arguments.pop(name) for name in shapes], **arguments)

    def mean_and_sd(self) -> tuple[Array, Array]:
        if self.moments is not None:
            return np.ravel(self.moments[0]), np.ravel(self.moments[1])
        mean, variance = self.family.stats(**self.flat_arguments, moments="mv")
        return np.ravel(mean), np.sqrt(np.ravel(variance))

    def quantile(self, probability: float) -> Array:
        return np.ravel(self.family.ppf(probability, **self.flat_arguments))
