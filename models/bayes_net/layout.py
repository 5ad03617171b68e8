"""How a net's tables are named and labelled, and how rows map onto them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.tables.chunk import Chunk
from ...core.types import Array, Coords
from .graph import Graph
from .names import Names, names_of
from .statistics import FamilyCounts


@dataclass(frozen=True, eq=False)
class Layout:
    graph: Graph
    statistics: FamilyCounts

    def __post_init__(self) -> None:
        tallies = self.statistics.families.values()
        counted = [tuple(levels.column for levels in tally.axes) for tally in tallies]
        if counted != list(map(self.graph.family, self.graph.nodes)):
            raise InputError("The counts belong to another graph.")

    @cached_property
    def names(self) -> dict[str, Names]:
        return names_of(self.graph.nodes)

    @cached_property
    def unknown(self) -> dict[str, str]:
        """The parameter of each node that has a choice of states; if none has, of every node."""
        nodes = [node for node, levels in self.statistics.states.items() if len(levels) > 1]
        return {node: self.names[node].table for node in nodes or self.graph.nodes}

    def coords(self, nodes: tuple[str, ...]) -> Coords:
        return {self.names[node].state: self.statistics.states[node].names for node in nodes}

    def codes(self, chunk: Chunk, hidden: str | None = None) -> dict[str, Array]:
        """By node, each row's state: -1 if the cell is empty, or the column absent or `hidden`."""
        nothing = np.broadcast_to(-1, len(chunk))
        return {
            node: chunk.codes(levels) if node != hidden and node in chunk else nothing
            for node, levels in self.statistics.states.items()
        }

    def key(self) -> Exhibit:
        lines = {}
        for node, tally in self.statistics.families.items():
            label = f"{self.names[node].table}[{', '.join(self.graph.family(node))}]"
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
