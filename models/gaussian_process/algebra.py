"""Two factorisations of the data's covariance, signal · correlation + noise · I.

`signal` and `noise` are variances, with an entry a node. Results have a column a node.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack

from ...core.errors import InputError
from ...core.types import Array

_LOG_TWO_PI, _EPSILON = float(np.log(2 * np.pi)), float(np.finfo(float).eps)


class Cholesky:
    """For one node. It overwrites the correlation."""

    def __init__(self, correlation: Array, y: Array, signal: float, noise: float) -> None:
        correlation *= signal
        correlation.flat[:: len(y) + 1] += noise
        self.lower, failed = lapack.dpotrf(correlation.T, lower=True, overwrite_a=True)
        if failed:
            raise InputError(
                "noise_sd is so small beside signal_sd that the covariance is singular to "
                "rounding. Give a noise_sd of at least a millionth of signal_sd."
            )
        self.whitened: Array = self._solve(y)
        """Each row's error of prediction from the rows before it, over its sd."""

    def log_likelihood(self) -> float:
        squares = self.whitened @ self.whitened + len(self.lower) * _LOG_TWO_PI
        return float(-squares / 2 - np.log(self.lower.diagonal()).sum())

    def curve(self, cross: Array, signal: Array, noise: Array) -> tuple[Array, Array]:
        solved = self._solve(cross.T)
        explained = np.einsum("ij,ij->j", solved, solved)
        return np.outer(self.whitened @ solved, signal), signal - np.outer(explained, signal**2)

    def left_out(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        inverse = lapack.dtrtri(self.lower, lower=True)[0]
        return (self.whitened @ inverse)[:, None], np.einsum("ij,ij->j", inverse, inverse)[:, None]

    def _solve(self, right: Array) -> Array:
        return np.asarray(lapack.dtrtrs(self.lower, right, lower=True)[0])


class Spectrum(NamedTuple):
    """The correlation's eigenvalues, and the data along its eigenvectors. It serves every node."""

    values: Array
    data: Array
    vectors: Array

    @classmethod
    def of(cls, correlation: Array, y: Array) -> "Spectrum":
        values, vectors = eigh(correlation.T, driver="evd", overwrite_a=True, check_finite=False)
        return cls(np.maximum(values, 0), y @ vectors, vectors)

    def log_likelihood(self, signal: Array, noise: Array) -> Array:
        totals = self._totals(signal, noise)
        sums = self.data**2 @ (1 / totals) + np.log(totals).sum(axis=0)
        is_resolved = _is_resolved(len(totals), signal, noise)
        return np.where(is_resolved, -(sums + len(totals) * _LOG_TWO_PI) / 2, -np.inf)

    def curve(self, cross: Array, signal: Array, noise: Array) -> tuple[Array, Array]:
        along, gains = cross @ self.vectors, signal / self._totals(signal, noise)
        return (along * self.data) @ gains, signal * (1 - along**2 @ gains)

    def left_out(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        precisions = 1 / self._totals(signal, noise)
        return (self.vectors * self.data) @ precisions, self.vectors**2 @ precisions

    def independent(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        """The means and sds of f along the eigenvectors, the nugget included."""
        moved, totals = nugget(signal, noise), self._totals(signal, noise)
        shares = (np.outer(self.values, signal) + moved) / totals
        return shares * self.data[:, None], np.sqrt(shares * (noise - moved))

    def _totals(self, signal: Array, noise: Array) -> Array:
        return np.asarray(np.outer(self.values, signal) + noise)


def log_likelihoods(pairs: Array, y: Array, signal: Array, noise: Array) -> Array:
    """For nodes that share nothing: `pairs` has a row of correlations a node, in pdist's order."""
    size, usable = len(y), _is_resolved(len(y), signal, noise)
    # With y as a last row, the factor's last row is y whitened.
    bordered = np.zeros((len(signal), size + 1, size + 1))
    bordered.mT[:, :size, :size][:, ~np.tri(size, dtype=bool)] = pairs * usable[:, None]
    ratios = np.where(usable, noise / signal, 1)
    bordered[:, np.arange(size), np.arange(size)] = 1 + ratios[:, None]
    bordered[:, -1, :-1], bordered[:, -1, -1] = y, 1e300
    lower = np.linalg.cholesky(bordered)
    squares = np.square(lower[:, -1, :-1]).sum(axis=1) / signal + size * np.log(2 * np.pi * signal)
    logs = -squares / 2 - np.log(lower.diagonal(axis1=1, axis2=2)[:, :-1]).sum(axis=1)
    return np.where(usable, logs, -np.inf)


def _is_resolved(size: int, signal: Array, noise: Array) -> Array:
    return np.asarray(noise > 10 * size * _EPSILON * signal)


def nugget(signal: Array, noise: Array) -> Array:
    """The part of the noise variance that the joint density counts as part of f."""
    return np.asarray(1 / (1e7 / signal + 1e3 / noise))
