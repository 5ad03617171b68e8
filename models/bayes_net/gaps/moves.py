"""Long steps through what the data leave open, where Gibbs needs about a sweep for each row."""

from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from ....core.laws.families.dirichlet import log_shares
from ....core.types import Array
from .joint import Joint

_SLOW = 15


def slow_directions(counts: Array, rng: np.random.Generator) -> Array:
    """Where the counts range far more widely than a sweep moves them, as the data say little."""
    sample = counts[:, rng.choice(counts.shape[1], 256, replace=False)]
    centre = sample.mean(axis=1, keepdims=True)
    offsets = (sample - centre) / np.sqrt(sample.shape[1]) * (sample.var(axis=1) > centre.T).T
    _, sizes, mixes = np.linalg.svd(offsets / np.sqrt(centre + 1), full_matrices=False)
    return np.asarray(offsets @ mixes[sizes**2 > _SLOW].T)


def jump(
    joint: Joint, logs: Array, slow: Array, lengths: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A Metropolis step in each block, along the slow directions, and where it was taken.

    Tables that fit the rows equally well lie on a curve, but their counts nearly on a line. So each
    row of a table is given a Gamma total near its expected count, and the products take the step.
    """
    cells = joint.cells

    def weigh(logs: Array) -> tuple[Array, Array]:
        heights, shares = joint.log_likelihoods(logs)
        shapes = 1 + cells.totals(joint.alpha + joint.filled(shares)[0])
        return heights + joint.sum_cells @ ((joint.alpha - 1) * logs), shapes

    def of_totals(totals: Array, shapes: Array) -> Any:
        powers = shapes - cells.widths[:, np.newaxis]  # The Jacobian of the products is in here.
        return joint.sum_rows @ (powers * np.log(totals) - totals - gammaln(shapes))

    heights, shapes = weigh(logs)
    totals = rng.standard_gamma(shapes)
    products = np.exp(logs) * totals[cells.row]
    lengths = lengths * np.exp(rng.uniform(-1, 0.7, heights.shape))
    step = slow @ rng.standard_normal((slow.shape[1], logs.shape[1])) * lengths[joint.block]
    is_inside = joint.sum_cells @ (products + step < 0) == 0
    step *= is_inside[joint.block]
    new_totals = totals + cells.totals(step)
    moved = np.log(products + step, out=logs + np.log(totals)[cells.row], where=step != 0)
    moved -= np.log(new_totals)[cells.row]
    new_heights, new_shapes = weigh(moved)
    gain = new_heights + of_totals(new_totals, new_shapes) - heights - of_totals(totals, shapes)
    taken = is_inside & (gain > -rng.standard_exponential(gain.shape))
    return np.where(taken[joint.block], moved, logs), taken


def reshare(joint: Joint, counts: Array, terms: list[Array], rng: np.random.Generator) -> None:
    """A Metropolis step, in place, that shares the rows of one gap afresh among its states.

    The proposal is a Pólya urn on each state's emptiest cell. Under a small prior count the
    posterior piles up where such cells are empty, which no jump could hit.
    """
    layer, at, cells = joint.lone_gaps[rng.integers(len(joint.lone_gaps))]
    old, proposed = terms[layer][at], counts.copy()
    proposed[cells] -= old[:, np.newaxis]
    urn = (joint.alpha + proposed)[cells].min(axis=1)
    new = rng.multinomial(old.sum(axis=0), softmax(log_shares(urn.T, 1, rng)[..., 0], axis=1)).T
    proposed[cells] += new[:, np.newaxis]
    after, before = (joint.log_normalisers(joint.alpha + each) for each in (proposed, counts))
    gain = (after - before).sum(axis=0) - (gammaln(urn + new) - gammaln(urn + old)).sum(axis=0)
    np.copyto(counts, proposed, where=gain > -rng.standard_exponential(gain.shape))
