"""What the Gamma-Poisson keeps of its rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from ...core.statistics import Sums
from ...core.statistics.tally import Tally, require_same_groups
from ...core.storable import storable
from ...core.tables.levels import Levels
from ...core.types import Array


@storable("events")
@dataclass(frozen=True, eq=False)
class Events(Sums):
    """Events and exposure by group, and the part of the log likelihood that has no rate in it."""

    counts: Tally
    exposures: Tally
    log_constant: float = 0.0
    products: Tally | None = None

    def __post_init__(self) -> None:
        require_same_groups(self.counts, self.exposures, self.products)

    @property
    def groups(self) -> Levels:
        return self.counts.axes[0]


def log_constants(counts: Array, exposures: Array) -> Array:
    """log(exposure^count / count!)."""
    return np.asarray(xlogy(counts, exposures) - gammaln(counts + 1))
