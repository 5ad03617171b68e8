"""Factorisations of the data's covariance, signal · correlation + noise · I.

`signal` and `noise` are variances, with an entry a node. Results have a column a node.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack, qr, solve_triangular

from ...core.errors import InputError
from ...core.types import Array

_LOG_TWO_PI, _EPSILON = float(np.log(2 * np.pi)), float(np.finfo(float).eps)
_FEWEST_PIVOTS, _BLOCK, _NO_ACCOUNT = 50, 150, 1e-14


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
    """The correlation's eigenvalues, and the data along its eigenvectors. It serves every node.

    A thin one leaves `rest` directions out, in which both the correlation and the data are 0.
    """

    values: Array
    data: Array
    vectors: Array
    rest: int = 0
    lost: float = 0.0
    """The trace of what a thin one lacks of the correlation."""

    @classmethod
    def of(cls, correlation: Array, y: Array) -> "Spectrum":
        values, vectors = eigh(correlation.T, driver="evd", overwrite_a=True, check_finite=False)
        return cls(np.maximum(values, 0), y @ vectors, vectors)

    @classmethod
    def thin(cls, rows_at: Callable[[Array], Array], pivots: Array, y: Array) -> "Spectrum":
        """Nyström's, from the correlation's rows at as few of the first pivots as will do."""
        count = _FEWEST_PIVOTS
        while True:
            rows = rows_at(pivots[:count])
            upper, order, rank, _ = lapack.dpstrf(rows[:, pivots[:count]], tol=_NO_ACCOUNT)
            root = solve_triangular(upper[:rank, :rank], rows[order[:rank] - 1], "T")
            lost = float(np.abs(1 - np.einsum("ij,ij->j", root, root)).sum())
            if lost < 10 * _NO_ACCOUNT * len(y) or count >= len(pivots):
                break
            count *= 2 if 2 * rank < count else 4
        basis, upper = qr(np.vstack([root, y]).T, mode="economic", check_finite=False)
        inner = cls.of(upper[:, :-1] @ upper[:, :-1].T, upper[:, -1])
        return cls(inner.values, inner.data, basis @ inner.vectors, len(y) - rank - 1, lost)

    def error(self, signal: Array, noise: Array) -> Array:
        """An estimate for the log likelihood: what is lost spreads over as many directions."""
        return np.asarray(self.lost / len(self.values) ** 0.5 * signal / noise)

    def log_likelihood(self, signal: Array, noise: Array) -> Array:
        totals, size = self._totals(signal, noise), len(self.values) + self.rest
        sums = self.data**2 @ (1 / totals) + np.log(totals).sum(axis=0) + self.rest * np.log(noise)
        return np.where(
            _is_resolved(size, signal, noise), -(sums + size * _LOG_TWO_PI) / 2, -np.inf
        )

    def curve(self, cross: Array, signal: Array, noise: Array) -> tuple[Array, Array]:
        along, gains = cross @ self.vectors, signal / self._totals(signal, noise)
        explained = along**2 @ gains
        if self.rest:
            beside = np.square(cross - along @ self.vectors.T).sum(axis=1)
            explained += np.outer(beside, signal / noise)
        return (along * self.data) @ gains, signal * (1 - explained)

    def fitted(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        """The curve at the fitted rows."""
        shares = np.outer(self.values, signal) / self._totals(signal, noise)
        return (self.vectors * self.data) @ shares, self.vectors**2 @ shares * noise

    def left_out(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        precisions, squares = 1 / self._totals(signal, noise), self.vectors**2
        beside = np.outer(1 - squares.sum(axis=1), 1 / noise) if self.rest else 0
        return (self.vectors * self.data) @ precisions, squares @ precisions + beside

    def independent(self, signal: Array, noise: Array) -> tuple[Array, Array]:
        """The means and sds of f along the eigenvectors, the nugget included."""
        moved, totals = nugget(signal, noise), self._totals(signal, noise)
        shares = (np.outer(self.values, signal) + moved) / totals
        return shares * self.data[:, None], np.sqrt(shares * (noise - moved))

    def draw(self, scores: Array, signal: Array, noise: Array) -> Array:
        """Of f, from a row of standard normals a node."""
        (means, sds), along = self.independent(signal, noise), scores @ self.vectors
        least = np.sqrt(nugget(signal, noise) * (1 - nugget(signal, noise) / noise))[:, None]
        return np.asarray((means.T + (sds.T - least) * along) @ self.vectors.T + least * scores)

    def _totals(self, signal: Array, noise: Array) -> Array:
        return np.asarray(np.outer(self.values, signal) + noise)


def spread_out(distances: Callable[[Array], Array], count: int) -> Array:
    """Rows of which each lies farthest from those before it."""
    chosen, nearest = [0], np.array(np.inf)
    while len(chosen) < count:
        nearest = np.minimum(nearest, np.abs(distances(np.array(chosen[-1:]))[0]))
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)


def neighbourhoods(distances: Callable[[Array], Array], rows: Array) -> list[Array]:
    """Small blocks of near rows, by halving at the median distance from an outlying one."""
    if len(rows) <= _BLOCK:
        return [rows]
    far = np.abs(distances(rows[:1])[0, rows]).argmax()
    halves = np.array_split(rows[np.abs(distances(rows[[far]])[0, rows]).argsort()], 2)
    return [block for half in halves for block in neighbourhoods(distances, half)]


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
