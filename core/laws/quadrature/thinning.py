"""A few of a rule's nodes, with new weights that give nearly the same integrals."""

import numpy as np
from scipy.optimize import nnls

from ...types import Array

_FEWEST = 3


class Thinning:
    """`functions` are like those to be integrated: a row each, a column a node, in one unit.

    Positive weights on r + 1 nodes can integrate any r functions exactly (Carathéodory). Those
    chosen are the leading principal components of half the rows. All rows measure the error.
    """

    def __init__(self, weights: Array, functions: Array) -> None:
        self._root = np.sqrt(weights)
        self._centred = functions - (functions @ weights)[:, np.newaxis]
        self._components = np.linalg.svd(self._centred[::2] * self._root, full_matrices=False)[2]

    def rule(self, most: int, tolerance: float) -> tuple[Array, Array]:
        """Positions and weights: the fewest within the tolerance, or the best of at most `most`."""
        tried = []
        for count in np.unique(np.geomspace(_FEWEST, most, 7).round().astype(int)):
            exact = np.vstack([self._root, self._components[: count - 1]])
            weights = self._root * nnls(exact, exact @ self._root)[0]
            kept = np.flatnonzero(weights)
            weights = weights[kept] / weights.sum()
            tried.append((np.abs(self._centred[:, kept] @ weights).max(), kept, weights))
            if tried[-1][0] < tolerance:
                break
        return min(tried, key=lambda each: each[0])[1:]
