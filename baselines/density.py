"""Densities that assume no shape: Gaussian kernels, and the ball that holds k neighbours."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import erfc, gammaln
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from ..core.errors import InputError, require_count, require_positive
from ..core.types import Array, Seed
from .checks import checked, checked_new, require_neighbours
from .neighbours import Neighbours, blocks, scaler_of

_CACHED_CELLS = 100_000
_LEFT_OUT_PAIRS = 25_000_000
_FEWEST_LEFT_OUT = 1_000
_ROUNDING = 64 * np.finfo(float).eps
"""Arithmetic leaves copies this far apart, relatively: 0.1 + 0.2 is not 0.3."""


class _Density(DensityMixin, BaseEstimator):
    standardize: bool

    def score_samples(self, X: Any) -> Array:
        """The log density at each row, in the data's own units."""
        X = checked_new(self, X)
        return np.asarray(self._log_density(self._scaler.transform(X)) - self._log_unit)

    def score(self, X: Any, y: Any = None) -> float:
        """The log likelihood of the rows."""
        return float(self.score_samples(X).sum())

    def _scaled_training_rows(self, X: Any) -> Array:
        X = checked(self, X)
        self._scaler = scaler_of(X, self.standardize)
        self._log_unit = np.log(self._scaler.scale_).sum()
        return np.asarray(self._scaler.transform(X))


class KernelDensity(_Density):
    """The mean of Gaussian kernels, one on each row, with standard deviation `width`.

    Without a `width`, `width_` maximises the leave-one-out likelihood. A row is left out with
    all its copies, since ties would otherwise drive the width to zero, and the score allows for
    the hole that this leaves in rounded data. With `standardize`, the width counts standard
    deviations of each column.
    """

    def __init__(self, width: float | None = None, *, standardize: bool = False) -> None:
        self.width = width
        self.standardize = standardize

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.width is not None:
            require_positive("The kernel's width", self.width)
        rows = self._scaled_training_rows(X)
        self._points, copies = np.unique(rows, axis=0, return_counts=True)
        self._shares = copies / len(rows)
        self._resolution = _resolution(self._points) if copies.max() > 1 else np.zeros(1)
        self._left_out = _rows_to_leave_out(copies)
        self.width_ = self._best_width(len(rows)) if self.width is None else float(self.width)
        return self

    def sample(self, rows: int = 1, random_seed: Seed = None) -> Array:
        """New rows: each a training row plus the kernel's noise."""
        check_is_fitted(self)
        require_count("The number of rows", rows)
        rng = np.random.default_rng(random_seed)
        drawn = rng.normal(rng.choice(self._points, rows, p=self._shares), self.width_)
        return np.asarray(self._scaler.inverse_transform(drawn))

    def loo_score(self, widths: Any) -> Array:
        """The mean leave-one-out log density at each width, which `width_` maximises."""
        check_is_fitted(self)
        widths = np.atleast_1d(widths)
        total = np.zeros(len(widths))
        for weights, squares, others in self._left_out_blocks():
            total += (self._log_kernel_sums(squares, widths) - np.log(others)) @ weights
        # In rounded data, no other row lies in a row's own cell: rescale the kernel to the rest.
        beyond = erfc(self._resolution / (np.sqrt(8) * widths[:, None]))
        outside_cell = np.maximum(1 - np.prod(1 - beyond, axis=1), np.finfo(float).eps)
        return np.asarray(total - np.log(outside_cell) - self._log_unit)

    def _log_density(self, queries: Array) -> Array:
        parts = [
            self._log_kernel_sums(cdist(queries[rows], self._points, "sqeuclidean"), [self.width_])
            for rows in blocks(len(queries), len(self._points), _CACHED_CELLS)
        ]
        return np.hstack(parts).ravel()

    def _log_kernel_sums(self, squares: Array, widths: Any) -> Array:
        """By width and query. Measuring from the nearest point keeps far tails from underflow."""
        nearest = squares.min(axis=1)
        squares -= nearest[:, None]
        kernels, sums = np.empty_like(squares), []
        for width in widths:
            np.multiply(squares, -0.5 / width**2, out=kernels)
            # Kernels this small add nothing, and exp is slow where it underflows.
            np.exp(np.maximum(kernels, -100, out=kernels), out=kernels)
            log_normaliser = self._points.shape[1] * np.log(width * np.sqrt(2 * np.pi))
            sums.append(np.log(kernels @ self._shares) - nearest / (2 * width**2) - log_normaliser)
        return np.array(sums)

    def _left_out_blocks(self) -> Iterator[tuple[Array, Array, Array]]:
        """Weights of left-out points, squared distances to the others, and the others' share."""
        points, weights = self._left_out
        rounding = _ROUNDING * np.linalg.norm(self._points[points], axis=1)
        for rows in blocks(len(points), len(self._points), _CACHED_CELLS):
            squares = cdist(self._points[points[rows]], self._points, "sqeuclidean")
            is_copy = squares <= rounding[rows, None] ** 2
            squares[is_copy] = np.inf
            yield weights[rows], squares, 1 - is_copy @ self._shares

    def _best_width(self, rows: int) -> float:
        # At the likelihood's maximum, width² is a weighted mean of squared distances over the
        # dimension. So it lies between that of the nearest neighbours and that of the farthest.
        nearest = sum(
            weights @ squares.min(axis=1) for weights, squares, _ in self._left_out_blocks()
        )
        if not np.isfinite(nearest):
            raise InputError(
                f"Choosing a width needs two different rows, but all are alike (n_samples={rows}). "
                "Give a width."
            )
        farthest = np.sum(np.ptp(self._points, axis=0) ** 2)
        low, high = np.log(np.array([nearest, farthest]) / self._points.shape[1]) / 2
        # The likelihood may have several peaks, so a grid comes before the fine search.
        grid = np.linspace(low, max(low, high), 3 + int(1.5 * (high - low)))
        best = int(self.loo_score(np.exp(grid)).argmax())
        around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        found = minimize_scalar(
            lambda log_width: -self.loo_score(np.exp(log_width))[0],
            bounds=around,
            options={"xatol": 1e-4},
        )
        return float(np.exp(found.x))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_points")


def _resolution(points: Array) -> Array:
    """The least gap between two different values in each column."""
    ordered = np.sort(points, axis=0)
    gaps = np.diff(ordered, axis=0)
    return np.asarray(gaps.min(axis=0, where=gaps > _ROUNDING * abs(ordered[1:]), initial=np.inf))


def _rows_to_leave_out(copies: Array) -> tuple[Array, Array]:
    """Points and their weights: all of them or, on large data, evenly spaced rows."""
    most = max(_LEFT_OUT_PAIRS // len(copies), _FEWEST_LEFT_OUT)
    if len(copies) <= most:
        return np.arange(len(copies)), copies / copies.sum()
    rows = (np.arange(most) + 0.5) * copies.sum() / most
    return np.searchsorted(copies.cumsum(), rows), np.full(most, 1 / most)


class KNNDensity(_Density):
    """k / (n V), where V is the volume of the ball that reaches the k-th nearest of n rows.

    `k` defaults to √n. Where k rows coincide the ball would vanish, so it reaches at least
    halfway to the next distinct value, and counts all the copies. The tails are too heavy for
    this estimate to integrate to 1.
    """

    def __init__(self, k: int | None = None, *, standardize: bool = False) -> None:
        self.k = k
        self.standardize = standardize

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = self._scaled_training_rows(X)
        k = round(np.sqrt(len(rows))) if self.k is None else self.k
        require_count("k", k)
        require_neighbours(k, len(rows))
        self._neighbours = Neighbours(rows)
        if len(self._neighbours.points) < 2:
            raise InputError(
                f"A density needs two different rows, but all are alike (n_samples={len(rows)})."
            )
        self.k_ = int(k)
        return self

    def _log_density(self, queries: Array) -> Array:
        neighbours = self._neighbours
        count = min(self.k_, len(neighbours.points))
        radius, inside = np.empty((2, len(queries)))
        for rows in blocks(len(queries), count):
            distances, points = neighbours.nearest(queries[rows], count)
            copies = neighbours.copies[points]
            kth = (copies.cumsum(axis=1) >= self.k_).argmax(axis=1)
            reach = distances[np.arange(len(kth)), kth]
            tied = (copies[:, 0] >= max(self.k_, 2)) | (reach == 0)
            if tied.any():
                gaps = neighbours.nearest(neighbours.points[points[tied, 0]], 2)[0][:, 1]
                reach[tied] = np.maximum(reach[tied], gaps / 2)
            radius[rows], inside[rows] = reach, np.maximum(copies[:, 0], self.k_)
        half = queries.shape[1] / 2
        log_volume = half * np.log(np.pi) - gammaln(half + 1) + 2 * half * np.log(radius)
        return np.asarray(np.log(inside / neighbours.copies.sum()) - log_volume)
