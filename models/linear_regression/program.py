"""Linear regression in PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...core.types import Coords, Rows
from . import LinearRegression
from .program_priors import normal_by_root, precision_root, scale_free
from .statistics import RegressionFactor


def rowwise(model: LinearRegression, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        observe_rows(*_prior(model), rows)
    return program


def collapsed(model: LinearRegression, statistics: RegressionFactor, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        observe_statistics(*_prior(model), statistics, model.design.has_intercept)
    return program


def observe_rows(w: Any, sd: Any, rows: Rows) -> None:
    X = pm.Data("X", rows["X"], dims=("row", "term"))
    response = pm.Data("response", rows["response"], dims="row")
    pm.Normal("y", mu=X @ w, sigma=sd, observed=response, dims="row")


def observe_statistics(w: Any, sd: Any, statistics: RegressionFactor, has_intercept: bool) -> None:
    """A few rotated rows have the same sum of squared errors as all of them, whatever w is."""
    triangle = statistics.triangle
    rotated = (triangle + triangle[:, :1] * statistics.origin)[:, 0 if has_intercept else 1 :]
    X, y = pm.Data("rotated_X", rotated[:, :-1]), pm.Data("rotated_response", rotated[:, -1])
    count = pm.Data("count", float(statistics.count))
    misfit = pt.sum(((y - X @ w) / sd) ** 2)
    pm.Potential("likelihood", -(misfit + count * pt.log(2 * np.pi * sd**2)) / 2)


def _prior(model: LinearRegression) -> tuple[Any, Any]:
    """The weights and the noise's sd."""
    if model.noise_sd is not None:
        sd = pm.Data("noise_sd", float(model.noise_sd))
    elif model.prior == "reference":
        sd = pt.sqrt(scale_free("sigma2"))
    else:
        shape, scale = pm.Data("shape", model.prior.shape), pm.Data("scale", model.prior.scale)
        sd = pt.sqrt(pm.InverseGamma("sigma2", alpha=shape, beta=scale))
    if model.prior == "reference":
        return pm.Flat("w", dims="term"), sd
    size = len(model.design.labels)
    mean = pm.Data("mean", np.full(size, model.prior.mean))
    if model.is_wide and model.noise_sd is None:
        precision = pm.Data("precision", np.full(size, model.prior.precision))
        return pm.Normal("w", mean, sd / pt.sqrt(precision), dims="term"), sd
    if model.is_wide:
        return pm.Normal("w", mean, 1 / np.full(size, model.prior.root), dims="term"), sd
    root = precision_root(model.prior, size)
    return normal_by_root("w", mean, root / sd if model.noise_sd is None else root, "term"), sd
