"""A conditional probability, asked of known tables or of draws of them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing
from ...core.types import Array
from .elimination import Factor, Plan, plan

if TYPE_CHECKING:
    from .network import Network

MAX_INTERVAL_CELLS = 5_000_000_000
MAX_KEPT_DRAWS = 50_000_000

# Building its two indexes anew would be half the cost of a small query.
_COLUMNS = pd.Index(["probability", "lower", "upper"])


class Query:
    """P(targets | evidence), with the evidence as positions among states.

    For `log_weights` each position may be an array, with an entry for each case.
    """

    def __init__(
        self, network: "Network", targets: Sequence[str], evidence: Mapping[str, Any]
    ) -> None:
        self.network, self.targets, self.evidence = network, tuple(targets), evidence
        sizes, graph = network.sizes, network.graph
        # A target stays free even if it was observed; a node with one state never is.
        self._fixed = {node: evidence.get(node, 0) for node in (*network.constants, *evidence)}
        for target in targets:
            self._fixed.pop(target, None)
        self._scopes = {
            node: tuple(each for each in graph.family(node) if each not in self._fixed)
            for node in graph.with_ancestors([*targets, *evidence])
        }
        # Tables cut off from the targets cancel, unless they make the evidence impossible.
        self._tables = self._linked_to([*targets], network.tables_with_zeros & self._scopes.keys())
        self._plan: Plan = plan([self._scopes[node] for node in self._tables], targets, sizes)

    @classmethod
    def asked(cls, network: "Network", target: Any, evidence: Any) -> "Query":
        """From the names of nodes and the labels of states."""
        several = isinstance(target, Iterable) and not isinstance(target, str)
        targets = [network.graph.find(name) for name in (target if several else [target])]
        if not targets or len(set(targets)) < len(targets):
            raise InputError(f"A query needs one or more different nodes, not {target!r}.")
        if not isinstance(evidence, Mapping | pd.Series | None):
            raise InputError(f"evidence is a dict from node to state, not {evidence!r}.")
        positions: dict[str, int] = {}
        for name, state in () if evidence is None else evidence.items():
            levels = network.levels[network.graph.find(name)]
            position = levels.find(state)
            if position < 0:
                raise InputError(
                    f"{levels.column!r} has no state {state!r}. "
                    f"Its states are {listing(levels.labels)}."
                )
            if positions.setdefault(levels.column, position) != position:
                raise InputError(f"The evidence gives two states of {levels.column!r}.")
        return cls(network, targets, positions)

    def log_weights(self, cases: int) -> Array:
        """Unnormalised, under the network's own tables: a row a case."""
        parts = []
        for block in self._plan.blocks(cases):
            weights = self._eliminate([self._known(node, block) for node in self._tables])
            parts.append(np.broadcast_to(weights, (block.stop - block.start, weights.shape[1])))
        return np.concatenate(parts)

    @cached_property
    def probabilities(self) -> Array:
        weights = self.log_weights(1)
        if weights.max() == -np.inf:
            levels = self.network.levels
            given = (f"{node}={levels[node].labels[at]}" for node, at in self.evidence.items())
            raise InputError(
                f"The evidence has probability zero in this network, so nothing follows from it: "
                f"{listing(given)}. Correct it or leave some of it out."
            )
        return np.asarray(_normalised(weights)[0])

    def over_draws(self, count: int, draw: Callable[[str, Any, int], Array]) -> Array:
        """The probabilities under each of `count` draws of the tables, a row a draw.

        `draw(node, index, count)` gives logs of `table[index]`, with draws along a last axis.
        """
        answers = math.prod(self.network.sizes[target] for target in self.targets)
        most = min(MAX_INTERVAL_CELLS // self._plan.cells, MAX_KEPT_DRAWS // answers)
        if count > most:
            raise InputError(
                f"This query is too wide for {count:,} draws; the limit for it is {most:,}. "
                "Ask for fewer, or for draws=0 (--draws 0) to go without an interval."
            )
        parts = []
        for block in self._plan.blocks(count):
            size = block.stop - block.start
            factors = [
                Factor(self._scopes[node], draw(node, self._index(node), size))
                for node in self._tables
            ]
            parts.append(_normalised(self._eliminate(factors)))
        return np.concatenate(parts)

    def table(self, lower: Any, upper: Any) -> pd.DataFrame:
        values = np.empty((len(self.probabilities), 3))
        values[:, 0], values[:, 1], values[:, 2] = self.probabilities, lower, upper
        return pd.DataFrame(values, self._states(), _COLUMNS.view(), copy=False)

    def _states(self) -> pd.Index:
        indexes = [self.network.indexes[target].view() for target in self.targets]
        return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_product(indexes)

    def _linked_to(self, nodes: list[str], tables: Iterable[str]) -> list[str]:
        """These tables, and all that a chain of free nodes links to them or to these nodes."""
        linked, seen = set(tables), set()
        nodes += [node for table in linked for node in self._scopes[table]]
        while nodes:
            if (node := nodes.pop()) not in seen:
                seen.add(node)
                for table in (node, *self.network.graph.children[node]):
                    if table in self._scopes:
                        linked.add(table)
                        nodes += self._scopes[table]
        return [table for table in self._scopes if table in linked]

    def _index(self, node: str) -> tuple[Any, ...]:
        return tuple(self._fixed.get(each, slice(None)) for each in self.network.graph.family(node))

    def _known(self, node: str, block: slice) -> Factor:
        """A table at the evidence of some cases."""
        logs, index = self.network.log_tables[node], self._index(node)
        by_case = [axis for axis, at in enumerate(index) if isinstance(at, np.ndarray)]
        if not by_case:
            return Factor(self._scopes[node], logs[index][..., np.newaxis])
        fixed = [axis for axis, at in enumerate(index) if not isinstance(at, slice)]
        at = [index[axis][block] if axis in by_case else index[axis] for axis in fixed]
        return Factor(self._scopes[node], np.moveaxis(logs, fixed, range(-len(at), 0))[..., *at])

    def _eliminate(self, factors: list[Factor]) -> Array:
        sizes = self.network.sizes
        for target in self.evidence.keys() & self.targets:
            is_observed = np.arange(sizes[target])[:, np.newaxis] == self.evidence[target]
            factors.append(Factor((target,), np.where(is_observed, 0.0, -np.inf)))
        return self._plan.run(factors).reshape(math.prod(sizes[n] for n in self.targets), -1).T


def _normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
