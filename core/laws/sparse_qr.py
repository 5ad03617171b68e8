"""The QR factorisation of many sparse matrices that share one pattern.

Columns are eliminated in rounds. Each round takes columns that share no row, such as the effects
of all groups or every third step of a random walk, and factors their small dense fronts all at
once. So the cost is linear in the groups, and Python runs a few lines a round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..types import Array

_EPSILON, _TINY = float(np.finfo(float).eps), 1e-140
_ROTATED = 120
"""Fronts of up to this many entries use Givens rotations, which unequal rows cannot upset."""


class Fronts(NamedTuple):
    """Dense problems of one shape, along the last axis."""

    entries: Array
    """Where each entry of each front is in the store, whose place 0 holds zero."""
    columns: Array
    pivots: int
    """How many of the columns, the first ones, are eliminated."""
    left: Array
    """A mask of the entries of the triangle that later rounds take up."""
    start: int
    depth: int
    """How many pivots come earlier on the longest path to here."""


class SparseQR:
    """A plan for the pattern of `matrix`. A column that is in every row is eliminated last."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.width, self.fronts = matrix.shape[1], list[Fronts]()
        self.stored, self.depth = matrix.nnz + 1, 0
        rows = sparse.csr_array(
            (np.arange(1, self.stored), matrix.indices, matrix.indptr), matrix.shape
        )
        while rows.nnz:
            rows = self._plan_round(rows)
        self.size = sum(each.entries.size for each in self.fronts)
        self.work = sum(
            each.entries.size * (2 + len(each.columns) * (1 if _is_small(each.entries) else 0.03))
            for each in self.fronts
        )

    def factor(self, values: Array) -> tuple[list[Array], Array]:
        """The rows of R for each of `fronts`, and the rounding error of log det R.

        `values` has a row for each stored entry of the pattern, and a column for each matrix.
        """
        count = values.shape[1]
        store, triangles, noise = np.empty((self.stored, count)), [], np.zeros(count)
        store[0], store[1 : 1 + len(values)] = 0, values
        for each in self.fronts:
            if _is_small(each.entries):
                upper = _rotate(store.take(each.entries, axis=0))
            else:
                fronts = store.take(each.entries.T, axis=0).transpose(3, 0, 2, 1)
                upper = np.linalg.qr(fronts, mode="r").transpose(2, 3, 1, 0)
                for j in np.flatnonzero(each.columns[: each.pivots, 0] < self.width - 1):
                    noise += _EPSILON * (np.abs(upper[:, j]).max(axis=0) / np.abs(upper[j, j])).sum(
                        axis=0
                    )
            left = upper[: len(each.left)][each.left].reshape(-1, count)
            store[each.start : each.start + len(left)] = left
            triangles.append(upper[: each.pivots])
        return triangles, noise

    def diagonal(self, triangles: list[Array]) -> Array:
        result = np.zeros((self.width, triangles[0].shape[-1]))
        for each, upper in zip(self.fronts, triangles, strict=True):
            at = np.arange(each.pivots)
            result[each.columns[at]] = np.abs(upper[at, at])
        return result

    def solve(self, triangles: list[Array], right: Array, last: Array) -> Array:
        """x[column, case, matrix] with R x = right, but for the last column, whose x is given."""
        x = np.empty((len(last), self.width, triangles[0].shape[-1]))
        x[:, -1], right = last[:, None], np.ascontiguousarray(right.swapaxes(0, 1))
        for each, upper in zip(self.fronts[::-1], triangles[::-1], strict=True):
            local = x.take(each.columns, axis=1)
            for j in np.flatnonzero(each.columns[: each.pivots, 0] < self.width - 1)[::-1]:
                known = np.einsum("kfb,ckfb->cfb", upper[j, j + 1 :], local[:, j + 1 :])
                # A pivot's sign is arbitrary, and must not show.
                signed = right.take(each.columns[j], axis=1) * np.sign(upper[j, j])
                local[:, j] = (signed - known) / upper[j, j]
            pivots = each.columns[: each.pivots].ravel()
            x[:, pivots] = local[:, : each.pivots].reshape(len(x), len(pivots), -1)
        return x.swapaxes(0, 1)

    def colours(self) -> Array:
        """A number below `depth` for each column, shared with none that it depends on."""
        result = np.zeros(self.width, dtype=np.intp)
        for each in self.fronts:
            result[each.columns[: each.pivots]] = each.depth + np.arange(each.pivots)[:, None]
        return result

    def _plan_round(self, rows: sparse.csr_array) -> sparse.csr_array:
        front_of = _choose_pivots(rows)
        entries = rows.tocoo()
        owner = np.full(rows.shape[0], -1)
        np.maximum.at(owner, entries.row, front_of[entries.col])
        taken = owner[entries.row] >= 0
        row, column, place = entries.row[taken], entries.col[taken], entries.data[taken]
        front = owner[row]
        # Within a front the pivots come first.
        keys = (2 * front + (front_of[column] < 0)) * self.width + column
        keys, across = np.unique(keys, return_inverse=True)
        widths, pivots = np.bincount(keys // self.width // 2), np.bincount(front_of[front_of >= 0])
        firsts = np.cumsum(widths) - widths
        across, down = across - firsts[front], _rank_within(owner + 1)[row]
        # Few shapes mean few passes. A spare row ties together the columns that a front leaves.
        heights = np.maximum(np.bincount(owner[owner >= 0]), np.minimum(pivots + 1, widths))
        classes = (np.log(np.maximum(heights, 12)) * 3).astype(np.intp)
        shapes = np.unique(
            (classes * self.width + widths) * self.width + pivots, return_inverse=True
        )[1]
        remaining, number = [rows[owner < 0]], _rank_within(shapes)
        for shape in np.unique(shapes):
            members, mine = np.flatnonzero(shapes == shape), shapes[front] == shape
            height, width, count = heights[members].max(), widths[members[0]], pivots[members[0]]
            places = np.zeros((height, width, len(members)), dtype=np.intp)
            places[down[mine], across[mine], number[front[mine]]] = place[mine]
            columns = keys[firsts[members] + np.arange(width)[:, None]] % self.width
            left = np.triu(np.ones((min(height, width), width), dtype=bool))
            left[:count] = False
            if not _is_small(places):
                places = np.asfortranarray(places)
            self.fronts.append(Fronts(places, columns, count, left, self.stored, self.depth))
            remaining.append(self._rows_left(left, columns))
        self.depth += int(pivots.max())
        return sparse.vstack(remaining, format="csr")

    def _rows_left(self, left: Array, columns: Array) -> sparse.csr_array:
        (down, across), count = np.nonzero(left[left.any(axis=1)]), columns.shape[1]
        rows = (down[:, None] * count + np.arange(count)).ravel()
        places = self.stored + np.arange(len(rows))
        self.stored += len(rows)
        shape = left.any(axis=1).sum() * count, self.width
        return sparse.csr_array((places, (rows, columns[across].ravel())), shape)


def compressed(matrix: sparse.csr_array) -> sparse.csr_array:
    """A matrix with no more rows than columns, and the same norm of its product with any vector."""
    plan = SparseQR(matrix)
    triangles = plan.factor(matrix.data[:, None])[0]
    values, rows, columns = map(np.concatenate, zip(*_entries(plan, triangles), strict=True))
    # What rounding left of a column that others explain would pass for information about it.
    norms = np.sqrt(np.bincount(columns, values**2))
    real = np.abs(values) > 16 * _EPSILON * norms[columns]
    return sparse.csr_array((values[real], (rows[real], columns[real])), (plan.width,) * 2)


def _entries(plan: SparseQR, triangles: list[Array]) -> Iterator[tuple[Array, Array, Array]]:
    for each, upper in zip(plan.fronts, triangles, strict=True):
        i, j = np.triu_indices(each.pivots, m=len(each.columns))
        yield upper[i, j].ravel(), each.columns[i].ravel(), each.columns[j].ravel()


def _choose_pivots(rows: sparse.csr_array) -> Array:
    """The front of each column that has fewer neighbours than its neighbours do, or else -1.

    Columns with the same neighbours share a front, and so does all that is left if it is dense.
    """
    pattern = rows.astype(bool)
    present = np.bincount(pattern.indices, minlength=rows.shape[1]) > 0
    if np.diff(pattern.indptr).max() ** 2 * 5 < present.sum() ** 2 or rows.nnz < 0.2 * np.prod(
        rows.shape
    ):
        graph = (pattern.T @ pattern).tocsr()
        degrees = np.diff(graph.indptr).astype(np.int64)
        if degrees[present].min() < 0.5 * present.sum():
            tags = graph @ np.random.default_rng(0).integers(2**40, size=len(present)) % 2**40
            rank = (degrees << 40) + tags
            chosen, is_open = (
                np.zeros(len(present), dtype=bool),
                present & (degrees <= 2 * np.median(degrees[present])),
            )
            while is_open.any():
                bids = np.where(is_open, rank, np.iinfo(np.int64).max)
                lowest = np.minimum.reduceat(bids[graph.indices], graph.indptr[:-1][present])
                chosen[present] |= is_open[present] & (rank[present] == lowest)
                is_open &= ~(graph @ chosen)
            fronts = np.full(len(present), -1)
            fronts[chosen] = np.unique(rank[chosen], return_inverse=True)[1]
            return fronts
    return np.where(present, 0, -1)


def _rank_within(groups: Array) -> Array:
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    ranks = np.empty(len(groups), dtype=np.intp)
    ranks[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def _is_small(entries: Array) -> bool:
    return bool(entries.shape[0] * entries.shape[1] <= _ROTATED)


def _rotate(front: Array) -> Array:
    """Make the front upper triangular, in place. Entries below the diagonal are left stale.

    A column's rotations, of its top row with each row in turn, are written as running sums.
    """
    for j in range(min(front.shape[0] - 1, front.shape[1])):
        column, rest = front[j:, j], front[j:, j + 1 :]
        column[0] += _TINY * (np.abs(column[0]) < _TINY)
        norms, sums = np.square(column), rest * column[:, None]
        for i in range(1, len(column)):
            norms[i] += norms[i - 1]
            sums[i] += sums[i - 1]
        np.sqrt(norms, out=norms)
        rest[1:] *= (norms[:-1] / norms[1:])[:, None]
        sums[:-1] *= (column[1:] / norms[1:] / norms[:-1])[:, None]
        rest[1:] -= sums[:-1]
        column[0], rest[0] = norms[-1], sums[-1] / norms[-1]
    return front
