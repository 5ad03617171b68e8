"""Which unknowns form blocks. The largest variables choose first, and blocks share no term."""

from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ....core.types import Array
from .block import Misfit
from .entrywise import Entries, read_entries
from .expansion import NONLINEAR, degrees
from .graph import Graph
from .priors import Prior, prior_of

_SPLIT = 12
"""A vector of up to this many entries may be linear in some of them only."""


class Structure(NamedTuple):
    linear: dict[str, Array]
    """Masks of the coordinates that are linear-Gaussian."""
    entries: list[tuple[Entries, set[int]]]
    left: dict[str, Array]
    """Masks of the entries that remain."""
    obstacles: dict[str, tuple[str, str]]
    """For a variable that remains: a kind of obstacle, and the term in which it lies."""


def propose(graph: Graph, barred: Container[str]) -> Structure:
    proposal = _Proposal(graph)
    order = sorted(
        graph.rvs, key=lambda name: (-graph.values[name].size, name not in graph.coordinates)
    )
    for name in order:
        if name in barred or name in graph.aside or not graph.values[name].size:
            continue
        if name in graph.coordinates:
            proposal.offer_linear(name)
        elif prior := prior_of(graph, name):
            proposal.offer_entrywise(name, prior)
    entries = [(each, terms) for _, found, terms in proposal.groups for each in found]
    covered = {each.name for each, _ in entries} | {
        n for n, mask in proposal.linear.items() if mask.all()
    }
    left = {
        name: ~proposal.linear.get(name, np.zeros(slots.shape, dtype=bool))
        for name, slots in graph.values.items()
        if name not in covered and name not in graph.aside and slots.size
    }
    return Structure(proposal.linear, entries, left, proposal.obstacles)


class _Proposal:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.linear, self.linear_terms = graph, dict[str, Array](), set[int]()
        self.groups: list[tuple[dict[str, Prior], list[Entries], set[int]]] = []
        self.obstacles: dict[str, tuple[str, str]] = {}

    def offer_linear(self, name: str) -> None:
        free = self.graph.coordinates[name]
        if self._accept_linear(name, np.ones(free.shape, dtype=bool)):
            return
        if 1 < free.size <= _SPLIT and free is self.graph.values[name]:
            for slot in free.flat:
                self._accept_linear(name, (free == slot) | self.linear.get(name, False))

    def _accept_linear(self, name: str, mask: Array) -> bool:
        graph, trial = self.graph, self.linear | {name: mask}
        found = degrees(
            graph.circuit, np.concatenate([graph.coordinates[n][m] for n, m in trial.items()])
        )
        terms = graph.terms_with(found)
        shared = terms & set().union(*(group[2] for group in self.groups))
        if nonlinear := graph.terms_with(found == NONLINEAR):
            own = graph.term_names.index(name) in nonlinear
            self.obstacles[name] = "prior" if own else "nonlinear", graph.term_names[min(nonlinear)]
        elif shared:
            self.obstacles[name] = "shared", graph.term_names[min(shared)]
        else:
            self.linear, self.linear_terms = trial, terms
        return not (nonlinear or shared)

    def offer_entrywise(self, name: str, prior: Prior) -> None:
        graph = self.graph
        terms = graph.terms_with(graph.circuit.spread(graph.values[name]))
        meets = [group for group in self.groups if group[2] & terms]
        priors = {n: each for group in meets for n, each in group[0].items()} | {name: prior}
        shared = terms & self.linear_terms.union(*(group[2] for group in meets))
        if not terms & self.linear_terms and not (
            meets and any(each.is_probed for each in priors.values())
        ):
            with suppress(Misfit):
                group = priors, *read_entries(graph, priors)
                self.groups = [each for each in self.groups if not each[2] & terms] + [group]
                return
        self.obstacles[name] = (
            "shared" if shared else "unpaired",
            graph.term_names[max(shared or terms, default=0)],
        )
