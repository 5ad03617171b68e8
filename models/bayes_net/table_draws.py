"""Draws of just that part of a table which a query reads, as logs so that none underflows."""

from typing import Any

import numpy as np
from scipy.special import log_softmax

from ...core.laws.families.dirichlet_rows import DirichletRows
from ...core.types import Array


def log_draws(
    table: DirichletRows, index: tuple[Any, ...], count: int, rng: np.random.Generator
) -> Array:
    """Logs of `table[index]`, with the draws along a last axis."""
    *parents, state = index
    rows = table.counts[*parents] + table.alpha
    if isinstance(state, slice):
        return _log_dirichlet(rows, count, rng)
    if rows.shape[-1] == 1:
        return np.zeros((*rows.shape[:-1], count))
    # One entry of a Dirichlet is a Beta, whatever the number of states.
    pairs = np.stack([rows[..., state], np.delete(rows, state, axis=-1).sum(axis=-1)], axis=-1)
    return _log_dirichlet(pairs, count, rng)[..., 0, :]


def _log_dirichlet(concentrations: Array, count: int, rng: np.random.Generator) -> Array:
    shapes, size = concentrations[..., np.newaxis], (*concentrations.shape, count)
    if concentrations.min() >= 1:
        gammas = rng.standard_gamma(shapes, size)
        gammas /= gammas.sum(axis=-2, keepdims=True)
        return np.log(gammas, out=gammas)
    # A gamma of small shape underflows. It is one of shape + 1 times a uniform to the 1 / shape.
    logs = np.log(rng.standard_gamma(shapes + 1, size)) - rng.standard_exponential(size) / shapes
    return np.asarray(log_softmax(logs, axis=-2))
