"""A learned graph."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ....core.exhibits import Study
from ..graph import Edge, Edges, Graph


@dataclass(frozen=True, repr=False)
class Structure:
    """`BayesNet` takes this, or its `edges`, as it is. Both keep the nodes that no edge touches."""

    edges: Edges
    score: float
    """In natural logs, and higher for better."""
    undirected: list[Edge]
    """The edges that some graph with the same independences has the other way round."""
    method: str
    score_name: str
    rows: int

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.edges.nodes

    def to_dict(self) -> dict[str, Any]:
        names = ("method", "score_name", "score", "rows", "nodes", "edges", "undirected")
        return {name: getattr(self, name) for name in names}

    def study(self) -> Study:
        """For `report`."""
        return Study(
            "learned-structure",
            "A learned Bayes net",
            "Which columns depend directly on which?",
            lambda: import_module(".study", __package__).learned_graph(self),
        )

    def __repr__(self) -> str:
        graph, undirected = Graph.of(self), set(self.undirected)
        lines = [
            f"Learned by {self.method} from {self.rows:,} rows. Nodes: {len(self.nodes)}, "
            f"edges: {len(self.edges)}, {self.score_name}: {self.score:.4f}"
        ]
        for edge in self.edges:
            lines.append(
                f"  {' -> '.join(edge)}" + "  (direction not determined)" * (edge in undirected)
            )
        return "\n".join(lines + [f"  {node}  (no edges)" for node in graph.isolated])
