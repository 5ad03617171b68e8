"""Where a gradient descent stands: its coordinates, its weights and the path so far."""

from copy import copy
from typing import Self

import numpy as np

from ..core.statistics.moments import Moments
from ..core.tables.levels import Levels
from ..core.types import Array

_THINNING = 1.002
"""Every early step is kept and later ones ever more thinly: 4,000 points for a million steps."""


class Descent:
    """`weights` are in working coordinates: the intercept, then a weight a scaled column."""

    def __init__(self, columns: int, standardize: bool) -> None:
        self.weights = np.zeros(columns + 1)
        self.step = 0
        self.rate = self.steepest_row = self.starting_loss = 0.0
        self._standardize = standardize
        # Of the columns, with the response last.
        self._moments = Moments(Levels("", ("all",)), *np.zeros((4, 1, columns + 1)))
        self._kept: list[tuple[int, Array]] = []

    def take_in(self, X: Array, y: Array, penalty: float) -> tuple[Array, Array]:
        """Count these rows into the scaling, and return their design matrix and response."""
        more = Moments.of(self._moments.groups, np.zeros(len(X), dtype=int), [*X.T, y])
        self._moments = seen = self._moments.merge(more)
        mean, variance = seen.mean[0], seen.scatter[0] / seen.count[0]
        ridge = penalty / seen.count[0, 0]
        self._centre = mean if self._standardize else np.zeros_like(mean)
        spread = np.sqrt(variance[:-1] + ridge)
        varies = spread > 4 * np.finfo(float).eps * np.abs(mean[:-1])
        self._scale = np.where(varies & self._standardize, spread, 1)
        self.shrinkage = np.append(0, ridge / self._scale**2)

        design = np.column_stack([np.ones(len(X)), (X - self._centre[:-1]) / self._scale])
        steepest = np.einsum("ij,ij->i", design, design).max() + self.shrinkage.max()
        self.steepest_row = max(self.steepest_row, steepest)
        self.starting_loss = variance[-1] + (mean[-1] - self._centre[-1]) ** 2
        if not self._kept:
            self._kept.append((0, self.in_data_units()))
        return design, y - self._centre[-1]

    def count_step(self) -> None:
        self.step += 1
        if self.step >= self._kept[-1][0] * _THINNING:
            self._kept.append((self.step, self.in_data_units()))

    def in_data_units(self) -> Array:
        slopes = self.weights[1:] / self._scale
        return np.append(self.weights[0] + self._centre[-1] - self._centre[:-1] @ slopes, slopes)

    def path(self) -> tuple[Array, Array]:
        kept = dict(self._kept) | {self.step: self.in_data_units()}
        return np.array(list(kept)), np.array(list(kept.values()))

    def fork(self) -> Self:
        """A copy that can move on without changing this one."""
        other = copy(self)
        other.weights, other._kept = self.weights.copy(), self._kept.copy()
        return other
