"""Gibbs chains that fill the gaps in: draw tables given the counts, and counts given the tables."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from ....core.types import Array
from .circuit import Cells, Circuit

CHAINS = 32
AIM, TRUSTED = 0.015, 0.1
"""Errors of means, in sds. Chains that never move give one of CHAINS ** -0.5, which is 0.18."""
# Work is counted in terms and cells, so that the answer does not depend on the machine's speed.
_WORK, _MOST_WORK, _OVERHEAD = 1.5e6, 2e7, 40
_KEPT_NUMBERS, _SLOW, _TAKEN = 10_000_000, 15, 0.25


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

    def filled(self, shares: list[Array], rng: np.random.Generator | None = None) -> Array:
        """The counts with the gaps filled in at random or, with no generator, in expectation."""

        def split(counts: Array, chances: Array) -> Array:
            if rng is None:
                return np.asarray(counts[:, np.newaxis] * chances)
            return rng.multinomial(counts.astype(np.int64), chances.mT).mT

        return self.circuit.downwards(self.counts, shares, split)[: self.cells.size]


class Fillings(NamedTuple):
    counts: Array
    """A column for each filling: the chains in turn, sweep after sweep."""
    means: Array
    sds: Array
    errors: Array
    """Of each cell's mean, in sds."""


def fill(joint: Joint, rng: np.random.Generator) -> Fillings:
    """Runs of doubling length, each the warm-up of the next, until one is precise enough."""
    cells = joint.cells
    counts = np.repeat(joint.counts[: cells.size] + 1, CHAINS, axis=1)
    most = int(np.clip(_KEPT_NUMBERS // counts.size, 8, 256))
    cost = joint.circuit.terms + cells.size + _OVERHEAD * (len(joint.circuit.layers) + 2)
    sweeps, work, slow = 16, 0.0, np.zeros((cells.size, 0))
    lengths = np.full((joint.block.max() + 1, 1), 0.7)
    while True:
        kept, taken = [], np.zeros(lengths.shape)
        for sweep in range(1, sweeps + 1):
            logs = cells.log_draws(joint.alpha + counts, rng)
            if slow.size:
                logs, moved = _jump(joint, logs, slow, lengths, rng)
                taken += moved.mean(axis=1, keepdims=True) / sweeps
            counts = joint.filled(joint.circuit.upwards(logs)[1], rng)
            if sweep % -(-sweeps // most) == 0:
                kept.append(counts)
        found = _summarised(joint, np.hstack(kept[len(kept) % 2 :]))
        work += sweeps * cost * (3 if slow.size else 1)
        error = found.errors.max()
        if sweeps > 16 and (error < AIM or work > (_WORK if error < TRUSTED else _MOST_WORK) / 2):
            return found
        if slow.size:
            lengths = (lengths * (taken / _TAKEN).clip(0.3, 1.5)).clip(max=1)
        sweeps, slow = 2 * sweeps, _slow_directions(found.counts, rng)


def _summarised(joint: Joint, counts: Array) -> Fillings:
    """The error is the spread among chains, or their common drift if that is more than chance."""
    shapes = joint.alpha + counts
    totals = joint.cells.totals(shapes)[joint.cells.row]
    shares = shapes / totals
    sds = np.sqrt(shares.var(axis=1) + (shares * (1 - shares) / (totals + 1)).mean(axis=1))
    halves = shares.reshape(len(shares), 2, -1, CHAINS).mean(axis=2)
    spread = halves.mean(axis=1).std(axis=1, ddof=1) / np.sqrt(CHAINS)
    drift = np.abs(np.diff(halves.mean(axis=2))[:, 0]) / 6
    return Fillings(counts, shares.mean(axis=1), sds, np.maximum(spread, drift) / sds.clip(1e-300))


def _slow_directions(counts: Array, rng: np.random.Generator) -> Array:
    """Where the counts range far more widely than a sweep moves them, as the data say little."""
    sample = counts[:, rng.choice(counts.shape[1], 256, replace=False)]
    centre = sample.mean(axis=1, keepdims=True)
    offsets = (sample - centre) / np.sqrt(sample.shape[1]) * (sample.var(axis=1) > centre.T).T
    _, sizes, mixes = np.linalg.svd(offsets / np.sqrt(centre + 1), full_matrices=False)
    return np.asarray(offsets @ mixes[sizes**2 > _SLOW].T)


def _jump(
    joint: Joint, logs: Array, slow: Array, lengths: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A Metropolis step in each block, along the slow directions, and where it was taken.

    Tables that fit the rows equally well lie on a curve, but their counts nearly on a line. So each
    row of a table is given a Gamma total near its expected count, and the products take the step.
    """
    cells = joint.cells

    def weigh(logs: Array) -> tuple[Array, Array]:
        heights, shares = joint.log_likelihoods(logs)
        shapes = 1 + cells.totals(joint.alpha + joint.filled(shares))
        return heights + joint.sum_cells @ ((joint.alpha - 1) * logs), shapes

    def of_totals(totals: Array, shapes: Array) -> Any:
        powers = shapes - cells.widths[:, np.newaxis]  # The Jacobian of the products is in here.
        return joint.sum_rows @ (powers * np.log(totals) - totals - gammaln(shapes))

    heights, shapes = weigh(logs)
    totals = rng.standard_gamma(shapes)
    products = np.exp(logs) * totals[cells.row]
    lengths = lengths * np.exp(rng.uniform(-1, 0.7, heights.shape))
    step = slow @ rng.standard_normal((slow.shape[1], CHAINS)) * lengths[joint.block]
    is_inside = joint.sum_cells @ (products + step < 0) == 0
    step *= is_inside[joint.block]
    new_totals = totals + cells.totals(step)
    moved = np.log(products + step, out=logs + np.log(totals)[cells.row], where=step != 0)
    moved -= np.log(new_totals)[cells.row]
    new_heights, new_shapes = weigh(moved)
    gain = new_heights + of_totals(new_totals, new_shapes) - heights - of_totals(totals, shapes)
    taken = is_inside & (gain > -rng.standard_exponential(gain.shape))
    return np.where(taken[joint.block], moved, logs), taken
