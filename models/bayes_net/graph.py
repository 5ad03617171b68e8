"""Directed acyclic graphs over column names, and the ways in which people write them."""

import heapq
import json
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from ...core.errors import InputError, suggestion
from ...core.tables.levels import tidy_text

type Edge = tuple[str, str]

MAX_PARENTS = 24

EDGE_FORMS = 'Write edges as "flavor->wrapper, flavor->hole" or as pairs [("flavor", "wrapper")].'


class Edges(list[Edge]):
    """(parent, child) pairs. `nodes` keeps the nodes that no edge touches from being lost."""

    def __init__(self, pairs: Iterable[Edge], nodes: Iterable[str]) -> None:
        super().__init__(pairs)
        self.nodes = tuple(nodes)


@dataclass(frozen=True)
class Graph:
    """Each node's parents, by name. Nodes follow their parents, and are otherwise by name too.

    So the order in which edges were written leaves no trace.
    """

    parents: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, written: Any, also: Iterable[str] = ()) -> "Graph":
        edges = read_edges(written)
        parents: dict[str, set[str]] = {tidy_text(node): set() for node in (*edges.nodes, *also)}
        for parent, child in edges:
            parents[child].add(parent)
            if len(parents[child]) > MAX_PARENTS:
                raise InputError(f"{child!r} has more than {MAX_PARENTS} parents, the limit.")
        return cls({node: tuple(sorted(parents[node])) for node in _parents_first(parents)})

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return tuple(self.parents)

    @property
    def edges(self) -> Edges:
        pairs = ((parent, node) for node in self.nodes for parent in self.parents[node])
        return Edges(pairs, self.nodes)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {node: [] for node in self.nodes}
        for parent, child in self.edges:
            children[parent].append(child)
        return children

    @property
    def isolated(self) -> tuple[str, ...]:
        return tuple(node for node in self.nodes if not (self.parents[node] or self.children[node]))

    def family(self, node: str) -> tuple[str, ...]:
        """The axes of a node's table: its parents, then itself."""
        return (*self.parents[node], node)

    def with_ancestors(self, nodes: Iterable[str], cut: Collection[str] = ()) -> list[str]:
        """The nodes `cut` are left out, and so is whatever only they lead to."""
        found, waiting = set(), list(nodes)
        while waiting:
            if (node := waiting.pop()) not in found and node not in cut:
                found.add(node)
                waiting += self.parents[node]
        return [node for node in self.nodes if node in found]

    def find(self, name: object) -> str:
        """The node so named. Letter case is forgiven where that is unambiguous."""
        wanted = name if type(name) is str and name in self.parents else tidy_text(name)
        if wanted in self.parents:
            return wanted
        alike = [node for node in self.nodes if node.casefold() == wanted.casefold()]
        if len(alike) != 1:
            raise InputError(f"The network has no node {name!r}. {suggestion(name, self.nodes)}")
        return alike[0]

    def picture(self, undirected: Collection[Edge] = ()) -> Any:
        """What `graph_figure` draws. `undirected` edges get no head."""
        import networkx as nx

        graph = nx.DiGraph()
        for node in self.nodes:
            graph.add_node(node, label=textwrap.fill(node, 18, max_lines=3, placeholder="…"))
        for edge in self.edges:
            graph.add_edge(*edge, look={"arrowstyle": "-"} if edge in undirected else {})
        return graph

    def __str__(self) -> str:
        """Text that `read_edges` reads back."""
        paths = [*self.edges, *((node,) for node in self.isolated)]
        if any(mark in node for node in self.nodes for mark in (",", "->", "→", "[")):
            return json.dumps(paths, ensure_ascii=False)
        return ", ".join("->".join(path) for path in paths)


def read_edges(written: Any) -> Edges:
    """From text, pairs, or anything with `edges` and `nodes`. A name alone is a node."""
    if hasattr(written, "is_directed") and not written.is_directed():
        raise InputError("The edges of this graph have no direction. Give a networkx.DiGraph.")
    nodes = [tidy_text(node) for node in getattr(written, "nodes", ())]
    written = getattr(written, "edges", written)
    if isinstance(written, str):
        written = _items(written)
    if isinstance(written, dict) or not isinstance(written, Iterable):
        raise InputError(f"A {type(written).__name__} is not a list of edges. {EDGE_FORMS}")
    paths = [_path(item) for item in written]
    nodes += [node for path in paths for node in path]
    return Edges((edge for path in paths for edge in pairwise(path)), dict.fromkeys(nodes))


def _items(text: str) -> Any:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        items = None
    if isinstance(items, list):
        return items
    return [item for item in text.replace("\n", ",").split(",") if item.strip()]


def _path(item: Any) -> list[str]:
    if isinstance(item, str):
        names = item.replace("→", "->").split("->")
    elif isinstance(item, Iterable) and not isinstance(item, set | frozenset):
        names = list(item)
    else:
        names = []
    path = [tidy_text(name) for name in names]
    if not path or not all(path) or (len(path) > 2 and not isinstance(item, str)):
        raise InputError(f"{item!r} is not an edge. {EDGE_FORMS}")
    return path


def _parents_first(parents: Mapping[str, set[str]]) -> Iterator[str]:
    sorter = TopologicalSorter({node: sorted(own) for node, own in parents.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = f"The edges form a cycle: {' -> '.join(error.args[1])}."
        raise InputError(f"{cycle} Remove or reverse one of them.") from None
    ready: list[str] = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, node)
        yield ready[0]
        sorter.done(heapq.heappop(ready))
