"""What a Bayes net keeps of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ...core.errors import InputError
from ...core.statistics import Sums
from ...core.statistics.tally import Tally
from ...core.storable import storable
from ...core.tables.levels import Levels


@storable("family-counts")
@dataclass(frozen=True, eq=False)
class FamilyCounts(Sums):
    """For each node, the rows counted by its parents' states and, last, its own."""

    families: Mapping[str, Tally]

    def __post_init__(self) -> None:
        for node, tally in self.families.items():
            agree = all(levels == self.states[levels.column] for levels in tally.axes)
            if not agree or tally.sums.ndim != len(tally.axes) or (tally.sums < 0).any():
                raise InputError(f"The counts of {node!r} do not fit the rest of the network.")

    @cached_property
    def states(self) -> dict[str, Levels]:
        return {node: tally.axes[-1] for node, tally in self.families.items()}
