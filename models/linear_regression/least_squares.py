"""A sum of squares in the weights, held as a triangle. A Gaussian prior is a few more rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, solve_triangular

from ...core.laws.families.means import Weights
from ...core.types import Array
from .statistics import RegressionFactor, triangle_of


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """|y - Xw|² = |root (w - weights)|² + residual, for rows [X y].

    With an intercept, the work is done on columns measured from `origin`, and only the results
    return to the user's zero. Without one, `origin` is zero.
    """

    triangle: Array
    origin: Array

    @classmethod
    def of(cls, statistics: RegressionFactor, has_intercept: bool) -> "LeastSquares":
        if has_intercept:
            return cls(statistics.triangle, statistics.origin)
        zero = np.zeros_like(statistics.origin)
        return cls(triangle_of(statistics.measured_from(zero)[:, 1:]), zero[1:])

    def plus_penalty(self, root: Array, mean: Array) -> "LeastSquares":
        """Add |root (w - mean)|²."""
        if not root.any():
            return self
        shifted_mean = np.append(mean[0] - self.origin[-1], mean[1:])
        rows = np.column_stack([root - np.outer(root[:, 0], self.origin[:-1]), root @ shifted_mean])
        return LeastSquares(triangle_of(np.vstack([self.triangle, rows])), self.origin)

    @cached_property
    def weights(self) -> Array:
        """The minimiser."""
        weights = self._shifted_weights.copy()
        weights[0] += self.origin[-1] - self.origin[:-1] @ weights
        return weights

    @property
    def residual(self) -> float:
        """The minimum."""
        return float(self.triangle[-1, -1] ** 2)

    @cached_property
    def rows(self) -> Array:
        """A square [X y] that has the same sum of squares as all the rows."""
        return np.asarray(self.triangle + np.outer(self.triangle[:, 0], self.origin))

    @property
    def root(self) -> Array:
        """The upper-triangular R whose RᵀR is XᵀX."""
        return self.rows[:-1, :-1]

    @cached_property
    def gaussian(self) -> Weights:
        """The weights whose log density, in units of the noise, is minus half this sum."""
        return Weights(self.weights[:, np.newaxis], self.root)

    def errors(self, block: Array) -> Array:
        """y - Xw at the minimiser."""
        return np.asarray((block - self.origin) @ np.append(-self._shifted_weights, 1))

    def leverages(self, block: Array) -> Array:
        """xᵀ(XᵀX)⁻¹x for each row."""
        shifted = block[:, :-1] - self.origin[:-1]
        # Solving from the right takes the columns as they lie in memory.
        whitened = blas.dtrsm(1, self.triangle[:-1, :-1], shifted, side=1, overwrite_b=True)
        return np.asarray(np.einsum("ij,ij->i", whitened, whitened))

    @cached_property
    def _shifted_weights(self) -> Array:
        root, projection = self.triangle[:-1, :-1], self.triangle[:-1, -1]
        return np.asarray(solve_triangular(root, projection, check_finite=False))
