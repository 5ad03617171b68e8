"""The log probability of rows with gaps, as layers of sums that rows which look alike share.

Each layer sums one node out of the rows that lack it: variable elimination, for all rows at once.
Every array of numbers has a last axis of cases, such as chains or draws.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....core.errors import InputError
from ....core.types import Array
from ..network import Network
from ..statistics import distinct_rows

MAX_TERMS = 1_000_000


class Cells:
    """All the entries of all the tables along one axis. A row of a table is a run of them."""

    def __init__(self, network: Network) -> None:
        self.network = network
        tables = network.tables.values()
        *firsts, self.size = np.cumsum([0, *(table.size for table in tables)]).tolist()
        self.first = dict(zip(network.tables, firsts, strict=True))
        self.widths = np.concatenate([np.full(x.size // x.shape[-1], x.shape[-1]) for x in tables])
        self.starts = self.widths.cumsum() - self.widths
        self.row = np.repeat(np.arange(len(self.widths)), self.widths)

    def flat(self, tables: Mapping[str, Array]) -> Array:
        return np.concatenate([tables[node] for node in self.first], axis=None)[:, np.newaxis]

    def table(self, node: str, flat: Array) -> Array:
        shape, first = self.network.tables[node].shape, self.first[node]
        return flat[first : first + math.prod(shape)].reshape(*shape, *flat.shape[1:])

    def totals(self, flat: Array) -> Array:
        return np.add.reduceat(flat, self.starts)

    def shares(self, flat: Array) -> Array:
        return np.asarray(flat / self.totals(flat)[self.row])

    def log_draws(self, shapes: Array, rng: np.random.Generator) -> Array:
        """From a Dirichlet for each row, in the way that `log_shares` keeps from underflowing."""
        logs = np.log(rng.standard_gamma(shapes + 1))
        logs -= rng.standard_exponential(shapes.shape) / shapes
        logs -= np.maximum.reduceat(logs, self.starts)[self.row]
        return np.asarray(logs - np.log(self.totals(np.exp(logs)))[self.row])


class Layer(NamedTuple):
    """Each of the `sums` has a term for each of a node's `states`, a product of values `read`."""

    sums: slice
    states: int
    read: Array
    terms: Any
    readers: Any
    """The transpose of `terms`."""


@dataclass
class _Factor:
    """In each row: the place of its first value, or -1, and a stride for each missing node."""

    nodes: list[int]
    first: Array
    strides: Array


class Circuit:
    """Its values are the logs of the cells and then of the sums. `rows` adds up those of each row.

    `codes` has a column a node, and -1 for a gap.
    """

    def __init__(self, cells: Cells, codes: Array) -> None:
        network, graph = cells.network, cells.network.graph
        column = {node: at for at, node in enumerate(graph.nodes)}
        self.size, self.terms = cells.size, 0
        self.layers: list[Layer] = []
        self._sizes = np.array([network.sizes[node] for node in graph.nodes])

        # A gap with nothing seen below it sums to one, so its table drops out.
        needed, factors = codes >= 0, []
        for node in reversed(graph.nodes):
            family, own = [column[x] for x in graph.family(node)], needed[:, [column[node]]]
            needed[:, family] |= own
            strides = np.append(1, self._sizes[family][:0:-1]).cumprod()[::-1]
            first = np.where(own[:, 0], cells.first[node] + codes[:, family].clip(0) @ strides, -1)
            factors.append(_Factor(family, first, strides * (own & (codes[:, family] < 0))))
        for node in network.order:
            if (
                rows := np.flatnonzero(needed[:, column[node]] & (codes[:, column[node]] < 0))
            ).size:
                near = [factor for factor in factors if column[node] in factor.nodes]
                factors.append(self._sum_out(column[node], rows, near, node))
        self.rows = _incidence(np.column_stack([factor.first for factor in factors]), self.size)

    def upwards(self, logs: Array) -> tuple[Array, list[Array]]:
        """All the values, from those of the cells; and by layer each term's share of its sum."""
        values, shares = np.empty((self.size, logs.shape[1])), []
        values[: len(logs)] = logs
        for layer in self.layers:
            terms = (layer.terms @ values[layer.read]).reshape(-1, layer.states, logs.shape[1])
            peak = terms.max(axis=1, keepdims=True)
            terms -= peak
            total = np.exp(terms, out=terms).sum(axis=1, keepdims=True)
            terms /= total
            values[layer.sums] = (np.log(total) + peak)[:, 0]
            shares.append(terms)
        return values, shares

    def downwards(
        self, counts: Array, shares: Sequence[Array], split: Callable[[Array, Array], Array]
    ) -> Array:
        """Pass each sum's count of rows on to what it reads. `split` shares it among the terms."""
        counts = np.repeat(counts, shares[0].shape[-1], axis=1)
        for layer, own in zip(reversed(self.layers), reversed(shares), strict=True):
            by_term = split(counts[layer.sums], own).reshape(-1, counts.shape[1])
            counts[layer.read] += layer.readers @ by_term
        return counts

    def _sum_out(self, column: int, rows: Array, near: list[_Factor], node: str) -> _Factor:
        """Take from these rows the factors that hold the node, and return their sum over it."""
        keys = []
        for factor in near:
            holds = factor.strides[rows, factor.nodes.index(column)] > 0
            key = np.column_stack([factor.first[rows] + 1, factor.strides[rows]])
            keys.append(key * holds[:, np.newaxis])
            factor.first[rows[holds]], factor.strides[rows[holds]] = -1, 0
        distinct, which = distinct_rows(np.hstack(keys))
        keys = np.hsplit(distinct, np.cumsum([key.shape[1] for key in keys])[:-1])

        # Each distinct product is a table over its missing nodes, with this one varying fastest.
        spans: dict[int, Any] = {column: np.zeros(len(distinct), dtype=int)}
        for factor, key in zip(near, keys, strict=True):
            for other, stride in zip(factor.nodes, key.T[1:], strict=True):
                if stride.any():
                    spans[other] = np.where(stride, self._sizes[other], spans.get(other, 0))
        nodes, holds = list(spans), np.column_stack(list(spans.values()))
        lengths = holds.clip(1)
        self.terms += lengths.prod(axis=1, dtype=float).sum()
        if self.terms > MAX_TERMS:
            raise InputError(
                f"The gaps around {node!r} are too many to sum out: that takes more than "
                f"{MAX_TERMS:,} terms, the limit. Use fewer rows or a sparser graph, or leave out "
                "the nodes that are most often missing."
            )
        strides, counts = lengths.cumprod(axis=1) // lengths, lengths.prod(axis=1)
        starts, owner = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
        within = np.arange(len(owner)) - starts[owner]
        states = {x: within // strides[owner, i] % lengths[owner, i] for i, x in enumerate(nodes)}
        inputs = np.column_stack([key[owner, 0] - 1 for key in keys])
        for place, factor, key in zip(inputs.T, near, keys, strict=True):
            for other, stride in zip(factor.nodes, key.T[1:], strict=True):
                place += stride[owner] * states.get(other, 0)

        size, read = int(self._sizes[column]), np.unique(inputs[inputs >= 0])
        sums, terms = (
            slice(self.size, self.size + len(owner) // size),
            _incidence(inputs, self.size),
        )
        self.layers.append(Layer(sums, size, read, terms[:, read], terms[:, read].T.tocsr()))
        self.size, total = sums.stop, len(near[0].first)
        summed = _Factor(nodes[1:], np.full(total, -1), np.zeros((total, len(nodes) - 1), int))
        summed.first[rows] = sums.start + starts[which] // size
        summed.strides[rows] = (strides // size * (holds > 0))[which, 1:]
        return summed


def _incidence(places: Array, size: int) -> Any:
    """A sparse matrix with ones at each row's places, but for those of -1."""
    ends = np.append(0, (places >= 0).sum(axis=1).cumsum())
    return sparse.csr_array((np.ones(ends[-1]), places[places >= 0], ends), (len(places), size))
