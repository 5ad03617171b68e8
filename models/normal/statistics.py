"""What the normal model keeps of rows that state their own standard errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.statistics import Sums
from ...core.statistics.moments import Moments
from ...core.storable import storable
from ...core.tables.levels import Levels
from ...core.types import Array


@storable("estimates")
@dataclass(frozen=True, eq=False)
class Estimates(Sums):
    """Moments in which a row counts as 1 / error², and the sum of the rows' log(2π error²)."""

    moments: Moments
    log_variances: float

    @classmethod
    def of(cls, groups: Levels, codes: Array, values: Array, errors: Array) -> Self:
        def summed(each: Array) -> Array:
            return np.bincount(codes, each / errors**2, len(groups)).astype(float)[:, np.newaxis]

        weight = summed(np.ones(len(codes)))
        mean = summed(values) / np.where(weight > 0, weight, 1)
        gaps = values - mean[codes, 0]
        remainder = summed(gaps) / np.where(weight > 0, weight, 1)
        scatter = summed((gaps - remainder[codes, 0]) ** 2)
        log_variances = float(np.log(2 * np.pi * errors**2).sum())
        return cls(Moments(groups, weight, mean, remainder, scatter), log_variances)

    @property
    def groups(self) -> Levels:
        return self.moments.groups


def moments_of(statistics: Moments | Estimates) -> Moments:
    return statistics.moments if isinstance(statistics, Estimates) else statistics
