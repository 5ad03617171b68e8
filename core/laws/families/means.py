"""Gaussian means in units of the noise: a row a class or weight, and a column a feature."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from ...types import Array


@dataclass(frozen=True, eq=False)
class Means:
    """Independent rows, each worth `kappa` observations. `kappa` has a single column."""

    mean: Array
    kappa: Array
    remainder: Any = 0.0
    """What rounding took from `mean`."""
    kappa_without_one: Any = None

    def updated(self, count: Array, mean: Array, remainder: Array) -> tuple["Means", Array]:
        """The pooled means, and the squares that their disagreement adds to the scatter."""
        kappa, gap = self.kappa + count, (mean - self.mean) + remainder
        pull = self.kappa / kappa * gap
        pooled = np.where(count > 0, mean - pull, self.mean)
        others = self.kappa + np.maximum(count - 1, 0)
        means = Means(pooled, kappa, (mean - pooled) + remainder - pull, others)
        return means, (count * pull).mT @ gap

    @property
    def variances(self) -> Array:
        return 1 / self.kappa

    @property
    def ratio(self) -> Array:
        """For each mean, a new row's variance over the noise's."""
        return np.ravel(1 + self.variances)

    @property
    def gain(self) -> Array:
        """For each mean, how much farther one of its rows lies from the mean of the others."""
        return np.ravel(self.kappa / self.kappa_without_one)

    @property
    def log_volume(self) -> Array:
        return np.asarray(np.log(2 * np.pi / self.kappa).sum(axis=(-2, -1)) / 2)

    def whiten(self, values: Array) -> Array:
        return np.asarray((values - self.mean) * np.sqrt(self.kappa))

    def colour(self, white: Array) -> Array:
        return np.asarray(self.mean + white / np.sqrt(self.kappa))


@dataclass(frozen=True, eq=False)
class Weights:
    """Correlated rows, whose precision is RᵀR for the upper-triangular `root` R."""

    mean: Array
    root: Array

    @classmethod
    def of(cls, mean: Any, root: Any, size: int) -> "Weights":
        """Of one feature. A single number stands for the same on every weight."""
        matrix = root * np.eye(size) if np.size(root) == 1 else root
        return cls(np.broadcast_to(mean, size)[:, np.newaxis], matrix)

    @cached_property
    def spread(self) -> Array:
        return inverse(self.root)

    @property
    def variances(self) -> Array:
        return np.asarray(np.square(self.spread).sum(axis=1, keepdims=True))

    @property
    def log_volume(self) -> Array:
        return np.asarray(np.log(np.sqrt(2 * np.pi) / np.diag(self.root)).sum())

    def whiten(self, values: Array) -> Array:
        return np.asarray(self.root @ (values - self.mean))

    def colour(self, white: Array) -> Array:
        return np.asarray(self.mean + np.tensordot(white, self.spread, (-2, 1)).mT)


def inverse(root: Array, lower: bool = False) -> Array:
    """Of a triangular matrix."""
    return np.asarray(solve_triangular(root, np.eye(len(root)), lower=lower, check_finite=False))
