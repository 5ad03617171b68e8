"""Log densities of rows under classes that share a covariance: a row a class, a column a row."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.spatial.distance import cdist
from scipy.special import gammaln

from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.posterior.downdating import LEAST_KEPT
from ...core.tables.chunk import Chunk
from ...core.types import Array

_CELLS_IN_CACHE = 32_768


class Distances(NamedTuple):
    """Squared Mahalanobis distances; and by row, half the log determinant and the dimension."""

    squares: Array
    half_log_det: Any
    size: Any


class Rows:
    """Features with a column a row, NaN where missing."""

    def __init__(self, chunk: Chunk, names: Sequence[str]) -> None:
        absent = np.full(len(chunk), np.nan)
        self.columns = np.stack([chunk.numbers(n) if n in chunk else absent for n in names])
        self.present = ~np.isnan(self.columns)
        self.patterns = None if self.present.all() else list(_patterns(self.present))

    def distances(self, origin: Array, offsets: Array, matrix: Array) -> Distances:
        """From each of the means `origin + offsets`, a sum that would lose digits if taken.

        Dropping a feature from the means and the matrix is what integrates it out.
        """
        if self.patterns is None:
            return _distances(self.columns, origin, offsets, matrix)
        rows = self.columns.shape[1]
        squares, half_log_det = np.zeros((len(offsets), rows)), np.zeros(rows)
        for kept, alike in self.patterns:
            squares[:, alike], half_log_det[alike], _ = _distances(
                self.columns[np.ix_(kept, alike)],
                origin[kept],
                offsets[:, kept],
                matrix[np.ix_(kept, kept)],
            )
        return Distances(squares, half_log_det, self.present.sum(axis=0))


def gaussian(rows: Rows, means: Array, Sigma: Array) -> Array:
    """NaN for a class that has no estimate."""
    if np.isnan(Sigma).any():
        return np.full((len(means), rows.columns.shape[1]), np.nan)
    origin = np.fmax.reduce(means)
    squares, half_log_det, size = rows.distances(origin, means - origin, Sigma)
    return np.asarray(-(squares + size * np.log(2 * np.pi)) / 2 - half_log_det)


def student(posterior: NormalInverseWishart, distances: Distances) -> Array:
    """The posterior predictive: df - d + 1 degrees of freedom, whichever features are present."""
    squares, half_log_det, size = distances
    weight = (posterior.kappa / (posterior.kappa + 1))[:, None]
    dof = posterior.df - posterior.dimension + 1
    ratio = gammaln((dof + np.arange(posterior.dimension + 1)) / 2) - gammaln(dof / 2)
    constant = ratio[size] - half_log_det + size * (np.log(weight / np.pi) / 2)
    return np.asarray(constant - (dof + size) / 2 * np.log1p(weight * squares))


def student_left_out(
    posterior: NormalInverseWishart, offsets: Array, others: Array, squares: Array, own: Array
) -> tuple[Array, Array]:
    """`student` with each row left out; and the share of the scale's determinant that stays.

    `others` is each class's kappa without one row, and `own` is each row's class. Taking a row out
    lowers the scale by rank one, so Sherman and Morrison's formula corrects the `squares`.
    """
    size, df, kappa, root = posterior.dimension, posterior.df, posterior.kappa, posterior.scale_root
    own_cells = own, np.arange(len(own))
    own_squares, gain = squares[own_cells], (kappa / others)[own]
    lost = np.minimum(gain * own_squares, 1 - LEAST_KEPT)
    log_kept, amplified = np.log1p(-lost), gain / (1 - lost)

    densities = np.empty_like(squares)
    if len(kappa) > 1:
        centres = offsets @ dtrtri(root, lower=True)[0].T
        between = cdist(centres, centres, "sqeuclidean")
        for k, weight in enumerate(kappa / (kappa + 1)):
            # The law of cosines: the inner product of a row's offsets from two means.
            product = (own_squares + squares[k] - between[k].take(own)) / 2
            growth = np.log1p((product**2 * amplified + squares[k]) * weight)
            densities[k] = growth * (-df / 2) + size / 2 * np.log(weight)
    densities[own_cells] = df / 2 * log_kept - size / 2 * np.log(gain)
    constant = gammaln(df / 2) - gammaln((df - size) / 2) - size / 2 * np.log(np.pi)
    densities += constant - np.log(root.diagonal()).sum() - log_kept / 2
    return densities, 1 - lost


def _patterns(present: Array) -> Iterator[tuple[Array, Array]]:
    """Each set of features that is present together, and the rows that have just those."""
    keys = np.packbits(present, axis=0)
    order = np.lexsort(keys)
    for rows in np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1):
        if present[:, rows[0]].any():
            yield np.flatnonzero(present[:, rows[0]]), rows


def _distances(columns: Array, origin: Array, offsets: Array, matrix: Array) -> Distances:
    root = np.linalg.cholesky(matrix)
    whiten = dtrtri(root, lower=True)[0]
    centres = (offsets @ whiten.T)[:, :, None]
    squares = np.empty((len(offsets), columns.shape[1]))
    step = max(_CELLS_IN_CACHE // len(root), 256)
    for start in range(0, columns.shape[1], step):
        white = whiten @ (columns[:, start : start + step] - origin[:, None])
        apart = white if len(centres) == 1 else np.empty_like(white)
        for of_class, centre in zip(squares[:, start : start + step], centres, strict=True):
            np.subtract(white, centre, out=apart)
            np.einsum("ij,ij->j", apart, apart, out=of_class)
    return Distances(squares, np.log(root.diagonal()).sum(), len(root))
