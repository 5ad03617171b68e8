"""A named array of unknowns with its exact marginals, labelled as ArviZ labels it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .types import Array, Coords, Frozen
from .variables import Variable


class Parameter(Variable):
    """A variable of a law.

    `family(**arguments)` is the SciPy marginal of every entry at once; the arguments broadcast to
    the variable's shape. An entry whose marginal SciPy lacks has NaN arguments, and then
    `moments` gives the exact mean and sd of every entry. A categorical scalar lists its `states`,
    takes their positions as values, and has `stats.rv_discrete(values=...)` as its family.
    """

    def __init__(
        self,
        name: str,
        family: Any,
        arguments: Mapping[str, Any] | None = None,
        coords: Coords | None = None,
        moments: tuple[Array, Array] | None = None,
        states: tuple[str, ...] = (),
        drawn_quantiles: Callable[[Sequence[float]], Array] | None = None,
    ) -> None:
        super().__init__(name, coords, "discrete" if states else "other")
        self.family, self.arguments = family, arguments or {}
        self.moments, self.states = moments, states
        self.drawn_quantiles = drawn_quantiles
        """Quantiles of every entry from seeded draws, where that is cheaper than joint draws."""

    @classmethod
    def listed(cls, variable: Variable, marginals: Sequence[Frozen | None]) -> "Parameter":
        """From each entry's own distribution, in C order, or None where it has none."""
        entries = [np.nan if each is None else at for at, each in enumerate(marginals)]
        arguments = {"entry": np.reshape(entries, variable.shape)}
        parameter = cls(variable.name, Listed(marginals), arguments, variable.coords)
        parameter.support = variable.support
        return parameter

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
        # At unit scale, since the square of an sd can overflow or underflow where it does not.
        arguments = dict(self.flat_arguments)
        location, scale = arguments.pop("loc", 0), arguments.pop("scale", 1)
        scale = np.where(scale > 0, scale, np.nan)
        mean, variance = self.family.stats(**arguments, moments="mv")
        return np.ravel(location + scale * mean), np.ravel(scale * np.sqrt(variance))

    def quantile(self, probability: float) -> Array:
        return np.ravel(self.family.ppf(probability, **self.flat_arguments))

    def quantiles(self, probabilities: Sequence[float]) -> Array:
        """A row an entry."""
        return np.column_stack([self.quantile(probability) for probability in probabilities])


class Listed:
    """A family whose one argument picks a distribution from a list."""

    shapes = "entry"

    def __init__(self, distributions: Sequence[Frozen | None]) -> None:
        self._distributions = distributions

    def __call__(self, entry: float) -> Frozen:
        return self._distributions[int(entry)]

    def stats(self, entry: Array, moments: str) -> Array:
        return np.transpose(
            [self(at).stats(moments=moments) if at >= 0 else [np.nan] * 2 for at in entry]
        )

    def ppf(self, probability: float, entry: Array) -> Array:
        return np.array([self(at).ppf(probability) if at >= 0 else np.nan for at in entry])
