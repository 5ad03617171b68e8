"""Blocks whose entries are independent given the remainder: rates, shares and labels.

The likelihood of each entry is read off the graph by holding the variable at a few probes.
"""

from collections.abc import Iterator

import numpy as np

from ....core.types import Array
from .block import Block, Conditional, Misfit, a_few
from .circuit import ZERO
from .expansion import Total
from .function import Function
from .graph import Graph
from .priors import Prior

_ONE_AT_A_TIME = 24
_REACHES = 1, 1, 1, 3, 3, 10, 10, 30


class Entries:
    """One variable's posterior, as slots."""

    def __init__(self, graph: Graph, name: str, prior: Prior, likelihoods: list[Array]) -> None:
        self.name, self.prior, self.slots = name, prior, graph.values[name].ravel()
        self.log_integral, self.posterior = prior.updated(graph.circuit, np.array(likelihoods))


def read_entries(graph: Graph, priors: dict[str, Prior]) -> tuple[list[Entries], set[int]]:
    """The variables' posteriors, and the terms that they take care of. Or else `Misfit`."""
    circuit = graph.circuit
    own = {name: graph.term_names.index(name) for name in priors}
    touched = {
        name: graph.terms_with(circuit.spread(graph.values[name])) | {own[name]} for name in priors
    }
    if any(own[name] in touched[other] for name in priors for other in priors if other != name):
        raise Misfit
    terms = set().union(*touched.values())
    read = sorted(terms - {own[name] for name, prior in priors.items() if not prior.is_probed})

    def leaves(held: dict[str, Array]) -> Array:
        return np.concatenate([np.empty(0, np.intp), *graph.retrace(read, held)])

    base = {name: prior.held(0) for name, prior in priors.items()}
    at_base, found = leaves(base), []
    unowned = np.ones(len(at_base))
    for name, prior in priors.items():
        sums = [np.full(prior.units, ZERO) for _ in prior.probes]
        for moved, owners in _colours(graph, name, prior, graph.slots_of(read)):
            mine = owners >= 0
            unowned -= mine
            for at in range(len(sums)):
                probed = leaves(base | {name: prior.held(at * moved)}) if at else at_base
                part = circuit.combine(owners[mine], np.ones(mine.sum()), probed[mine], prior.units)
                sums[at] = circuit.apply(np.add, sums[at], part)
        found.append(Entries(graph, name, prior, sums))
    shared = circuit.combine(np.zeros(len(at_base), int), unowned, at_base, 1)
    found[0].log_integral = np.append(found[0].log_integral, shared)
    _try_out(graph, found, terms)
    return found, terms


def _colours(graph: Graph, name: str, prior: Prior, leaves: Array) -> Iterator[tuple[Array, Array]]:
    """Units that can be probed together, and for each leaf the one it depends on, or -1."""
    slots, units = graph.values[name].reshape(prior.units, -1), np.arange(prior.units)
    last = graph.circuit.spread(slots, units[:, None] + 1)[leaves] - 1
    first = prior.units - graph.circuit.spread(slots, prior.units - units[:, None])[leaves]
    if (first >= last).all():
        yield np.ones(prior.units, int), last
    elif prior.units > _ONE_AT_A_TIME or prior.is_probed:
        raise Misfit
    else:
        for unit in units:
            yield (
                (units == unit).astype(int),
                np.where(graph.circuit.spread(slots[unit])[leaves], unit, -1),
            )


def _try_out(graph: Graph, found: list[Entries], terms: set[int]) -> None:
    """Bayes' rule at the example point, with the variables moved about."""
    values, rng = graph.circuit.values, np.random.default_rng(0)
    joint = Function(
        graph.circuit, np.concatenate([each.slots for each in found]), graph.slots_of(terms)
    )
    expected, compared = sum(values[each.log_integral].sum() for each in found), 0
    for reach in _REACHES:
        drawn = [each.prior.draw(values[each.posterior][..., None], rng, reach) for each in found]
        parts, log_density = (
            joint(np.vstack([x for x, _ in drawn])),
            sum(float(q[0]) for _, q in drawn),
        )
        if np.isfinite(log_density):
            gap = abs(parts.sum() - log_density - expected)
            if not gap <= 1e-7 * (np.abs(parts).sum() + abs(expected) + 1) < np.inf:
                raise Misfit
            compared += 1
    if not compared and not all(np.isfinite(values[each.posterior]).all() for each in found):
        raise Misfit


class Entrywise(Block):
    def __init__(self, graph: Graph, entries: Entries, terms: set[int], inputs: Array) -> None:
        self.prior, self.slots, self.names, self.terms = (
            entries.prior,
            entries.slots,
            [entries.name],
            terms,
        )
        self.kind, self.family, self.shape = (
            self.prior.kind,
            self.prior.family,
            entries.posterior.shape,
        )
        self.total = Total.of(graph.circuit, inputs, entries.log_integral)
        self.posterior = Function(graph.circuit, inputs, entries.posterior.ravel())
        self.watched = Function(
            graph.circuit, inputs, entries.posterior[:, a_few(self.prior.units)].ravel()
        )
        self.size, self.work = self.total.features.size, self.total.features.work

    def given(self, remainder: Array) -> "_Given":
        return _Given(self, remainder)


class _Given(Conditional):
    def __init__(self, block: Entrywise, remainder: Array) -> None:
        self._block, self._remainder = block, remainder
        self.log_integral, self.noise = block.total(remainder)

    def draw(self, rng: np.random.Generator, reach: float = 1.0) -> tuple[Array, Array]:
        return self._block.prior.draw(self._run(self._block.posterior), rng, reach)

    def arguments(self) -> tuple[Array, ...]:
        return self._block.prior.arguments(self._run(self._block.posterior))

    def glance(self) -> tuple[Array, Array]:
        means, variances = self._block.family.moments(
            *self._block.prior.arguments(self._run(self._block.watched))
        )
        return means[a_few(len(means))], np.sqrt(variances[a_few(len(means))])

    def _run(self, function: Function) -> Array:
        return function(self._remainder).reshape(self._block.shape[0], -1, self._remainder.shape[1])
