"""Poisson and negative binomial regression in PyMC."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

from ...core.types import Coords, Rows
from ..logistic_regression.program import linear_predictor
from . import PoissonRegression


def rowwise(model: PoissonRegression, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        log_mean = linear_predictor(model, rows)
        if model.exposure is not None:
            log_mean += pt.log(pm.Data("exposure", rows["exposure"], dims="row"))
        counts = pm.Data("response", rows["response"], dims="row")
        if model.overdispersed:
            dispersion = pm.LogNormal("dispersion", *model.log_dispersion_prior)
            forms = {"dist": _draw, "logp": _logp, "class_name": "NegativeBinomial"}
            pm.CustomDist("y", log_mean, dispersion, **forms, observed=counts, dims="row")
        else:
            pm.Poisson("y", pt.exp(log_mean), observed=counts, dims="row")
    return program


def _draw(log_mean: Any, dispersion: Any, size: Any) -> Any:
    return pm.NegativeBinomial.dist(mu=pt.exp(log_mean), alpha=1 / dispersion, size=size)


def _logp(y: Any, log_mean: Any, dispersion: Any) -> Any:
    """PyMC's own loses its digits where the dispersion is tiny or huge, and verify looks there."""
    y, shape = y.astype("float64"), 1 / dispersion
    plain = pt.gammaln(y + shape) - pt.gammaln(shape) - y * pt.log(shape)
    stirling = (
        (y + shape - 0.5) * pt.log1p(y * dispersion) - y + (1 / (y + shape) - dispersion) / 12
    )
    rising = pt.switch(shape > 1_000, stirling, plain)
    spread = (y + shape) * pt.softplus(log_mean + pt.log(dispersion))
    return rising - pt.gammaln(y + 1) + y * log_mean - spread
