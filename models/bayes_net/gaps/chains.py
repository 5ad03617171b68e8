"""Gibbs chains that fill the gaps in: draw tables given the counts, and counts given the tables."""

from typing import NamedTuple

import numpy as np

from ....core.types import Array
from .joint import Joint
from .moves import jump, reshare, slow_directions

CHAINS = 32
AIM, TRUSTED = 0.015, 0.1
"""Errors of means, in sds. Chains that never move give one of CHAINS ** -0.5, which is 0.18."""
# Work is counted in terms and cells, so that the answer does not depend on the machine's speed.
_WORK, _MOST_WORK, _OVERHEAD = 1.5e6, 2e7, 40
_KEPT_NUMBERS, _TAKEN = 10_000_000, 0.25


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
                logs, moved = jump(joint, logs, slow, lengths, rng)
                taken += moved.mean(axis=1, keepdims=True) / sweeps
            counts, terms = joint.filled(joint.circuit.upwards(logs)[1], rng)
            if slow.size and joint.lone_gaps:
                reshare(joint, counts, terms, rng)
            if sweep % -(-sweeps // most) == 0:
                kept.append(counts)
        found = _summarised(joint, np.hstack(kept[len(kept) % 2 :]))
        work += sweeps * cost * (4 if slow.size else 1)
        error = found.errors.max()
        if sweeps > 16 and (error < AIM or work > (_WORK if error < TRUSTED else _MOST_WORK) / 2):
            return found
        if slow.size:
            lengths = (lengths * (taken / _TAKEN).clip(0.3, 1.5)).clip(max=1)
        sweeps, slow = 2 * sweeps, slow_directions(found.counts, rng)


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
