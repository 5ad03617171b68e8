"""What is integrated, a smooth density with one peak, and what either method makes of it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...types import Array

NODES = 8_192


class Whitened(ABC):
    """An unnormalised density of `centre + frame @ z`, which is near a standard normal in z.

    Points are rows of z. The frame is lower triangular.
    """

    centre: Array
    frame: Array
    noise: float
    """The rounding error of the log density near its peak."""
    seconds: float
    """Roughly what a point costs. Effort is planned from this, never from the clock."""

    @abstractmethod
    def log(self, z: Array) -> Array: ...

    @abstractmethod
    def log_and_gradient(self, z: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def cheaper(self) -> "Whitened":
        """One of about the same shape, good enough to fit a proposal to."""

    @property
    def size(self) -> int:
        return len(self.centre)

    @cached_property
    def scales(self) -> Array:
        return np.asarray(np.hypot.reduce(np.abs(self.frame), axis=1))

    @cached_property
    def directions(self) -> Array:
        """For each unknown, the unit vector in z along which it grows."""
        return np.asarray(self.frame / self.scales[:, np.newaxis])

    def natural(self, z: Array) -> Array:
        return np.asarray(self.centre + z @ self.frame.T)


class Nodes(NamedTuple):
    """Points in z, with weights that sum to one."""

    points: Array
    weights: Array


class Answer(ABC):
    density: Whitened
    rule: Nodes
    """All the points that are kept."""
    mean: Array
    covariance: Array
    """Of z."""
    log_integral: float
    """Over z."""
    error: float
    """Estimated, of the means in sds."""
    log_error: float
    """Estimated, of `log_integral`."""
    seconds: float
    """Roughly what it cost."""
    pareto_k: float | None = None

    @abstractmethod
    def distribution(self, axis: int) -> tuple[Array, Array]:
        """A fine table of one unknown's cdf, along its `directions`."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Independent draws of z."""

    @cached_property
    def nodes(self) -> Nodes:
        """A rule that is small enough to be applied to every row of a table."""
        return Nodes(self.even_points, np.full(NODES, 1 / NODES))

    @cached_property
    def even_points(self) -> Array:
        """Points of equal weight in random order, with the right mean and covariance."""
        points = self._evenly(np.random.default_rng(0))
        points -= points.mean(axis=0)
        found, wanted = np.linalg.cholesky([points.T @ points / NODES, self.covariance])
        return np.asarray(self.mean + points @ np.linalg.solve(found.T, wanted.T))

    def _evenly(self, rng: np.random.Generator) -> Array:
        return self.draw(NODES, rng)
