"""Sums over any number of groups, at the cost of a few hundred."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from ..types import Array

_KNOTS = chebpts1(16)


def condensed(sizes: Array, *weights: Array) -> tuple[Array, ...]:
    """Fewer sizes x and weights w with the same Σ w f(x). Sizes of 0 are left out.

    Equal sizes are merged. If many remain, f is interpolated across each unit of log x, which is
    exact to rounding for an f whose singularities lie at negative x.
    """
    used = sizes > 0
    distinct, places = np.unique(sizes[used], return_inverse=True)
    sums = [np.bincount(places, each[used]) for each in weights or [np.ones(len(sizes))]]
    units, starts = np.unique(np.floor(np.log(distinct)), return_index=True)
    if len(distinct) <= len(units) * len(_KNOTS):
        return distinct, *sums
    degree = len(_KNOTS) - 1
    shares = chebvander(2 * (np.log(distinct) % 1) - 1, degree)
    shares = shares @ np.linalg.inv(chebvander(_KNOTS, degree))
    knots = np.exp(units[:, np.newaxis] + (_KNOTS + 1) / 2)
    return knots.ravel(), *(np.add.reduceat(shares * x[:, None], starts).ravel() for x in sums)


def distinct_rows(*columns: Array) -> tuple[Array, Array]:
    """The position of one row of each kind, in sorted order, and each row's kind."""
    order = np.lexsort(columns)
    is_first = np.any([np.diff(each[order], prepend=np.nan) for each in columns], axis=0)
    kinds = np.empty(len(order), np.intp)
    kinds[order] = is_first.cumsum() - 1
    return order[is_first], kinds
