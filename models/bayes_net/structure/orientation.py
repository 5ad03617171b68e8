"""Graphs in which only some edges have a direction, and what follows for the others."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ....core.types import Array
from .rules import Rules, reachable


class Pattern:
    """A skeleton, and acyclic directions for some of its edges, starting from the user's."""

    def __init__(self, linked: Array, rules: Rules) -> None:
        self.linked, self.directed = linked.copy(), rules.required.copy()
        for parent, child in np.argwhere(self.undirected & ~rules.allowed.T).tolist():
            self.direct(parent, child)
        # What is left of the one-way edges could only close a cycle.
        self.linked &= ~(self.undirected & ~(rules.allowed & rules.allowed.T))

    @property
    def undirected(self) -> Array:
        return np.asarray(self.linked & ~self.directed & ~self.directed.T)

    def unshielded(self) -> Iterator[tuple[int, int, int]]:
        """Each path one - middle - other whose ends are not linked."""
        for middle, near in enumerate(self.linked):
            for one, other in combinations(np.flatnonzero(near).tolist(), 2):
                if not self.linked[one, other]:
                    yield one, middle, other

    def direct(self, parents: int | list[int], child: int) -> bool:
        """Point these edges at the child, unless that would overrule one or close a cycle."""
        if reachable(self.directed)[child, parents].any():
            return False
        self.directed[parents, child] = True
        return True

    def propagate(self) -> None:
        """Direct each edge whose other direction would force a new collider or a cycle."""
        changed = True
        while changed:
            changed = False
            for parent, child in np.argwhere(self.undirected).tolist():
                if self._is_compelled(parent, child):
                    changed |= self.direct(parent, child)

    def extension(self) -> Array:
        """Direct the rest, by taking off childless nodes one at a time (Dor and Tarsi).

        That makes no new collider where this is possible, and otherwise few.
        """
        graph, left = self.directed.copy(), np.ones(len(self.linked), dtype=bool)
        undirected, apart = self.undirected, ~self.linked & ~np.eye(len(left), dtype=bool)

        def new_colliders(node: int) -> int:
            return int(apart[np.ix_(undirected[node] & left, self.linked[node] & left)].sum())

        while left.any():
            childless = np.flatnonzero(left & ~self.directed[:, left].any(axis=1))
            node = min(childless[::-1].tolist(), key=new_colliders)
            left[node] = False
            graph[undirected[node] & left, node] = True
        return graph

    def _is_compelled(self, parent: int, child: int) -> bool:
        """Meek's four rules, in order."""
        into, linked = self.directed, self.linked
        beside = linked[parent] & ~into[parent] & ~into[:, parent]
        both = np.flatnonzero(beside & into[:, child])
        start = beside & ~linked[child] & (np.arange(len(linked)) != child)
        return bool(
            (into[:, parent] & ~linked[child]).any()
            or (into[parent] & into[:, child]).any()
            or linked[np.ix_(both, both)].sum() < len(both) * (len(both) - 1)
            or into[np.ix_(start, linked[parent] & into[:, child])].any()
        )


def reversible(graph: Array, rules: Rules) -> Array:
    """The edges that point the other way in some allowed graph with the same independences."""
    pattern = Pattern(graph | graph.T, rules)
    for one, middle, other in pattern.unshielded():
        if graph[one, middle] and graph[other, middle]:
            pattern.directed[[one, other], middle] = True
    pattern.propagate()
    return np.asarray(graph & pattern.undirected)
