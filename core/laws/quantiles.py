"""Many quantiles at once, from their cdfs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..types import Array

_SECANTS = 8


def by_secants(
    miss_of: Callable[[Array, Array], Array], place: Array, slope: Array, precision: float
) -> Array:
    """Roots from good guesses, or NaN. `miss_of(places, which)` is in normal scores."""
    found, at = np.full(len(place), np.nan), np.arange(len(place))
    before = miss = miss_of(place, at)
    for _ in range(_SECANTS):
        step = -miss / slope
        # A step leaves about the product of the last two misses.
        place, done = place + step, np.abs(miss * before) < precision
        found[at[done]] = place[done]
        if not (going := ~done & np.isfinite(place)).any():
            break
        at, place, before = at[going], place[going], miss[going]
        miss = miss_of(place, at)
        slope = (miss - before) / step[going]
    return found


def whole_quantiles(cdf: Any, chance: float, start: Array, step: int, rows: Array) -> Array:
    """The least count whose cdf reaches the chance: widen a bracket, then halve it."""
    low, high = start - step, start.copy()
    for edge, sign in ((low, -1), (high, 1)):
        short = np.arange(len(rows))
        while len(short := short[(cdf(edge[short], rows[short]) < chance) == (sign > 0)]):
            edge[short] += sign * (high - low)[short]
    while len(wide := np.flatnonzero(high - low > np.maximum(1, 1e-12 * high))):
        middle = (low[wide] + high[wide]) // 2
        reached = cdf(middle, rows[wide]) >= chance
        high[wide[reached]], low[wide[~reached]] = middle[reached], middle[~reached]
    return high
