"""Log densities, a row a class, of `columns`: a row a feature, and NaN where it is missing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.spatial.distance import cdist

from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.types import Array

_CELLS_IN_CACHE, _MOST_STACKED = 32_768, 1_000
NEAR = 100.0
"""In sds. Expanding the squared distance from a mean this near leaves twelve digits."""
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
        ratio = means.ratio[_EVERY]
        for rows in blocks(*squares.shape):
            # The law of cosines gives twice the inner product of a row's offsets from two means.
            terms = squares[:, rows] - between.take(own[rows], axis=1)
            terms += own_squares[rows]
            terms *= terms
            terms *= amplified[rows] / 4
            terms += squares[:, rows]
            terms *= 1 / ratio
            np.log1p(terms, out=terms)
            terms *= -df / 2
            terms -= size / 2 * np.log(ratio)
            np.add(terms, base[rows], out=squares[:, rows])
    squares[cells] = scores
    return squares, kept


def blocks(height: int, rows: int) -> Iterator[slice]:
    """Few enough rows that `height` numbers for each stay in the processor's cache."""
    step = max(_CELLS_IN_CACHE // height, 256)
    return (slice(start, start + step) for start in range(0, rows, step))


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
    means = family.means
    if len(family.root) == 1:
        return _squares(columns, means.mean[0], means.remainder[0], family.root[0], family.df[0])
    origin = means.mean[:, 0].mean(axis=0)
    whiten = np.array([dtrtri(root, lower=True)[0] for root in family.root])
    gaps = (means.mean - origin + means.remainder).mT
    is_near = (abs(whiten) @ abs(gaps)).max() * np.sqrt(family.df.max()) < NEAR
    if not is_near or gaps.size > _MOST_STACKED:
        members = zip(means.mean, means.remainder, family.root, family.df, strict=True)
        return np.vstack([_squares(columns, *member) for member in members])
    # One product whitens for every class, and a last row of ones takes off its mean.
    affine = np.concatenate([whiten, -whiten @ gaps], axis=2)
    squares = np.empty((len(whiten), columns.shape[1]))
    for rows in blocks(whiten[..., 0].size // 2, columns.shape[1]):
        shifted = np.ones((len(origin) + 1, squares[0, rows].size))
        np.subtract(columns[:, rows], origin[:, None], out=shifted[:-1])
        white = affine @ shifted
        np.einsum("kij,kij->kj", white, white, out=squares[:, rows])
    return squares


def _squares(columns: Array, means: Array, remainder: Any, root: Array, df: float = 1) -> Array:
    """Squared Mahalanobis distances from `means + remainder`, a sum that would lose digits."""
    origin, whiten = np.fmax.reduce(means), dtrtri(root, lower=True)[0]
    centres = (means - origin + remainder) @ whiten.T
    lengths = np.square(centres).sum(axis=1, keepdims=True)
    squares = np.empty((len(means), columns.shape[1]))
    for rows in blocks(len(root), columns.shape[1]):
        white = whiten @ (columns[:, rows] - origin[:, None])
        if lengths.max() * df < NEAR**2:
            terms = -2 * centres @ white
            terms += lengths
            np.add(terms, np.einsum("ij,ij->j", white, white), out=squares[:, rows])
            continue
        for of_class, centre in zip(squares[:, rows], centres, strict=True):
            apart = white - centre[:, None]
            np.einsum("ij,ij->j", apart, apart, out=of_class)
    return squares
