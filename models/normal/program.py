"""The normal model in PyMC."""

from typing import Any

import numpy as np
import pymc as pm

from ...core.groups.program import AroundMeans, by_group, spread_prior
from ...core.statistics.moments import Moments
from ...core.types import Coords, Rows
from . import Normal
from .statistics import Estimates


def rowwise(model: Normal, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = {name: pm.Data(name, values, dims="row") for name, values in rows.items()}
        weights = data.get("errors", pm.math.ones_like(data["values"])) ** -2
        totals = weights * data["values"], weights
        mu, sigma2 = _prior(model, [by_group(each, data, coords) for each in totals if model.pool])
        sd = pm.math.sqrt(sigma2)
        if model.by:
            mu, sd = mu[data["group_of_row"]], sd[data["group_of_row"]] if sd.ndim else sd
        pm.Normal("y", mu=mu, sigma=data.get("errors", sd), observed=data["values"], dims="row")
    return program


def collapsed(model: Normal, statistics: Moments | Estimates, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = statistics.moments if isinstance(statistics, Estimates) else statistics
        weights, means = data.count[:, 0], data.mean[:, 0]
        mu, sigma2 = _prior(model, [weights * means, weights])
        if isinstance(statistics, Estimates):
            gaps = pm.Data("mean", means) - mu + pm.Data("remainder", data.remainder[:, 0])
            constant = pm.Data("constant", statistics.log_variances + data.scatter.sum())
            squares = (pm.Data("weights", weights) * gaps**2).sum()
            pm.Potential("likelihood", -(constant + squares) / 2)
        else:
            pm.Potential("likelihood", log_likelihood(data, mu[..., None], sigma2[..., None]))
    return program


def log_likelihood(statistics: Moments, mu: Any, sigma2: Any) -> Any:
    """Of all the cells behind these moments, with a mean and variance a group and column."""
    count, mean, remainder, scatter = (
        pm.Data(name, getattr(statistics, name))
        for name in ("count", "mean", "remainder", "scatter")
    )
    squares = scatter + count * (mean - mu + remainder) ** 2
    return -(count * pm.math.log(2 * np.pi * sigma2) + squares / sigma2).sum() / 2


def _prior(model: Normal, totals: list[Any]) -> tuple[Any, Any]:
    prior, dims = model.prior, "group" if model.by and not model.pool else None
    if model.standard_error is not None:
        sigma2 = pm.math.constant(np.float64(1))
    elif model.noise_sd is not None:
        sigma2 = pm.Data("noise_sd", float(model.noise_sd)) ** 2
    elif prior == "reference":
        sigma2 = pm.HalfFlat("sigma2", dims=dims)
        pm.Potential("reference_prior", -pm.math.log(sigma2).sum())
    else:
        shape, scale = pm.Data("prior_shape", prior.shape), pm.Data("prior_scale", prior.scale)
        sigma2 = pm.InverseGamma("sigma2", alpha=shape, beta=scale, dims=dims)

    if prior == "reference":
        return pm.Flat("mu", dims=dims), sigma2
    if not model.knows_noise:
        sd = pm.math.sqrt(sigma2 / pm.Data("prior_precision", prior.precision))
    elif prior.variance is None:
        sd = pm.Data("prior_sd", float(prior.sd))
    else:
        sd = pm.math.sqrt(pm.Data("prior_variance", prior.variance))
    name = "population_mean" if model.pool else "mu"
    mean = pm.Normal(name, mu=pm.Data("prior_mean", prior.mean), sigma=sd, dims=dims)
    if not model.pool:
        return mean, sigma2
    # A transform sees only its variable's own parameters, so the noise is a guess.
    noise = sigma2 if model.knows_noise else prior.scale / prior.shape
    around = AroundMeans(totals[0] / (totals[1] + 1e-300), totals[1] / noise)
    return pm.Normal(
        "mu", mean, spread_prior(model), dims="group", default_transform=around
    ), sigma2
