"""The marginal of each mean and each entry of a covariance under normal-inverse-Wisharts."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.parameters import Parameter
from ...core.types import Array

_DRAWS, _NODES = 20_000, 65


def joint_marginals(
    blocks: Sequence[NormalInverseWishart], classes: list[str], names: Sequence[str], shared: bool
) -> list[Parameter]:
    mean = np.vstack([each.mean for each in blocks])
    kappa = np.concatenate([each.kappa for each in blocks])[:, None]
    scale = np.stack([each.scale for each in blocks])
    dof = np.array([[each.df - each.dimension + 1] for each in blocks])
    spread = np.sqrt(np.diagonal(scale, axis1=1, axis2=2) / (kappa * dof))
    by_class, by_feature = {"class": classes}, {"feature": list(names)}
    mu = Parameter("mu", stats.t, {"df": dof, "loc": mean, "scale": spread}, by_class | by_feature)

    def shaped(values: Array) -> Array:
        return np.asarray(values[0] if shared else values)

    def drawn_quantiles(probabilities: Sequence[float]) -> Array:
        quantiles = np.stack([_covariance_quantiles(each, probabilities) for each in blocks])
        return quantiles[0] if shared else quantiles.swapaxes(0, 1)

    on_diagonal = np.where(np.eye(len(names)), 1, np.nan)
    Sigma = Parameter(
        "Sigma",
        stats.invgamma,
        {"a": shaped(on_diagonal * dof[..., None] / 2), "scale": shaped(on_diagonal * scale / 2)},
        ({} if shared else by_class) | by_feature | {"paired": list(names)},
        moments=(shaped(np.stack([*map(_mean, blocks)])), shaped(np.stack([*map(_sd, blocks)]))),
        drawn_quantiles=drawn_quantiles,
    )
    return [mu, Sigma]


def _mean(joint: NormalInverseWishart) -> Array:
    excess = joint.df - joint.dimension
    if excess <= 1:
        return np.where(np.eye(joint.dimension), np.inf, np.nan)
    return np.asarray(joint.scale / (excess - 1))


def _sd(joint: NormalInverseWishart) -> Array:
    excess = joint.df - joint.dimension
    if excess <= 3:
        return np.where(np.isnan(_mean(joint)), np.nan, np.inf)
    size, correlation = _size_and_correlation(joint)
    variance = ((excess + 1) * correlation**2 + excess - 1) / (excess * (excess - 3))
    return np.asarray(size * np.sqrt(variance) / (excess - 1))


def _covariance_quantiles(joint: NormalInverseWishart, probabilities: Sequence[float]) -> Array:
    """From exact draws of each entry alone, which cost far less than draws of whole matrices.

    An entry is a variance times an independent regression slope. Up to its size, that depends on
    the entry only through the scale's correlation, so many entries share a grid of correlations.
    """
    rng = np.random.default_rng(0)
    dof = joint.df - joint.dimension + 1
    precision = rng.chisquare(dof, _DRAWS)
    noise = rng.standard_t(dof + 1, _DRAWS) / np.sqrt(dof + 1)
    size, correlation = _size_and_correlation(joint)
    nodes = np.unique(correlation)
    if len(nodes) > _NODES:
        nodes = np.sin(np.linspace(-np.pi / 2, np.pi / 2, _NODES))
    draws = (nodes[:, None] + np.sqrt(1 - nodes**2)[:, None] * noise) / precision
    quantiles = np.quantile(draws, probabilities, axis=1)
    return np.stack([size * np.interp(correlation, nodes, each) for each in quantiles])


def _size_and_correlation(joint: NormalInverseWishart) -> tuple[Array, Array]:
    sd = np.sqrt(np.diag(joint.scale))
    return np.outer(sd, sd), np.clip(joint.scale / np.outer(sd, sd), -1, 1)
