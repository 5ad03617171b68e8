"""How an outcome depends on its linear predictor."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..types import Array
from .rows import Observations


class Likelihood(ABC):
    """`eta` is the linear predictor and `u` the log dispersion, if there is one.

    Both broadcast against the rows, which run along the last axis.
    """

    is_dispersed = False
    scipy: Any

    @abstractmethod
    def kernel(self, eta: Array, u: Array, rows: Observations) -> Array:
        """The part of the log probability that depends on eta."""

    @abstractmethod
    def constant(self, u: Array, rows: Observations) -> Array:
        """The rest of it."""

    @abstractmethod
    def slope(self, eta: Array, u: Array, rows: Observations) -> Array: ...

    @abstractmethod
    def curvature(self, eta: Array, u: Array, rows: Observations) -> Array:
        """Minus the second derivative in eta."""

    @abstractmethod
    def moments(self, eta: Array, u: Array, rows: Observations) -> tuple[Array, Array]:
        """The outcome's mean and variance."""

    @abstractmethod
    def arguments(self, eta: Array, u: Array, rows: Observations) -> dict[str, Array]:
        """Those of the `scipy` family."""

    @abstractmethod
    def rough_predictors(self, rows: Observations) -> Array:
        """A finite eta that each row suggests by itself."""

    @abstractmethod
    def level(self, rows: Observations) -> float:
        """About the intercept of a model with no other term."""

    def kernel_by_u(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.zeros_like(eta)

    def constant_by_u(self, u: Array, rows: Observations) -> Array:
        return np.zeros_like(rows.y)

    def log_probability(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(self.kernel(eta, u, rows) + self.constant(u, rows))


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), several times faster than np.logaddexp."""
    result = np.clip(x, -700, 700)
    np.log1p(np.exp(result, out=result), out=result)
    return np.asarray(np.maximum(result, x, out=result))


def sigmoid(x: Array) -> Array:
    """As SciPy's expit, and likewise faster."""
    return np.asarray(1 / (1 + np.exp(np.clip(-x, -700, 700))))
