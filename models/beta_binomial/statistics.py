"""What the beta-binomial keeps of its rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from ...core.statistics import Sums
from ...core.statistics.tally import Tally, require_same_groups
from ...core.storable import storable
from ...core.tables.levels import Levels
from ...core.types import Array


@storable("outcomes")
@dataclass(frozen=True, eq=False)
class Outcomes(Sums):
    """Counts by group and outcome, and the sum of the rows' log binomial coefficients."""

    counts: Tally
    log_arrangements: float = 0.0
    products: Tally | None = None

    def __post_init__(self) -> None:
        require_same_groups(self.counts, self.products)

    @property
    def groups(self) -> Levels:
        return self.counts.axes[0]

    @property
    def outcomes(self) -> Levels:
        return self.counts.axes[1]

    def split(self, success: int) -> tuple[Array, Array]:
        """Each group's successes and failures, given the position of success."""
        is_success = np.arange(len(self.outcomes)) == success
        return self.counts.sums @ is_success, self.counts.sums @ ~is_success


def log_arrangements(successes: Array, trials: Array) -> Array:
    """log C(trials, successes)."""
    return np.asarray(-np.log1p(trials) - betaln(successes + 1, trials - successes + 1))
