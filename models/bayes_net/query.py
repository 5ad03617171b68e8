"""A conditional probability, asked of known tables or of draws of them."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...core.errors import InputError, listing
from ...core.types import Array
from .elimination import Factor, Plan, plan, small_sum

if TYPE_CHECKING:
    from .network import Network

MAX_INTERVAL_CELLS = 5_000_000_000
MAX_KEPT_DRAWS = 50_000_000
DEFAULT_DRAWS, _FEWEST_DRAWS, _QUICK_CELLS = 4_000, 400, 40_000_000

# Building its two indexes anew would be half the cost of a small query.
_COLUMNS = pd.Index(["probability", "lower", "upper"])
_ALL = slice(None)


type Tables = Callable[[str, Any, slice], Array]
"""From a node, an index and some cases to the logs of `table[index]`, the cases on a last axis."""


class Query:
    """P(targets | evidence), with the evidence as positions among states.

    For `log_weights` each position may be an array, with an entry for each case. The evidence on
    the nodes `forced` was set by an intervention, so their own tables play no part.
    """

    def __init__(
        self,
        network: "Network",
        targets: Sequence[str],
        evidence: Mapping[str, Any],
        forced: Collection[str] = (),
    ) -> None:
        self.network, self.targets, self.evidence = network, tuple(targets), evidence
        graph = network.graph
        # A target stays free even if it was observed; a node with one state never is.
        self._fixed = fixed = {**dict.fromkeys(network.constants, 0), **evidence}
        for target in targets:
            fixed.pop(target, None)
        self._scopes = {
            node: tuple([each for each in graph.family(node) if each not in fixed])
            for node in graph.with_ancestors([*(targets or graph.nodes), *evidence], forced)
        }
        self._tables = list(self._scopes)
        if targets:
            # Tables cut off from the targets cancel, unless they make the evidence impossible.
            with_zeros = network.tables_with_zeros & self._scopes.keys()
            self._tables = self._linked_to([*targets], with_zeros)

    @classmethod
    def asked(cls, network: "Network", target: Any, evidence: Any, do: Any) -> "Query":
        """From the names of nodes and the labels of states."""
        several = not isinstance(target, str) and isinstance(target, Iterable)
        targets = [network.graph.find(name) for name in (target if several else [target])]
        if not targets or len(set(targets)) < len(targets):
            raise InputError(f"A query needs one or more different nodes, not {target!r}.")
        return cls(network, targets, *network.positions(evidence, do))

    def of_dependent_tables(self) -> "Query":
        """For a mixture, whose cases are weighed even by evidence cut off from the targets."""
        whole = copy(self)
        whole._tables = list(self._scopes)
        vars(whole).pop("_plan", None)
        return whole

    def log_weights(self, cases: int, tables: Tables | None = None) -> Array:
        """Unnormalised, a row a case. By default the tables are the network's own."""
        read, parts = tables or self._known, []
        for block in self._plan.blocks(cases):
            weights = self._eliminate(self._factors(read, block))
            parts.append(np.broadcast_to(weights, (block.stop - block.start, weights.shape[1])))
        return np.concatenate(parts)

    def probabilities(self) -> Array:
        if self.evidence.keys().isdisjoint(self.targets) and (small := self._small()) is not None:
            return small
        weights = self.log_weights(1)[0]
        self._require_possible(weights.max())
        return np.asarray(softmax(weights))

    def likeliest(self) -> dict[str, int]:
        """With no targets: the positions that are together the likeliest, for all the nodes."""
        chosen, height = self._plan.likeliest(self._factors(self._known, slice(1)))
        self._require_possible(height)
        return self._fixed | chosen

    def affordable(self, draws: int) -> int:
        """The draws to make. Only the default number is lowered, where it would take seconds."""
        if draws == DEFAULT_DRAWS:
            draws = min(draws, max(_FEWEST_DRAWS, _QUICK_CELLS // self._plan.cells))
        answers = math.prod(self.network.sizes[target] for target in self.targets)
        most = min(MAX_INTERVAL_CELLS // self._plan.cells, MAX_KEPT_DRAWS // answers)
        if draws > most:
            raise InputError(
                f"This query is too wide for {draws:,} draws; the limit for it is {most:,}. "
                "Ask for fewer, or for draws=0 (--draws 0) to go without an interval."
            )
        return draws

    def table(self, probabilities: Array, lower: Any, upper: Any) -> pd.DataFrame:
        values = np.empty((len(probabilities), 3))
        values[:, 0], values[:, 1], values[:, 2] = probabilities, lower, upper
        return pd.DataFrame(values, self._states(), _COLUMNS.view(), copy=False)

    @cached_property
    def _plan(self) -> Plan:
        return plan([self._scopes[node] for node in self._tables], self.targets, self.network.sizes)

    def _small(self) -> Array | None:
        network, scopes = self.network, self._scopes
        summed = {each for node in self._tables for each in scopes[node]}.difference(self.targets)
        order = (*sorted(summed, key=network.order.__getitem__), *self.targets)
        tables = ((scopes[node], network.tables[node][self._index(node)]) for node in self._tables)
        return small_sum(tables, {node: network.sizes[node] for node in order}, len(self.targets))

    def _require_possible(self, log_probability: float) -> None:
        if log_probability == -np.inf:
            levels = self.network.levels
            given = (f"{node}={levels[node].labels[at]}" for node, at in self.evidence.items())
            raise InputError(
                f"The evidence has probability zero in this network, so nothing follows from it: "
                f"{listing(given)}. Correct it or leave some of it out."
            )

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
        return tuple([self._fixed.get(each, _ALL) for each in self.network.graph.family(node)])

    def _factors(self, read: Tables, block: slice) -> list[Factor]:
        return [Factor(self._scopes[x], read(x, self._index(x), block)) for x in self._tables]

    def _known(self, node: str, index: tuple[Any, ...], block: slice) -> Array:
        """A table at the evidence of some cases."""
        logs = self.network.log_tables[node]
        by_case = [axis for axis, at in enumerate(index) if isinstance(at, np.ndarray)]
        if not by_case:
            return np.asarray(logs[index][..., np.newaxis])
        fixed = [axis for axis, at in enumerate(index) if not isinstance(at, slice)]
        at = [index[axis][block] if axis in by_case else index[axis] for axis in fixed]
        return np.asarray(np.moveaxis(logs, fixed, range(-len(at), 0))[..., *at])

    def _eliminate(self, factors: list[Factor]) -> Array:
        sizes = self.network.sizes
        for target in self.evidence.keys() & self.targets:
            is_observed = np.arange(sizes[target])[:, np.newaxis] == self.evidence[target]
            factors.append(Factor((target,), np.where(is_observed, 0.0, -np.inf)))
        return self._plan.run(factors).reshape(math.prod(sizes[n] for n in self.targets), -1).T
