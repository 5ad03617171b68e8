"""Neighbour search in blocks, with one rule for ties that ignores the order of the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from ..core.types import Array

BLOCK_CELLS = 1_000_000
TIE = 1e-9
"""Distances this close, relatively, differ by rounding alone: 5.1 - 4.9 is not 4.9 - 4.7."""

_MOST_TREE_COLUMNS = 15
_LARGEST_TREE_POWER = 16


def scaler_of(X: Array, standardize: bool) -> Any:
    """z-normalisation, or none. A constant column has scale 1, and adds nothing between rows."""
    return StandardScaler().set_output(transform="default").fit(X if standardize else 0 * X[:1])


def blocks(rows: int, cells_a_row: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    size = max(1, cells // cells_a_row)
    return (slice(start, start + size) for start in range(0, rows, size))


class Neighbours:
    """The distinct training points, each with its number of copies."""

    def __init__(self, X: Array, p: float = 2) -> None:
        self.p = p
        self.points, self.point_of_row, self.copies = np.unique(
            X, axis=0, return_inverse=True, return_counts=True
        )
        self._tree = self._products = None
        if p == 2 and X.shape[1] > _MOST_TREE_COLUMNS:
            self._centre = np.median(self.points, axis=0)
            self._products = NearestNeighbors(algorithm="brute").fit(self.points - self._centre)
        elif 1 <= p <= _LARGEST_TREE_POWER or p == np.inf:
            self._tree = KDTree(self.points, leafsize=32)

    def totals(self, values: Array | csr_array) -> csr_array:
        """For each point, the sum of `values` over its copies."""
        rows = np.arange(len(self.point_of_row))
        return csr_array((np.ones(len(rows)), (self.point_of_row, rows))) @ csr_array(values)

    def nearest(self, queries: Array, count: int) -> tuple[Array, Array]:
        """The distances to the `count` nearest points, ascending, and which points they are."""
        if self._tree is not None:
            found = self._tree.query(queries, count, p=self.p)
            return found[0].reshape(-1, count), found[1].reshape(-1, count)
        if self._products is not None:
            # Matrix products find the points fast, but lose the digits that ties depend on.
            candidates = self._products.kneighbors(queries - self._centre, count, False)
        else:
            candidates = np.broadcast_to(range(len(self.points)), (len(queries), len(self.points)))
        distances, points = np.empty((len(queries), count)), np.empty((len(queries), count), int)
        for rows in blocks(len(queries), candidates.shape[1] * queries.shape[1]):
            exact = _lengths(self.points[candidates[rows]] - queries[rows, None], self.p)
            order = exact.argsort(axis=1)[:, :count]
            distances[rows] = np.take_along_axis(exact, order, axis=1)
            points[rows] = np.take_along_axis(candidates[rows], order, axis=1)
        return distances, points

    def neighbourhoods(
        self, queries: Array, k: int, cells_a_point: int = 1
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Blocks of query positions, distances and points that hold all ties with the k-th row."""
        pending, count = np.arange(len(queries)), k + 1
        while len(pending):
            count = min(count, len(self.points))
            cut_short = []
            for block in blocks(len(pending), count * cells_a_point):
                rows = pending[block]
                distances, points = self.nearest(queries[rows], count)
                kth = (self.copies[points].cumsum(axis=1) >= k).argmax(axis=1)
                radius = distances[np.arange(len(rows)), kth]
                whole = (distances[:, -1] > radius * (1 + TIE)) | (count == len(self.points))
                cut_short.append(rows[~whole])
                if whole.any():
                    yield rows[whole], distances[whole], points[whole]
            pending, count = np.concatenate(cut_short), 2 * count


def _lengths(differences: Array, p: float) -> Array:
    """Minkowski lengths, scaled so that no power overflows."""
    sizes = np.abs(differences)
    largest = sizes.max(axis=-1, keepdims=True)
    sizes /= np.where(largest > 0, largest, 1)
    return np.asarray(largest[..., 0] * np.linalg.norm(sizes, p, axis=-1))
