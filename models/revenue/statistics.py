"""What the revenue model keeps of its rows."""

from dataclasses import dataclass

from ...core.statistics import Sums
from ...core.statistics.moments import Moments
from ...core.statistics.tally import Tally
from ...core.storable import storable
from ...core.tables.levels import Levels
from ...core.types import Array


@storable("sales")
@dataclass(frozen=True, eq=False)
class Sales(Sums):
    """Visitors by group, the moments of the positive amounts, and the sum of their logarithms."""

    visitors: Tally
    amounts: Moments
    log_amounts: float

    @property
    def groups(self) -> Levels:
        return self.visitors.axes[0]

    @property
    def sold(self) -> Array:
        return self.amounts.count[:, 0]

    @property
    def average(self) -> Array:
        """Of each group's sales: 0 if it has none."""
        return self.amounts.mean[:, 0]
