"""A discrete Bayes net of known structure, under Dirichlet priors."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ...core.errors import InputError, require_positive
from ...core.model import Model
from ...core.options import option
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Array, Coords, Rows
from .exact import BayesNetPosterior
from .gaps.posterior import NumericalNetPosterior
from .graph import Graph
from .states import check_is_category, declared_states, require_own_columns, states_in
from .statistics import FamilyCounts


@dataclass(frozen=True)
class BayesNet(Model):
    """A table of probabilities for each column, given its parents in a graph.

    Each row of each table has an independent Dirichlet prior. A row with missing cells counts for
    all that it does show.
    """

    name = "bayes-net"
    prediction_options: ClassVar[Mapping[str, str]] = {
        "target": "The node of a Bayes net to predict; by default, the one that DATA lacks."
    }

    edges: Any = option(
        'The graph, as "flavor->wrapper,flavor->hole". A name alone is a node.',
        example="flavor->wrapper",
    )
    states: Mapping[str, Sequence[Any]] | None = option(
        'States in order, seen or not, as JSON: {"flavor": ["cherry", "lime"]}.',
        json.loads,
        default=None,
    )
    alpha: float = option("Prior count in every cell of every table.", float, default=1.0)
    equivalent_sample_size: float | None = option(
        "In place of alpha: prior rows spread evenly over each table (BDeu).", float, default=None
    )
    isolated: Iterable[str] = field(default=(), kw_only=True, repr=False)
    """The nodes that no edge touches, gathered from `edges` and `states`."""

    def __post_init__(self) -> None:
        require_positive("alpha", self.alpha)
        if self.equivalent_sample_size is not None:
            require_positive("equivalent_sample_size", self.equivalent_sample_size)
            if self.alpha != 1:
                raise InputError("Give alpha or equivalent_sample_size, not both.")
        states = {node: levels.labels for node, levels in declared_states(self.states).items()}
        graph = Graph.of(self.edges, [*self.isolated, *states])
        if not graph.nodes:
            raise InputError('A Bayes net needs at least one node, as in "flavor->wrapper".')
        object.__setattr__(self, "edges", tuple(graph.edges))
        object.__setattr__(self, "isolated", graph.isolated)
        object.__setattr__(self, "states", states or None)

    @cached_property
    def graph(self) -> Graph:
        return Graph.of(self.edges, self.isolated)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.graph.nodes

    @property
    def columns(self) -> tuple[str, ...]:
        return self.nodes

    @property
    def predicts_labels(self) -> bool:
        return True

    def pseudo_count(self, cells: int) -> float:
        """The prior's count in each cell of a table of this size."""
        size = self.equivalent_sample_size
        return float(self.alpha if size is None else size / cells)

    def describe_prior(self) -> str:
        size = self.equivalent_sample_size
        share = f"{self.alpha:g}" if size is None else f"{size:g} / cells of the table (BDeu)"
        return f"each row of each table ~ Dirichlet(every concentration {share})"

    def with_prior_strength(self, factor: float) -> Self:
        if self.equivalent_sample_size is None:
            return replace(self, alpha=self.alpha * factor)
        return replace(self, equivalent_sample_size=self.equivalent_sample_size * factor)

    def prepare(self, table: Table) -> Self:
        require_own_columns(self.nodes, table.header)
        return self

    def unusable(self, chunk: Chunk) -> Array:
        empty = np.ones(len(chunk), dtype=bool)
        for node in self.nodes:
            if empty.any():
                empty &= chunk.incomplete([node])
        return empty

    def statistics(self, chunk: Chunk) -> FamilyCounts:
        declared = declared_states(self.states)
        columns = {node: states_in(chunk, node, declared.get(node)) for node in self.nodes}
        return FamilyCounts.of(self.graph, columns)

    def resolve(self, statistics: FamilyCounts) -> Self:
        for node, levels in statistics.states.items():
            below = any(statistics.seen[child] for child in self.graph.children[node])
            if not statistics.seen[node] and (below or not levels):
                raise InputError(
                    f"{node!r} is never observed: its column is empty, so nothing tells its states "
                    "apart. Leave it out of the edges, or add rows that show it."
                )
            check_is_category(levels, statistics.seen[node], "the edges")
        return self

    def coords(self, statistics: FamilyCounts) -> Coords:
        return statistics.coords(self.nodes)

    def encode(self, chunk: Chunk, statistics: FamilyCounts) -> Rows:
        names, states = statistics.names, statistics.states.items()
        return {names[node].codes: chunk.codes(levels).astype(np.int64) for node, levels in states}

    def rowwise_program(self, chunk: Chunk, statistics: FamilyCounts) -> Any:
        if not (statistics.has_gaps or chunk.incomplete(self.nodes).any()):
            return super().rowwise_program(chunk, statistics)
        coords = {**self.coords(statistics), "row": np.arange(len(chunk))}
        return self.part("program").with_gaps(self, self.encode(chunk, statistics), coords)

    def posterior(self, digest: Digest) -> BayesNetPosterior:
        is_closed = not len(digest.statistics.open_counts)
        return (self.posterior_type() if is_closed else NumericalNetPosterior)(self, digest)

    def posterior_type(self) -> type[BayesNetPosterior]:
        return BayesNetPosterior
