"""A Bayes net whose tables are known numbers."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, require_count
from ...core.tables.levels import Levels
from ...core.types import Array, Label, Seed
from .bif_writer import write_bif
from .elimination import greedy_steps
from .graph import Edges, Graph
from .query import Query

_BLOCK_CELLS = 4_000_000


class Network:
    """What `read_bif` returns. Each table has the axes of `graph.family(node)`."""

    def __init__(
        self, graph: Graph, levels: Mapping[str, Levels], tables: Mapping[str, Array]
    ) -> None:
        self.graph, self.levels, self.tables = graph, levels, tables

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.graph.nodes

    @property
    def edges(self) -> Edges:
        return self.graph.edges

    @property
    def states(self) -> dict[str, tuple[Label, ...]]:
        return {node: levels.labels for node, levels in self.levels.items()}

    def query(
        self,
        target: str | Sequence[str],
        evidence: Mapping[str, Any] | None = None,
        *,
        do: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """P(target | evidence) by state; with several targets, their joint distribution.

        `do` sets nodes by intervention. The tables are known, so `lower` and `upper` equal
        `probability`.
        """
        query = Query.asked(self, target, evidence, do)
        probabilities = query.probabilities()
        return query.table(probabilities, probabilities, probabilities)

    def most_probable(
        self, evidence: Mapping[str, Any] | None = None, *, do: Mapping[str, Any] | None = None
    ) -> dict[str, Label]:
        """The likeliest combination of states of all the nodes that are not given."""
        given, forced = self.positions(evidence, do)
        chosen = Query(self, (), given, forced).likeliest()
        return {x: self.levels[x].labels[chosen[x]] for x in self.nodes if x not in given}

    def simulate(self, rows: int, random_seed: Seed = None) -> pd.DataFrame:
        """Independent rows, each node drawn given its parents."""
        require_count("The number of rows", rows)
        return self.rows_from({}, rows, np.random.default_rng(random_seed))

    def to_bif(self, path: str | os.PathLike[str]) -> None:
        """Write the network in the Bayesian Interchange Format, gzipped if the name ends in .gz."""
        write_bif(self, path)

    def rows_from(
        self, tables_by_row: Mapping[str, Array], rows: int, rng: np.random.Generator
    ) -> pd.DataFrame:
        """Ancestral sampling. A node in `tables_by_row` has another table for each row."""
        codes: dict[str, Array] = {}
        for node in self.nodes:
            own = self.tables[node]
            table = tables_by_row.get(node, np.broadcast_to(own, (rows, *own.shape)))
            index = [np.arange(rows), *(codes[parent] for parent in self.graph.parents[node])]
            codes[node] = np.empty(rows, dtype=np.int16)
            size = _BLOCK_CELLS // self.sizes[node]
            for start in range(0, rows, size):
                below = table[*(at[start : start + size] for at in index)].cumsum(axis=1)
                chance = rng.random((len(below), 1)) * below[:, -1:]
                codes[node][start : start + size] = (below <= chance).sum(axis=1)
        return pd.DataFrame({node: each.take(codes[node]) for node, each in self.levels.items()})

    def positions(self, evidence: Any, do: Any) -> tuple[dict[str, int], set[str]]:
        """The position of the state of each node that is given, and the nodes that `do` sets."""
        positions: dict[str, int] = {}
        for keyword, given in (("evidence", evidence), ("do", do)):
            if given is None:
                continue
            if not isinstance(given, (dict, Mapping, pd.Series)):
                raise InputError(f"{keyword} is a dict from node to state, not {given!r}.")
            for name, state in given.items():
                levels = self.levels[self.graph.find(name)]
                position = levels.find(state)
                if position < 0:
                    raise InputError(
                        f"{levels.column!r} has no state {state!r}. "
                        f"Its states are {listing(levels.labels)}."
                    )
                if positions.setdefault(levels.column, position) != position:
                    raise InputError(f"The query gives two states of {levels.column!r}.")
        return positions, set() if do is None else {self.graph.find(x) for x, _ in do.items()}

    @cached_property
    def order(self) -> dict[str, int]:
        """Each node's turn, in a good order in which to sum out all the nodes or only some."""
        steps = greedy_steps(map(self.graph.family, self.nodes), (), self.sizes)
        return {node: turn for turn, (node, _) in enumerate(steps)}

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {node: len(levels) for node, levels in self.levels.items()}

    @cached_property
    def indexes(self) -> dict[str, pd.Index]:
        return {node: pd.Index(list(labels), name=node) for node, labels in self.states.items()}

    @cached_property
    def constants(self) -> list[str]:
        return [node for node, size in self.sizes.items() if size == 1]

    @cached_property
    def log_tables(self) -> dict[str, Array]:
        with np.errstate(divide="ignore"):
            return {node: np.log(table) for node, table in self.tables.items()}

    @cached_property
    def tables_with_zeros(self) -> set[str]:
        return {node for node, table in self.tables.items() if not table.all()}

    def __repr__(self) -> str:
        return f"Network of {len(self.nodes)} nodes: {self.graph}"
