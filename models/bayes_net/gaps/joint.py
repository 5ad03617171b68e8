"""The likelihood of a net's rows, and the counts that filling their gaps gives."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from ....core.types import Array
from .circuit import Cells, Circuit

_MANY_ROWS = 10


class Joint:
    """The density of the tables and the rows, in blocks that share no row of a table."""

    def __init__(
        self, cells: Cells, alpha: Array, counts: Array, rows: Array, times: Array
    ) -> None:
        self.cells, self.alpha, self.circuit = cells, alpha, Circuit(cells, rows)
        self.counts = (self.circuit.rows.T @ times)[:, np.newaxis]
        self.counts[: cells.size] += counts
        links = [(np.arange(cells.size), cells.starts[cells.row])]
        for layer in self.circuit.layers:
            terms, read = layer.terms.nonzero()
            links.append((layer.sums.start + terms // layer.states, layer.read[read]))
        ends, size = np.hstack(links), self.circuit.size
        graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size))
        _, block = connected_components(graph, directed=False)
        self.block, self.gappy_blocks = block[: cells.size], np.unique(block[cells.size :])
        self._by_block = sparse.csr_array((self.counts[:, 0], (block, np.arange(size))))
        self.sum_cells = sparse.csr_array(
            (np.ones(cells.size), (self.block, np.arange(cells.size)))
        )
        self.sum_rows = self.sum_cells[:, cells.starts]

    def log_likelihoods(self, logs: Array) -> tuple[Array, list[Array]]:
        """By block, with the circuit's shares."""
        values, shares = self.circuit.upwards(logs)
        return self._by_block @ values, shares

    def filled(
        self, shares: list[Array], rng: np.random.Generator | None = None
    ) -> tuple[Array, list[Array]]:
        """The counts of the cells and, by layer, of the terms. With no generator, their means."""
        terms: list[Array] = []

        def split(counts: Array, chances: Array) -> Array:
            if rng is None:
                return np.asarray(counts[:, np.newaxis] * chances)
            terms.insert(0, rng.multinomial(counts.astype(np.int64), chances.mT).mT)
            return terms[0]

        return self.circuit.downwards(self.counts, shares, split)[: self.cells.size], terms

    def log_normalisers(self, shapes: Array) -> Array:
        """Of Dirichlets, by block."""
        by_row = self.cells.totals(gammaln(shapes)) - gammaln(self.cells.totals(shapes))
        return np.asarray(self.sum_rows @ by_row)

    @cached_property
    def lone_gaps(self) -> list[tuple[int, int, Array]]:
        """The sums over one node that many rows share: layer, place, and each term's cells."""
        found = []
        for number, layer in enumerate(self.circuit.layers):
            for at in np.flatnonzero(self.counts[layer.sums] >= _MANY_ROWS).tolist():
                read = layer.read[layer.terms[at * layer.states : (at + 1) * layer.states].indices]
                if read.max() < self.cells.size:
                    found.append((number, at, read.reshape(layer.states, -1)))
        return found
