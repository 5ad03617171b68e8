"""A conjugate family: its update, its log normaliser and its predictive."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ...types import Array

OUTSIDE = np.array([-np.inf])


class Marginal(NamedTuple):
    """The distribution of each entry of an array, in the terms of `Parameter`."""

    family: Any
    arguments: Mapping[str, Any]
    moments: tuple[Any, Any] | None = None
    drawn_quantiles: Callable[[Sequence[float]], Array] | None = None


class Family(ABC):
    """A frozen dataclass of hyperparameters, whose leading axes hold independent members.

    Its unknowns are a tuple of arrays, such as (means, covariance). Its `predictive`, which takes
    what a new row is conditioned on, gives a `Marginal`.
    """

    @abstractmethod
    def updated(self, *statistics: Any) -> Self:
        """The posterior, after rows with these sufficient statistics."""

    @property
    @abstractmethod
    def log_normaliser(self) -> Array:
        """The log integral of each member's kernel."""

    @abstractmethod
    def log_kernel(self, *values: Array) -> Sequence[Array]:
        """Arrays that add up to each member's unnormalised log density, or `[OUTSIDE]`."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, ...]: ...

    @abstractmethod
    def mode(self) -> tuple[Array, ...]: ...

    @abstractmethod
    def marginals(self) -> tuple[Marginal, ...]: ...

    def log_evidence(self, prior: Self) -> Array:
        """Of the rows that led from `prior` to here, less any term that has no unknown in it."""
        return np.asarray(self.log_normaliser - prior.log_normaliser)

    def terms(self, *values: Array) -> Array:
        """Numbers whose sum is the log density of all members, and whose sizes set its rounding."""
        if not all(np.isfinite(each).all() for each in values):
            return OUTSIDE
        return np.concatenate([*self.log_kernel(*values), -self.log_normaliser], axis=None)
