"""The entries of Wishart and inverse-Wishart matrices. SciPy has only those on the diagonal."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import stats

from ...types import Array
from .family import Marginal

_DRAWS, _NODES = 20_000, 65


def cholesky(matrix: Array) -> Array | None:
    """The lower factor, or None. Symmetry is judged on correlations, so units do not matter."""
    if not (np.abs(matrix - matrix.mT) <= 1e-8 * _sizes(matrix)).all():
        return None
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None


def precision_marginal(df: float, scale: Array) -> Marginal:
    only = np.where(np.eye(len(scale)), 1, np.nan)
    moments = df * scale, np.sqrt(df) * np.hypot(scale, _sizes(scale))
    return Marginal(stats.gamma, {"a": only * df / 2, "scale": only * scale * 2}, moments)


def covariance_marginal(dof: Array, scale: Array) -> Marginal:
    only = np.where(np.eye(scale.shape[-1]), 1, np.nan)
    arguments = {"a": only * dof / 2, "scale": only * scale / 2}
    if only.size == 1:
        return Marginal(stats.invgamma, arguments)
    sizes = _sizes(scale)
    correlation = np.clip(scale / sizes, -1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(dof > 2, scale / (dof - 2), only * np.inf)
        variance = (dof * correlation**2 + dof - 2) / ((dof - 1) * (dof - 4))
        sd = np.where(dof > 4, sizes * np.sqrt(variance) / (dof - 2), np.abs(mean) + np.inf)
    quantiles = partial(_all_quantiles, dof, correlation, sizes)
    return Marginal(stats.invgamma, arguments, (mean, sd), quantiles)


def _all_quantiles(dof: Array, correlation: Array, sizes: Array, chances: Sequence[float]) -> Array:
    members = zip(dof.flat, correlation.reshape(-1, *sizes.shape[-2:]), strict=True)
    quantiles = np.stack([_quantiles(*each, chances) for each in members], axis=1)
    return np.asarray(sizes * quantiles.reshape(-1, *sizes.shape))


def _quantiles(dof: float, correlation: Array, probabilities: Sequence[float]) -> Array:
    """From exact draws of each entry alone, which cost far less than draws of whole matrices.

    An entry is a variance times an independent regression slope. Up to its size, that depends on
    the entry only through the scale's correlation, so many entries share a grid of correlations.
    """
    rng = np.random.default_rng(0)
    precision = rng.chisquare(dof, _DRAWS)
    noise = rng.standard_t(dof + 1, _DRAWS) / np.sqrt(dof + 1)
    nodes = np.unique(correlation)
    if len(nodes) > _NODES:
        nodes = np.sin(np.linspace(-np.pi / 2, np.pi / 2, _NODES))
    draws = (nodes[:, None] + np.sqrt(1 - nodes**2)[:, None] * noise) / precision
    quantiles = np.quantile(draws, probabilities, axis=1)
    return np.stack([np.interp(correlation, nodes, each) for each in quantiles])


def _sizes(matrix: Array) -> Array:
    sd = np.sqrt(np.abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
    return np.asarray(sd[..., :, np.newaxis] * sd[..., np.newaxis, :])
