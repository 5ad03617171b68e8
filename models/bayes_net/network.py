"""A Bayes net whose tables are known numbers."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import require_count
from ...core.tables.levels import Levels
from ...core.types import Array, Label, Seed
from .bif_writer import write_bif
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
        self, target: str | Sequence[str], evidence: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """P(target | evidence) by state; with several targets, their joint distribution.

        The tables are known, so `lower` and `upper` equal `probability`.
        """
        query = Query.asked(self, target, evidence)
        return query.table(query.probabilities, query.probabilities)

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
