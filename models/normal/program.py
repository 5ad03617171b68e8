"""The normal model in PyMC."""

from typing import Any

import numpy as np
import pymc as pm

from ...core.statistics.moments import Moments
from ...core.types import Coords, Rows
from . import Normal


def rowwise(model: Normal, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = {name: pm.Data(name, values, dims="row") for name, values in rows.items()}
        mu, sigma2 = _prior(model)
        sd = pm.math.sqrt(sigma2)
        if model.by:
            mu, sd = mu[data["group_of_row"]], sd[data["group_of_row"]] if sd.ndim else sd
        pm.Normal("y", mu=mu, sigma=sd, observed=data["values"], dims="row")
    return program


def collapsed(model: Normal, statistics: Moments, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        mu, sigma2 = _prior(model)
        pm.Potential("likelihood", log_likelihood(statistics, mu[..., None], sigma2[..., None]))
    return program


def log_likelihood(statistics: Moments, mu: Any, sigma2: Any) -> Any:
    """Of all the cells behind these moments, with a mean and variance a group and column."""
    count, mean, remainder, scatter = (
        pm.Data(name, getattr(statistics, name))
        for name in ("count", "mean", "remainder", "scatter")
    )
    squares = scatter + count * (mean - mu + remainder) ** 2
    return -(count * pm.math.log(2 * np.pi * sigma2) + squares / sigma2).sum() / 2


def _prior(model: Normal) -> tuple[Any, Any]:
    prior, dims = model.prior, "group" if model.by else None
    if model.noise_sd is not None:
        sigma2 = pm.Data("noise_sd", float(model.noise_sd)) ** 2
    elif prior == "reference":
        sigma2 = pm.HalfFlat("sigma2", dims=dims)
        pm.Potential("reference_prior", -pm.math.log(sigma2).sum())
    else:
        shape, scale = pm.Data("prior_shape", prior.shape), pm.Data("prior_scale", prior.scale)
        sigma2 = pm.InverseGamma("sigma2", alpha=shape, beta=scale, dims=dims)

    if prior == "reference":
        return pm.Flat("mu", dims=dims), sigma2
    if model.noise_sd is None:
        sd = pm.math.sqrt(sigma2 / pm.Data("prior_precision", prior.precision))
    elif prior.variance is None:
        sd = pm.Data("prior_sd", float(prior.sd))
    else:
        sd = pm.math.sqrt(pm.Data("prior_variance", prior.variance))
    return pm.Normal("mu", mu=pm.Data("prior_mean", prior.mean), sigma=sd, dims=dims), sigma2
