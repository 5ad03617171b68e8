"""Log densities of rows under classes that share a covariance: a row a class, a column a row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import gammaln

from ...core.distributions.normal_inverse_wishart import NormalInverseWishart
from ...core.downdating import LEAST_KEPT
from ...core.tables.chunk import Chunk
from ...core.types import Array


class Rows:
    """Features with a column a row, NaN where missing."""

    def __init__(self, chunk: Chunk, names: Sequence[str]) -> None:
        absent = np.full(len(chunk), np.nan)
        self.columns = np.stack([chunk.numbers(n) if n in chunk else absent for n in names])

    @cached_property
    def patterns(self) -> list[tuple[Any, Any]]:
        """Each set of features that is present together, and the rows that have just those."""
        present = ~np.isnan(self.columns)
        if present.all():
            return [(slice(None), slice(None))]
        keys = np.packbits(present, axis=0)
        order = np.lexsort(keys)
        starts = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
        return [(np.flatnonzero(present[:, rows[0]]), rows) for rows in np.split(order, starts)]

    def distances(self, means: Array, matrix: Array) -> tuple[Array, Array, Array]:
        """Squared Mahalanobis distances, half the log determinant and the dimension, by row.

        Dropping a feature from the means and the matrix is what integrates it out.
        """
        squares = np.zeros((len(means), self.columns.shape[1]))
        half_log_det, size = np.zeros(self.columns.shape[1]), np.zeros(self.columns.shape[1], int)
        origin = np.nan_to_num(np.fmax.reduce(means))
        for features, rows in self.patterns:
            root = np.linalg.cholesky(matrix[features][:, features])
            if len(root):
                whiten = dtrtri(root, lower=True)[0]
                white = whiten @ (self.columns[:, rows][features] - origin[features, None])
                for k, centre in enumerate((means - origin)[:, features] @ whiten.T):
                    squares[k, rows] = _squared_lengths(white - centre[:, None])
                half_log_det[rows], size[rows] = np.log(root.diagonal()).sum(), len(root)
        return squares, half_log_det, size


def gaussian(rows: Rows, means: Array, Sigma: Array) -> Array:
    if np.isnan(Sigma).any():
        return np.full((len(means), rows.columns.shape[1]), np.nan)
    squares, half_log_det, size = rows.distances(means, Sigma)
    return np.asarray(-(squares + size * np.log(2 * np.pi)) / 2 - half_log_det)


def student(rows: Rows, posterior: NormalInverseWishart) -> Array:
    """The posterior predictive: df - d + 1 degrees of freedom, whichever features are present."""
    squares, half_log_det, size = rows.distances(posterior.mean, posterior.scale)
    weight = (posterior.kappa / (posterior.kappa + 1))[:, None]
    dof = posterior.df - posterior.dimension + 1
    ratio = gammaln((dof + np.arange(posterior.dimension + 1)) / 2) - gammaln(dof / 2)
    constant = ratio[size] - half_log_det + size * (np.log(weight / np.pi) / 2)
    return np.asarray(constant - (dof + size) / 2 * np.log1p(weight * squares))


def student_left_out(
    posterior: NormalInverseWishart, others: Array, offsets: Array, own: Array
) -> tuple[Array, Array]:
    """`student` without each row, and the share of the scale's determinant that stays.

    `others` is each class's kappa without one row, and `offsets` is each row less the mean that
    its class, `own`, would have without it. Taking the row out lowers the scale by rank one, so
    Sherman and Morrison's formula gives every distance.
    """
    size, df, kappa = posterior.dimension, posterior.df - 1, posterior.kappa
    whiten = dtrtri(posterior.scale_root, lower=True)[0]
    white, shrink = whiten @ offsets, (others / kappa)[own]
    lost = np.minimum(shrink * _squared_lengths(white), 1 - LEAST_KEPT)
    kept = 1 - lost
    centres = whiten @ (posterior.mean - posterior.mean[0]).T
    pulled = np.sqrt(shrink) * white
    places = shrink * white + centres[:, own]

    densities = np.empty((len(kappa), len(own)))
    for k, weight in enumerate(kappa / (kappa + 1) if len(kappa) > 1 else ()):
        apart = places - centres[:, [k]]
        squares = _squared_lengths(apart) + np.einsum("ij,ij->j", apart, pulled) ** 2 / kept
        densities[k] = size / 2 * np.log(weight) - (df + 1) / 2 * np.log1p(weight * squares)
    log_kept = np.log1p(-lost)
    densities[own, np.arange(len(own))] = size / 2 * np.log(shrink) + (df + 1) / 2 * log_kept
    constant = gammaln((df + 1) / 2) - gammaln((df + 1 - size) / 2) - size / 2 * np.log(np.pi)
    return densities + (constant + np.log(whiten.diagonal()).sum() - log_kept / 2), kept


def _squared_lengths(columns: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))
