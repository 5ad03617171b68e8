"""What the user demands of a graph. Here a graph is a matrix, true at [parent, child]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import InputError, require_count
from ....core.types import Array
from ..graph import EDGE_FORMS, MAX_PARENTS, Edges, Graph, read_edges
from .observations import mask_of


@dataclass(frozen=True, eq=False)
class Rules:
    nodes: tuple[str, ...]
    required: Array
    allowed: Array
    max_parents: int

    @classmethod
    def of(
        cls, nodes: tuple[str, ...], required: Any, forbidden: Any, max_parents: int | None
    ) -> "Rules":
        if max_parents is not None:
            require_count("max_parents", max_parents, least=0)
        most = MAX_PARENTS if max_parents is None else min(max_parents, MAX_PARENTS)
        allowed = ~(_demanded(forbidden, nodes) | np.eye(len(nodes), dtype=bool))
        rules = cls(nodes, _demanded(required, nodes), allowed, most)
        rules.check(rules.required, "required")
        return rules

    def starting_from(self, guess: Any) -> Array:
        """The guess with the required edges, which overrule any that it has backwards."""
        graph: Array = matrix_of(guess, self.nodes) & ~self.required.T | self.required
        self.check(graph, "starting")
        return graph

    def check(self, graph: Array, role: str) -> None:
        Graph.of(edges_of(graph, self.nodes))
        for parent, child in edges_of(graph & ~self.allowed, self.nodes):
            raise InputError(f"The {role} edge {parent}->{child} is also forbidden.")
        for node in np.flatnonzero(graph.sum(axis=0) > self.max_parents):
            raise InputError(
                f"The {role} edges give {self.nodes[node]!r} {graph[:, node].sum()} parents, "
                f"but max_parents is {self.max_parents}."
            )


def matrix_of(written: Any, nodes: Sequence[str]) -> Array:
    find, position = Graph(dict.fromkeys(nodes, ())).find, {n: at for at, n in enumerate(nodes)}
    graph = np.zeros((len(nodes), len(nodes)), dtype=bool)
    for parent, child in read_edges(() if written is None else written):
        graph[position[find(parent)], position[find(child)]] = True
    return graph


def _demanded(written: Any, nodes: Sequence[str]) -> Array:
    """Here a name alone demands nothing, so it is a slip, such as a pair outside a list."""
    if written is not None and not hasattr(written, "nodes"):
        written = read_edges(written)
        for node in sorted({*written.nodes}.difference(*written)):
            raise InputError(f"{node!r} is not an edge. {EDGE_FORMS}")
    return matrix_of(written, nodes)


def edges_of(graph: Array, nodes: Sequence[str]) -> Edges:
    return Edges(((nodes[parent], nodes[child]) for parent, child in np.argwhere(graph)), nodes)


def parent_masks(graph: Array) -> list[int]:
    return [mask_of(column) for column in graph.T]


def graph_of(parents: Sequence[int]) -> Array:
    return np.array([[mask >> at & 1 for mask in parents] for at in range(len(parents))], bool)


def reachable(graph: Array) -> Array:
    """True at [a, b] if a directed path leads from a to b. Each squaring doubles its length."""
    reach = graph
    while True:
        paths = reach.astype(np.float32)
        wider = reach | (paths @ paths > 0)
        if (wider == reach).all():
            return reach
        reach = wider
