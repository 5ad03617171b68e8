"""The evidence of rows with gaps, block by block, by bridge sampling (Meng and Wong, 1996)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp

from ....core.types import Array
from .chains import CHAINS, Fillings
from .joint import Joint

_COMPONENTS, _POINTS, _MOST_TERMS = 512, 2_048, 20_000_000


def log_evidence(joint: Joint, found: Fillings, rng: np.random.Generator) -> tuple[float, float]:
    """The estimate and its error.

    The known density is half one Dirichlet with the posterior's moments, which suits many mild
    gaps, and half the mixture over the even chains, which suits a ridge. The odd chains draw.
    """
    cells, means = joint.cells, found.means[:, np.newaxis]
    even, odd = (joint.alpha + found.counts[:, start::2] for start in (0, 1))
    count = int(np.clip(_MOST_TERMS // (joint.circuit.terms + cells.size), 128, _POINTS))
    worth = cells.totals(found.means * (1 - found.means)) / cells.totals(found.sds**2).clip(1e-300)
    matched = means * (worth - 1).clip(cells.totals(joint.alpha)[:, 0])[cells.row, np.newaxis]
    known = np.hstack([matched, even[:, rng.choice(even.shape[1], _COMPONENTS)]])
    weights = np.append(0.5, np.full(_COMPONENTS, 0.5 / _COMPONENTS))
    ours = odd[:, np.resize(rng.permutation(odd.shape[1]), count)]
    theirs = known[:, rng.choice(len(weights), count, p=weights)]
    logs = cells.log_draws(np.hstack([ours, theirs]), rng)
    parts = np.hsplit(logs, range(CHAINS, 2 * count, CHAINS))
    likelihoods = np.hstack([joint.log_likelihoods(part)[0] for part in parts])

    by_block, variance = joint.log_normalisers(joint.alpha + joint.counts[: cells.size])[:, 0], 0.0
    offsets = np.log(weights) - joint.log_normalisers(known)
    for block in joint.gappy_blocks:
        own = joint.block == block
        kernels = (known[own] - joint.alpha[own]).T @ logs[own]
        ratios = likelihoods[block] - logsumexp(kernels + offsets[block, :, np.newaxis], axis=0)
        # Draws that follow each other in a chain are worth less than independent ones.
        dependence = max(1, count * found.errors[own].max() ** 2)
        by_block[block], error = _bridge(ratios[:count], ratios[count:], dependence)
        variance += error**2
    return float(by_block.sum() - joint.log_normalisers(joint.alpha).sum()), float(
        np.sqrt(variance)
    )


def _bridge(ours: Array, theirs: Array, dependence: float) -> tuple[float, float]:
    """From the log ratio of the densities at draws of each, whose means enclose the answer."""

    def imbalance(x: float) -> float:
        return float(logsumexp(log_expit(x - ours)) - logsumexp(log_expit(theirs - x)))

    both = np.append(ours, theirs)
    found = brentq(imbalance, both.min() - 1, both.max() + 1, maxiter=500)
    overlap = np.exp(log_expit(both - found) + log_expit(found - both)).sum()
    error = np.sqrt(dependence * max(1 / max(overlap, 1e-300) - 4 / len(both), 0))
    return found, error if overlap > 1 else min(error, abs(ours.mean() - theirs.mean()) / 2)
