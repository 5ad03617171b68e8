"""What the rows alone determine: collinear columns and exact fits, judged against rounding."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ...core.types import Array
from .least_squares import LeastSquares
from .statistics import RegressionFactor

_EPSILON = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class PlainFit:
    """Least squares with no prior, which may have many solutions."""

    weights: Array
    """One of the solutions."""
    residual: float
    """The sum of squared errors: exactly 0 if it is no more than rounding."""
    null_space: Array
    """Columns that span the changes to the weights that change no fitted value."""

    @property
    def rank(self) -> int:
        return len(self.weights) - int(self.null_space.shape[1])

    @property
    def undetermined(self) -> Array:
        return np.asarray(self.null_space.any(axis=1))


def plain_fit(statistics: RegressionFactor, has_intercept: bool) -> PlainFit:
    system = LeastSquares.of(statistics, has_intercept)
    first = int(has_intercept)
    triangle = system.triangle[first:, first:]
    rounding = rounding_errors(system, statistics.count)[first:]
    # In units of its own rounding error, a direction shorter than 1 is no direction at all.
    scaled, residual, null_space = _solve(triangle[:, :-1] / rounding[:-1], triangle[:, -1])
    slopes, null_space = scaled / rounding[:-1], null_space / rounding[:-1, np.newaxis]
    carried = min(float(np.linalg.norm(scaled)), 1e-7 * float(np.linalg.norm(triangle[:, -1])))
    if np.sqrt(residual) <= rounding[-1] + carried:
        residual = 0.0
    if not has_intercept:
        return PlainFit(slopes, residual, null_space)
    means = statistics.means
    moved = -means[:-1] @ null_space
    moved[np.abs(moved) <= 1e3 * rounding[:-1] @ np.abs(null_space)] = 0
    intercept = means[-1] - means[:-1] @ slopes
    return PlainFit(np.append(intercept, slopes), residual, np.vstack([moved, null_space]))


def rounding_errors(system: LeastSquares, count: int) -> Array:
    """For each column, the length of the errors from storing its values and from factoring it."""
    stored, factored = (np.hypot.reduce(np.abs(each)) for each in (system.rows, system.triangle))
    errors = _EPSILON * (2 * stored + (64 + np.sqrt(count)) * factored)
    return np.asarray(np.maximum(errors, 1e-290))


def _solve(matrix: Array, target: Array) -> tuple[Array, float, Array]:
    size = matrix.shape[1]
    if (np.diag(matrix) > 1).all():
        inverse = lapack.dtrtri(matrix[:-1])[0] if size else matrix[:-1]
        if np.linalg.norm(inverse) < 1:
            return inverse @ target[:-1], float(target[-1] ** 2), np.empty((size, 0))
    left, lengths, right = np.linalg.svd(matrix)
    rank = int((lengths > 1).sum())
    inverse, rotated = right[:rank].T / lengths[:rank], target @ left
    null_space = right[rank:].T
    blur = np.clip(np.linalg.norm(inverse, axis=1), 1e-10, 1e-2)
    null_space[np.linalg.norm(null_space, axis=1) < blur] = 0
    return inverse @ rotated[:rank], float(rotated[rank:] @ rotated[rank:]), null_space
