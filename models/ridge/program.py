"""Ridge in PyMC: a Gaussian prior whose precision is the penalty over the noise variance."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

from ...core.types import Coords, Rows
from ..linear_regression.program import observe_statistics
from ..linear_regression.statistics import RegressionFactor
from . import Ridge


def rowwise(model: Ridge, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        X = pm.Data("X", rows["X"], dims=("row", "term"))
        response = pm.Data("response", rows["response"], dims="row")
        w, sd = _prior(model)
        pm.Normal("y", mu=X @ w, sigma=sd, observed=response, dims="row")
    return program


def collapsed(model: Ridge, statistics: RegressionFactor, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        observe_statistics(*_prior(model), statistics, model.design.has_intercept)
    return program


def _prior(model: Ridge) -> tuple[Any, Any]:
    """The weights and the noise's sd."""
    sd = pm.Data("noise_sd", float(model.noise_sd))
    prior_sd = sd / pt.sqrt(pm.Data("penalty", float(model.penalty)))
    if model.penalize_intercept or not model.design.has_intercept:
        return pm.Normal("w", mu=0, sigma=prior_sd, dims="term"), sd
    return pm.CustomDist(
        "w", prior_sd, logp=_flat_then_normal, dims="term", class_name="FlatAndNormal"
    ), sd


def _flat_then_normal(w: Any, prior_sd: Any) -> Any:
    return pm.logp(pm.Normal.dist(0, prior_sd), w)[0].set(0)
