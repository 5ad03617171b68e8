"""What a regression keeps of its rows: a triangular factor that merges without losing digits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ...core.errors import InputError
from ...core.storable import storable
from ...core.types import Array

_SAMPLE_ROWS, _TILE_ROWS, _FEWEST_ROWS_FOR_GRAM = 500, 8_000, 2_000
_MOST_WORK_IN_LONG_DOUBLES = 30_000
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
    def of(cls, columns: Sequence[Array], has_intercept: bool) -> "RegressionFactor":
        """From the columns of [X y]."""
        count = len(columns[0])
        columns = columns if has_intercept else [np.ones(count), *columns]
        with np.errstate(over="ignore", invalid="ignore"):
            sample = np.array([column[:: 1 + count // _SAMPLE_ROWS] for column in columns])
            origin = sample.sum(axis=1) / max(sample.shape[1], 1)
            origin[0] = 0
            return cls(count, origin, _factor(columns, origin))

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
        triangle = _stacked(larger.triangle, smaller.measured_from(larger.origin))
        return RegressionFactor(self.count + other.count, larger.origin, triangle)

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


def _factor(columns: Sequence[Array], origin: Array) -> Array:
    """A small table can afford extra digits, and a long one the speed of ZᵀZ where that is safe."""
    count = len(columns[0])
    if count * len(columns) ** 2 <= _MOST_WORK_IN_LONG_DOUBLES:
        return _by_reflections(np.array(columns, dtype=np.longdouble).T - origin)
    if count >= _FEWEST_ROWS_FOR_GRAM and (triangle := _from_gram(columns, origin)) is not None:
        return triangle
    return reduce(_stacked, map(triangle_of, _tiles(columns, origin)))


def _by_reflections(rows: Array) -> Array:
    """Householder's QR for long doubles, which LAPACK lacks. On some platforms they are doubles."""
    for at in range(min(rows.shape)):
        normal = rows[at:, at].copy()
        normal[0] += np.copysign(np.sqrt(normal @ normal), normal[0])
        if normal[0]:
            rows[at:, at:] -= np.outer(normal, normal @ rows[at:, at:] * (2 / (normal @ normal)))
    return triangle_of(np.triu(rows[: rows.shape[1]]).astype(float))


def _stacked(upper: Array, lower: Array) -> Array:
    return triangle_of(np.vstack([upper, lower]))


def _tiles(columns: Sequence[Array], origin: Array) -> Iterator[Array]:
    """The rows less `origin`, few enough at a time to stay in the processor's cache."""
    count, size = len(columns[0]), max(_TILE_ROWS, 4 * len(columns))
    for start in range(0, max(count, 1), size):
        rows, tile = slice(start, start + size), np.empty((len(columns), min(size, count - start)))
        for column, zero, shifted in zip(columns, origin.tolist(), tile, strict=True):
            np.subtract(column[rows], zero, shifted)
        yield tile.T


def _from_gram(columns: Sequence[Array], origin: Array) -> Array | None:
    """R by Cholesky, which is faster than QR, or None where that would cost digits."""
    gram: Any = sum(tile.T @ tile for tile in _tiles(columns, origin))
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
        to_errors, squares, overlap = np.append(-inverse @ projection, 1), 0.0, np.zeros(len(gram))
        for tile in _tiles(columns, origin):
            errors = tile @ to_errors
            squares, overlap = squares + errors @ errors, overlap + errors @ tile
        correction = overlap[:-1] @ inverse
        projection += correction
        unexplained = max(squares - correction @ correction, 0)
    triangle = np.zeros((len(gram), len(gram)))
    triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] = root, projection, np.sqrt(unexplained)
    return triangle
