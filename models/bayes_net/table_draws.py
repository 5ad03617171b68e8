"""Draws of just that part of a table which a query reads, as logs so that none underflows."""

from typing import Any

import numpy as np

from ...core.laws.families.dirichlet import Dirichlet, log_shares
from ...core.types import Array


def log_draws(
    table: Dirichlet, index: tuple[Any, ...], count: int, rng: np.random.Generator
) -> Array:
    """Logs of `table[index]`, with the draws along a last axis."""
    *parents, state = index
    rows = table.counts[*parents] + table.alpha
    if isinstance(state, slice):
        return log_shares(rows, count, rng)
    if rows.shape[-1] == 1:
        return np.zeros((*rows.shape[:-1], count))
    # One entry of a Dirichlet is a Beta, whatever the number of states.
    pairs = np.stack([rows[..., state], np.delete(rows, state, axis=-1).sum(axis=-1)], axis=-1)
    return log_shares(pairs, count, rng)[..., 0, :]
