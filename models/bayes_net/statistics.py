"""What a Bayes net keeps of its rows, and how its tables are named and labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.statistics import Sums
from ...core.statistics.tally import Tally
from ...core.storable import storable
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.types import Array, Coords
from .names import Names, names_of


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

    @cached_property
    def names(self) -> dict[str, Names]:
        return names_of(list(self.families))

    @cached_property
    def unknown(self) -> dict[str, str]:
        """The parameter of each node that has a choice of states; if none has, of every node."""
        nodes = [node for node, levels in self.states.items() if len(levels) > 1]
        return {node: self.names[node].table for node in nodes or self.families}

    def coords(self, nodes: tuple[str, ...]) -> Coords:
        return {self.names[node].state: self.states[node].names for node in nodes}

    def codes(self, chunk: Chunk, hidden: str | None = None) -> dict[str, Array]:
        """By node, each row's state: -1 if the cell is empty, or the column absent or `hidden`."""
        nothing = np.broadcast_to(-1, len(chunk))
        return {
            node: chunk.codes(levels) if node != hidden and node in chunk else nothing
            for node, levels in self.states.items()
        }

    def key(self) -> Exhibit:
        lines = {}
        for node, tally in self.families.items():
            label = f"{self.names[node].table}[{', '.join(each.column for each in tally.axes)}]"
            totals = tally.sums.sum(axis=-1)
            lines[node] = {
                "entries": label if len(tally.axes[-1]) > 1 else "none: it has one state",
                "states": len(tally.axes[-1]),
                "parent configurations": totals.size,
                "unseen": int((totals == 0).sum()),
            }
        caption = (
            "An entry is the probability of the last state in its brackets, given the parents' "
            "states before it. A configuration of the parents that no row shows keeps its prior."
        )
        return Exhibit("The tables", caption, table=pd.DataFrame.from_dict(lines, orient="index"))
