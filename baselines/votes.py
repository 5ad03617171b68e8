"""Averages over the k nearest rows, for every k at once."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from ..core.types import Array
from .neighbours import TIE, Neighbours, scaler_of


class Voters:
    """Training rows and what each votes for: its response, or a 1 under its class."""

    def __init__(
        self, X: Array, ballots: csr_array, p: float, by_distance: bool, standardize: bool
    ) -> None:
        self._scaler = scaler_of(X, standardize)
        # A column that never varied has no scale to measure a new value by, and gets no say.
        self._scaler.scale_[(np.ptp(X, axis=0) == 0) & standardize] = np.inf
        self._neighbours = Neighbours(self._scaler.transform(X), p)
        self._totals = self._neighbours.totals(ballots)
        self._by_distance = by_distance

    def averages(self, X: Array, ks: Array) -> Iterator[tuple[Array, Array]]:
        """Blocks of row positions, and their mean ballots by row, k and ballot column."""
        width = self._totals.shape[1]
        found = self._neighbours.neighbourhoods(self._scaler.transform(X), int(ks.max()), width + 1)
        for rows, distances, points in found:
            copies = self._neighbours.copies[points]
            totals = self._totals[points.ravel()].toarray().reshape(*points.shape, width)
            votes = np.dstack([totals, copies])
            if self._by_distance:
                votes *= _inverse_distances(distances)[..., None]
            sums = _sums_of_nearest(votes, distances, copies, ks)
            yield rows, sums[..., :-1] / sums[..., -1:]


def _inverse_distances(distances: Array) -> Array:
    """Weights relative to the nearest point's. At distance zero, that point alone has weight."""
    nearest = distances[:, :1]
    return np.asarray(
        np.divide(nearest, distances, out=np.ones_like(distances), where=distances > 0)
    )


def _sums_of_nearest(votes: Array, distances: Array, copies: Array, ks: Array) -> Array:
    """The votes of the k nearest rows. Rows as far as the k-th share the places that are left."""
    queries, points = distances.shape
    query = np.arange(queries)[:, None]
    rows_before = np.pad(copies.cumsum(axis=1), [(0, 0), (1, 0)])
    votes_before = np.pad(votes.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])

    # A shell is a run of points at one distance. Find each point's, then the k-th row's.
    opens = np.ones((queries, points + 1), dtype=bool)
    opens[:, 1:-1] = distances[:, 1:] > distances[:, :-1] * (1 + TIE)
    position = np.arange(points + 1)
    starts = np.maximum.accumulate(np.where(opens, position, 0), axis=1)
    ends = np.minimum.accumulate(np.where(opens, position, points)[:, ::-1], axis=1)[:, ::-1]
    offset = query * (rows_before.max() + 1)  # One sorted array then holds every query's counts.
    past_kth = np.searchsorted((rows_before + offset).ravel(), ks + offset) - query * (points + 1)
    start, end = starts[query, past_kth - 1], ends[query, past_kth]

    inside, shell = rows_before[query, start], rows_before[query, end] - rows_before[query, start]
    share = ((ks - inside) / shell)[..., None]
    return np.asarray((1 - share) * votes_before[query, start] + share * votes_before[query, end])
