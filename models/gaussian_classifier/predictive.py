"""Log densities, a row a class, of `columns`: a row a feature, and NaN where it is missing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.spatial.distance import cdist

from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.types import Array

_CELLS_IN_CACHE = 32_768
_EVERY = np.s_[:, np.newaxis]


def gaussian(columns: Array, means: Array, Sigma: Array) -> Array:
    """NaN for a class that has no estimate."""
    densities = np.zeros((*means.shape[:2], columns.shape[1]))
    known = ~np.isnan(Sigma).any(axis=(1, 2))
    densities[~known] = np.nan
    for kept, rows, present in _patterns(columns):
        for at in np.flatnonzero(known):
            root, mean = np.linalg.cholesky(Sigma[at][kept][:, kept]), means[at][:, kept]
            constant = np.log(np.sqrt(2 * np.pi) * root.diagonal()).sum()
            densities[at][:, rows] = -_squares(present, mean, 0.0, root) / 2 - constant
    return densities.reshape(means[..., 0].size, -1)


def student(columns: Array, family: UnknownNoise) -> Array:
    """Dropping a feature from the means and the scale, and one from df, integrates it out."""
    means = family.means
    densities = np.zeros((means.kappa.size, columns.shape[1]))
    for kept, rows, present in _patterns(columns):
        fewer = replace(means, mean=means.mean[..., kept], remainder=means.remainder[..., kept])
        df, scale = family.df - family.size + len(present), family.scale[:, kept][..., kept]
        part = family if present is columns else UnknownNoise(fewer, df, scale)
        densities[:, rows] = part.log_predictive(_all_squares(present, part), means.ratio, _EVERY)
    return densities


def student_left_out(columns: Array, family: UnknownNoise, own: Array) -> tuple[Array, Array]:
    """With each row left out of its `own` class; and the share of the determinant that stays."""
    means, squares = family.means, _all_squares(columns, family)
    cells = own, np.arange(len(own))
    own_squares, gain = squares[cells], means.gain[own]
    scores, kept = family.log_left_out(own_squares, means.gain, own)
    if means.mean.shape[1] == 1:
        squares = family.log_predictive(squares, means.ratio, _EVERY)
    else:
        # The other classes lose the row from their scale too: Sherman and Morrison's formula.
        (df,), size, (root,) = family.df, family.size, family.root
        centres = (means.mean - means.mean[:, 0] + means.remainder)[0] @ dtrtri(root, 1)[0].T
        between, amplified = cdist(centres, centres, "sqeuclidean"), gain / kept
        base = scores - df / 2 * np.log(kept) + size / 2 * np.log(gain)
        for k, ratio in enumerate(means.ratio):
            # The law of cosines: the inner product of a row's offsets from two means.
            product = (own_squares + squares[k] - between[k].take(own)) / 2
            growth = np.log1p((product**2 * amplified + squares[k]) / ratio)
            squares[k] = base - df / 2 * growth - size / 2 * np.log(ratio)
    squares[cells] = scores
    return squares, kept


def _patterns(columns: Array) -> Iterator[tuple[Any, Any, Array]]:
    """Each set of features that is present together, the rows that have just those, and these."""
    present = ~np.isnan(columns)
    if present.all():
        yield slice(None), slice(None), columns
        return
    keys = np.packbits(present, axis=0)
    order = np.lexsort(keys)
    for rows in np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1):
        if (kept := np.flatnonzero(present[:, rows[0]])).size:
            yield kept, rows, columns[np.ix_(kept, rows)]


def _all_squares(columns: Array, family: UnknownNoise) -> Array:
    members = zip(family.means.mean, family.means.remainder, family.root, strict=True)
    return np.vstack([_squares(columns, *member) for member in members])


def _squares(columns: Array, means: Array, remainder: Any, root: Array) -> Array:
    """Squared Mahalanobis distances from `means + remainder`, a sum that would lose digits."""
    origin, whiten = np.fmax.reduce(means), dtrtri(root, lower=True)[0]
    centres = ((means - origin + remainder) @ whiten.T)[:, :, None]
    squares = np.empty((len(means), columns.shape[1]))
    step = max(_CELLS_IN_CACHE // len(root), 256)
    for start in range(0, columns.shape[1], step):
        white = whiten @ (columns[:, start : start + step] - origin[:, None])
        apart = white if len(centres) == 1 else np.empty_like(white)
        for of_class, centre in zip(squares[:, start : start + step], centres, strict=True):
            np.subtract(white, centre, out=apart)
            np.einsum("ij,ij->j", apart, apart, out=of_class)
    return squares
