"""What a regression keeps of its rows: a triangular factor that merges without losing digits."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ...core.errors import InputError
from ...core.storable import storable
from ...core.types import Array

_FEWEST_ROWS_FOR_GRAM = 2_000
_MOST_AMPLIFICATION = 1e4
"""How far forming ZᵀZ may magnify rounding: about twelve digits are left."""


@storable("regression-factor")
@dataclass(frozen=True, eq=False)
class RegressionFactor:
    """The R of a QR factorisation of Z = [1, X, y] - origin, where X has no intercept.

    `origin` lies near the column means, and is 0 for the column of ones. So a large offset costs
    no digits, and all of R but its first row and column is the factor of the centred columns.
    """

    count: int
    origin: Array
    triangle: Array

    @classmethod
    def of(cls, block: Array, has_intercept: bool) -> "RegressionFactor":
        """From rows [X y], which are overwritten."""
        if not has_intercept:
            block = np.asfortranarray(np.column_stack([np.ones(len(block)), block]))
        with np.errstate(over="ignore", invalid="ignore"):
            origin = block.sum(axis=0) / max(len(block), 1)
            origin[0] = 0
            block -= origin
            triangle = _from_gram(block) if len(block) >= _FEWEST_ROWS_FOR_GRAM else None
        return cls(len(block), origin, triangle_of(block) if triangle is None else triangle)

    def __post_init__(self) -> None:
        if self.triangle.shape != 2 * self.origin.shape or self.count < 0:
            raise InputError("A regression's statistics do not match its columns.")
        if not max(np.abs(self.triangle).max(), np.abs(self.origin).max()) < 1e140:
            raise InputError("The values are too large to square. Rescale the columns.")

    @property
    def means(self) -> Array:
        """Of the columns after the ones."""
        return np.asarray(self.origin[1:] + self.triangle[0, 1:] / self.triangle[0, 0])

    def measured_from(self, origin: Array) -> Array:
        """The triangle about another origin, which changes only its first row."""
        return np.asarray(self.triangle + np.outer(self.triangle[:, 0], self.origin - origin))

    def merge(self, other: "RegressionFactor") -> "RegressionFactor":
        larger, smaller = (self, other) if self.count >= other.count else (other, self)
        if not smaller.count:
            return larger
        stacked = np.vstack([larger.triangle, smaller.measured_from(larger.origin)])
        return RegressionFactor(self.count + other.count, larger.origin, triangle_of(stacked))

    def emptied(self) -> "RegressionFactor":
        return RegressionFactor(0, np.zeros_like(self.origin), np.zeros_like(self.triangle))


def triangle_of(rows: Array) -> Array:
    """The square upper-triangular R, with no negative diagonal entry, whose RᵀR is rowsᵀrows."""
    size, height = rows.shape[1], min(rows.shape)
    triangle = np.zeros((size, size))
    if height:
        factored = lapack.dgeqrt(min(height, 32 if size > 100 else 8), rows)[0]
        triangle[:height] = np.triu(factored[:height])
    return np.asarray(triangle * np.where(np.diag(triangle) < 0, -1, 1)[:, np.newaxis])


def _from_gram(block: Array) -> Array | None:
    """R by Cholesky, which is faster than QR, or None where that would cost digits."""
    gram = block.T @ block
    root, failed = lapack.dpotrf(gram[:-1, :-1])
    if failed:
        return None
    inverse = lapack.dtrtri(root)[0]
    inflation = np.square(inverse).sum(axis=1) * np.diag(gram)[:-1]
    if not inflation.max() < _MOST_AMPLIFICATION:
        return None
    projection = gram[:-1, -1] @ inverse
    unexplained = gram[-1, -1] - projection @ projection
    if unexplained * _MOST_AMPLIFICATION < gram[-1, -1] * inflation.max():
        # That subtraction cancelled, so go back to the rows for the residuals.
        residuals = block @ np.append(-inverse @ projection, 1)
        correction = (residuals @ block[:, :-1]) @ inverse
        projection += correction
        unexplained = max(residuals @ residuals - correction @ correction, 0)
    triangle = np.zeros_like(gram)
    triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] = root, projection, np.sqrt(unexplained)
    return triangle
