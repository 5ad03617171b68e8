"""What a Bayes net keeps of its rows, and how its tables are named and labelled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.errors import InputError, counted
from ...core.exhibits import Exhibit
from ...core.statistics import added
from ...core.statistics.tally import Tally
from ...core.storable import storable
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.types import Array, Coords
from .graph import Graph
from .names import Names, names_of

MAX_OPEN_CELLS = 20_000_000


@storable("family-counts")
@dataclass(frozen=True, eq=False)
class FamilyCounts:
    """For each node, the rows counted by its parents' states and, last, its own.

    A row is open if it shows a node but not that node's parent. No counts serve for those, so the
    distinct ones are kept, as positions among states with -1 for a gap, with how often each occurs.
    """

    families: Mapping[str, Tally]
    open_rows: Array = field(default_factory=lambda: np.zeros(0))
    open_counts: Array = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, graph: Graph, columns: Mapping[str, tuple[Levels, Array]]) -> "FamilyCounts":
        codes = {node: own for node, (_, own) in columns.items()}
        opened, families = is_open(graph, codes), {}
        for node in graph.nodes:
            skipped = opened | (codes[node] < 0)
            kept = ~skipped if skipped.any() else slice(None)
            families[node] = Tally.of([(columns[x][0], codes[x][kept]) for x in graph.family(node)])
        at = np.flatnonzero(opened)
        rows, which = distinct_rows(np.column_stack([own[at] for own in codes.values()]))
        return cls(families, rows, np.bincount(which).astype(float))

    def __post_init__(self) -> None:
        for node, tally in self.families.items():
            agree = all(levels == self.states[levels.column] for levels in tally.axes)
            if not agree or tally.sums.ndim != len(tally.axes) or (tally.sums < 0).any():
                raise InputError(f"The counts of {node!r} do not fit the rest of the network.")
        rows = self.open_rows.reshape(len(self.open_counts), len(self.families))
        beyond = (rows < -1) | (rows >= [len(levels) for levels in self.states.values()])
        if beyond.any() or (self.open_counts < 1).any():
            raise InputError("The rows with gaps do not fit the rest of the network.")
        if rows.size > MAX_OPEN_CELLS:
            raise InputError(
                f"More than {MAX_OPEN_CELLS // len(self.families):,} different rows show a node "
                "but not its parent, which is the limit for so many nodes. Fit a sample of them."
            )
        object.__setattr__(self, "open_rows", rows.astype(np.int16))

    def merge(self, other: "FamilyCounts") -> "FamilyCounts":
        merged = FamilyCounts(added(self.families, other.families))
        rows, which = distinct_rows(np.vstack([merged._recoded(self), merged._recoded(other)]))
        counts = np.bincount(which, np.append(self.open_counts, other.open_counts))
        return FamilyCounts(merged.families, rows, counts)

    def emptied(self) -> "FamilyCounts":
        return FamilyCounts({node: tally.emptied() for node, tally in self.families.items()})

    def _recoded(self, part: "FamilyCounts") -> Array:
        places = (np.append(self.states[x].positions(own), -1) for x, own in part.states.items())
        return np.column_stack([*map(np.take, places, part.open_rows.T)])

    @cached_property
    def seen(self) -> dict[str, float]:
        """By node, the rows that show it."""
        pairs = zip(self.families.items(), self.open_counts @ (self.open_rows >= 0), strict=True)
        return {node: tally.sums.sum() + in_open for (node, tally), in_open in pairs}

    @property
    def has_gaps(self) -> bool:
        return len(self.open_counts) > 0 or len(set(self.seen.values())) > 1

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
        lines, columns = {}, {node: at for at, node in enumerate(self.families)}
        for node, tally in self.families.items():
            label = f"{self.names[node].table}[{', '.join(each.column for each in tally.axes)}]"
            totals = np.array(tally.sums.sum(axis=-1))
            shown = self.open_rows[:, [columns[each.column] for each in tally.axes]]
            if len(shown := shown[(shown >= 0).all(axis=1)]):
                totals[tuple(shown.T[:-1])] = 1
            lines[node] = {
                "entries": label if len(tally.axes[-1]) > 1 else "none: it has one state",
                "states": len(tally.axes[-1]),
                "parent configurations": totals.size,
                "unseen": int((totals == 0).sum()),
            }
        caption = (
            "An entry is the probability of the last state in its brackets, given the parents' "
            "states before it. A configuration of the parents that no row shows rests on its prior."
        )
        return Exhibit("The tables", caption, table=pd.DataFrame.from_dict(lines, orient="index"))

    def note_on_gaps(self, rows: int, error: float) -> Iterator[Exhibit]:
        if not (gaps := {x: int(rows - seen) for x, seen in self.seen.items() if seen < rows}):
            return
        caption = (
            "Every observed cell is used. That is right if whether a cell is missing depends only "
            "on what was observed in its row, as when one answer decides that a question is asked. "
        )
        if len(self.open_counts):
            caption += (
                f"The posterior is numerical, since {counted(int(self.open_counts.sum()), 'row')} "
                f"show a node but not its parent: its means have an estimated error of {error:.1g} "
                "sd."
            )
        else:
            caption += "No seen cell has a missing parent, so the posterior is exact."
        yield Exhibit("Missing cells", caption, table=pd.DataFrame({"missing": gaps}))


def is_open(graph: Graph, codes: Mapping[str, Array]) -> Array:
    """Whether each row shows a node but not one of its parents."""
    opened = np.zeros(len(codes[graph.nodes[0]]), dtype=bool)
    for parent, children in graph.children.items():
        if codes[parent].min(initial=0) < 0:
            for child in children:
                opened |= (codes[parent] < 0) & (codes[child] >= 0)
    return opened


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """In an order that depends on nothing else, and where each row is among them."""
    rows = np.ascontiguousarray(rows, dtype=np.int32)
    _, first, which = np.unique(rows.view(f"V{4 * rows.shape[1]}").ravel(), True, True)
    return rows[first], which
