"""The rows reduced to what the marginal likelihood needs. derivation.md has the algebra."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...core.errors import InputError
from ...core.types import Array
from ..linear_regression.statistics import triangle_of

MOST_DENSE = 500
_MOST_NUMBERS = 30_000_000


class Cases(NamedTuple):
    """Rows as arrays. `Z` and `groups` have a column an effect; a new group is -1."""

    X: Array
    Z: Array
    groups: Array
    response: Array

    def take(self, rows: slice | Array) -> "Cases":
        return Cases(*(each[rows] for each in self))


class System:
    """The grouping with the most values is eliminated, group by group. All else is dense.

    The dense columns are the other groupings' values, X in an orthonormal basis, and what least
    squares leaves of y. `between[g]` holds their projections on group g's own columns, whose
    triangular factor is `triangles[pattern[g]]`; `within` is the Gram matrix of what remains.
    """

    def __init__(self, cases: Cases, dims: list[str]) -> None:
        self.rows, self.weights = cases.X.shape
        self.sizes = cases.groups.max(axis=0) + 1
        same = np.equal.outer(np.array(dims), np.array(dims))
        is_own = same[(same @ self.sizes).argmax()]
        self.own, self.others = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        ends = np.cumsum(np.where(is_own, 0, self.sizes))
        self.places = {
            int(at): np.arange(ends[at] - self.sizes[at], ends[at]) for at in self.others
        }
        self.pairs = [(a, b) for a in self.places for b in self.places if same[a, b]]
        self.width = int(ends[-1]) + self.weights + 1
        self.of_weights = slice(int(ends[-1]), self.width - 1)
        count, own = int(self.sizes[self.own[0]]), len(self.own)
        self._require(self.width - 1 <= MOST_DENSE and count * own * self.width <= _MOST_NUMBERS)

        self.basis = _basis(cases.X)
        X = cases.X @ self.basis
        start = X.T @ cases.response
        self.origin = self.basis @ start
        plain = np.column_stack([X, cases.response - X @ start])
        codes = cases.groups[:, self.own[0]]
        directions, triangles = _orthonormal(cases.Z[:, self.own], codes, count)
        Q = _sparse(directions, codes[:, None] * own + np.arange(own), count * own)
        first = (ends - self.sizes)[self.others]
        R = _sparse(cases.Z[:, self.others], cases.groups[:, self.others] + first, ends[-1])
        of_plain, of_others = Q.T @ plain, (Q.T @ R).toarray()
        plain -= Q @ of_plain
        crossed = R.T @ plain
        corner = (R.T @ R).toarray() - of_others.T @ of_others
        self.within = np.block([[corner, crossed], [crossed.T, plain.T @ plain]])
        self.between = np.hstack([of_others, of_plain]).reshape(count, own, self.width)

        # Groups with one design differ only in `between`, whose products can then be added up.
        keys = np.round(triangles / (np.abs(triangles).max(axis=(0, 1)) + 1e-300), 13) + 0.0
        _, firsts, self.pattern, self.counts = np.unique(
            keys.reshape(count, -1), True, True, True, axis=0
        )
        self.triangles = triangles[firsts]
        self.numbers = len(firsts) * (own * self.width) ** 2
        self._require(self.numbers <= _MOST_NUMBERS)
        ordered = self.between[np.argsort(self.pattern)].reshape(count, -1)
        products = np.array([x.T @ x for x in np.split(ordered, np.cumsum(self.counts)[:-1])])
        products = products.reshape(-1, own, self.width, own, self.width)
        self.products = products.transpose(1, 3, 0, 2, 4).reshape(-1, self.width**2)

    def dense(self, cases: Cases) -> Array:
        """The dense columns of other rows, with 0 in place of y."""
        rows = np.zeros((len(cases.X), self.width))
        rows[:, self.of_weights] = cases.X @ self.basis
        for effect, places in self.places.items():
            seen = np.flatnonzero(cases.groups[:, effect] >= 0)
            rows[seen, places[cases.groups[seen, effect]]] = cases.Z[seen, effect]
        return rows

    def _require(self, is_within_limits: bool) -> None:
        if not is_within_limits:
            raise InputError(
                f"This design is too large: beside the {self.sizes[self.own[0]]:,} groups of its "
                f"largest grouping it has {self.width - 1:,} weights and values of other groups. "
                f"The limit is {MOST_DENSE}, and lower where very many groups each have a design "
                "of their own. Drop a term or a grouping, or state prior= and sd_scale= and "
                "sample the model's to_pymc()."
            )


def _basis(X: Array) -> Array:
    """X times this is orthonormal, but for directions in which X has next to nothing."""
    triangle = triangle_of(X)
    lengths = np.hypot.reduce(np.abs(triangle))
    ridge = np.diag(np.where(lengths > 0, 1e-7 * lengths, 1))
    return np.linalg.inv(triangle_of(np.vstack([triangle, ridge])))


def _orthonormal(Z: Array, codes: Array, count: int) -> tuple[Array, Array]:
    """Z = QT within every group at once, by Gram and Schmidt. A second sweep mends rounding."""
    Q, T = np.array(Z, order="F"), np.zeros((count, Z.shape[1], Z.shape[1]))
    for at, column in enumerate(Q.T):
        length = np.sqrt(np.bincount(codes, column**2))
        for earlier in [*range(at)] * 2:
            overlap = np.bincount(codes, Q[:, earlier] * column)
            column -= Q[:, earlier] * overlap[codes]
            T[:, earlier, at] += overlap
        left = np.sqrt(np.bincount(codes, column**2))
        T[:, at, at] = np.where(left > 1e-13 * length, left, 0)
        column /= np.where(T[:, at, at] > 0, left, np.inf)[codes]
    return Q, T


def _sparse(values: Array, columns: Array, width: int) -> sparse.csr_array:
    starts = values.shape[1] * np.arange(len(values) + 1)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(values), width))
