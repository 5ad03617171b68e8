"""Quantiles of counts, from their cdf."""

from typing import Any

import numpy as np

from ..types import Array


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
