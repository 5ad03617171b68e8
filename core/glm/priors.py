"""Normal priors on the weights and the log dispersion, and the one that scales with the data."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ..types import Array
from .rows import Observations

_RANK, _FAR_QUANTILE, _FAR = 1e-9, 0.9, 2.0


class Normal(NamedTuple):
    """The precision is rootᵀ root, and the root is upper triangular with a positive diagonal."""

    mean: Array
    root: Array

    @classmethod
    def independent(cls, mean: float, sd: float, size: int = 1) -> "Normal":
        return cls(np.full(size, mean), np.eye(size) / sd)

    def beside(self, other: "Normal") -> "Normal":
        return Normal(np.append(self.mean, other.mean), block_diag(self.root, other.root))

    @property
    def log_height(self) -> float:
        return float(np.log(np.diag(self.root) / np.sqrt(2 * np.pi)).sum())


def scaled_prior(rows: Observations, has_intercept: bool, level: float, sd: float) -> Normal:
    """About a flat line at `level`, with precision Σ hᵢ xᵢ xᵢᵀ / sd², where h is the leverage.

    So each category's linear predictor has that sd however rare it is, and the prior is the same
    in any units, for any zero and for any base level. Where the rows say nothing, a column moves
    the predictor by that sd over its range.
    """
    X, counts = rows.X, rows.repeats * np.maximum(rows.trials, 1)
    origin = np.zeros(X.shape[1])
    if has_intercept:
        origin[1:] = X[:, 1:].min(axis=0)
    scales = np.maximum(X.max(axis=0) - origin, origin - X.min(axis=0))
    scales = np.where(scales > 0, scales, np.where(origin != 0, np.abs(origin), 1))
    to_standard = np.diag(scales)
    to_standard[0] += origin

    emphasis = np.sqrt(counts) / _remoteness(X)
    standard = (X - origin) / scales * emphasis[:, np.newaxis]
    _, lengths, axes = np.linalg.svd(triangle_of(standard))
    rank = int((lengths > _RANK * lengths[0]).sum())
    whitening = axes[:rank].T / lengths[:rank]
    basis = standard @ whitening
    mean = whitening @ (emphasis @ basis) * level
    standard *= np.sqrt(np.einsum("ij,ij->i", basis, basis) / counts)[:, np.newaxis]
    root = triangle_of(np.vstack([triangle_of(standard), axes[rank:]])) @ to_standard / sd
    return Normal(np.linalg.solve(to_standard, mean), root)


def triangle_of(rows: Array) -> Array:
    """The R of a QR factorisation, with no negative diagonal entry."""
    parts = np.array_split(rows, 1 + len(rows) // 4_000)
    upper = np.linalg.qr(np.vstack([np.linalg.qr(each, mode="r") for each in parts]), mode="r")
    return np.asarray(upper * np.where(np.diag(upper) < 0, -1, 1)[:, np.newaxis])


def _remoteness(X: Array) -> Array:
    """1, or how many times too far out a row lies: an outlier would pin the slopes near zero.

    A zero is never remote, since an interaction is zero outside its category.
    """
    result = np.ones(len(X))
    for column in X.T:
        values = np.unique(column[column != 0])
        if len(values) > 2:
            middle = np.median(values)
            reach = _FAR * np.quantile(np.abs(values - middle), _FAR_QUANTILE, method="lower")
            result = np.maximum(result, np.abs(column - middle) * (column != 0) / reach)
    return result
