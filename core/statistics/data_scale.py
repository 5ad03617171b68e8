"""Where columns lie and how they spread: all that the default Gaussian priors take from data."""

from dataclasses import dataclass

import numpy as np

from ..types import Array
from .moments import Moments

_PRIOR_ROWS = 0.01
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class DataScale:
    """For each column: the overall mean, the variance within groups, and the farthest group."""

    centre: Array
    variance: Array
    reach: Array

    @classmethod
    def of(cls, moments: Moments) -> "DataScale":
        seen, rows = moments.count > 0, moments.count.sum(axis=0)
        start = np.take_along_axis(moments.mean, seen.argmax(axis=0)[None], axis=0)[0]
        centre = start + (moments.count * moments.gap_from(start)).sum(axis=0) / np.maximum(rows, 1)
        gaps = np.where(seen, moments.gap_from(centre), 0)
        within = moments.squares.sum(axis=0)
        total = within + (moments.count * gaps**2).sum(axis=0)
        # A column with no spread within groups lends its overall spread, or else its size.
        variances = [
            within / np.maximum(rows - seen.sum(axis=0), 1),
            total / np.maximum(rows - 1, 1),
            centre**2,
        ]
        usable = [variance > (_ROUNDING * centre) ** 2 for variance in variances]
        return cls(centre, np.select(usable, variances, 1.0), np.abs(gaps).max(axis=0, initial=0))

    @property
    def kappa(self) -> Array:
        """A prior mean's worth in rows, so that its sd is ten times the spread and the reach.

        With a fixed worth, groups that lie far apart would be credited with a large variance.
        """
        return np.asarray(_PRIOR_ROWS * self.variance / np.maximum(self.variance, self.reach**2))
