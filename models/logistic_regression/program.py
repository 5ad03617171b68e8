"""Logistic regression in PyMC."""

from typing import Any

import pymc as pm

from ...core.types import Coords, Rows
from ..linear_regression.program_priors import normal_by_root
from . import LogisticRegression


def rowwise(model: LogisticRegression, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        log_odds = linear_predictor(model, rows)
        successes = pm.Data("response", rows["response"], dims="row")
        if model.trials is None:
            pm.Bernoulli("y", logit_p=log_odds, observed=successes, dims="row")
        else:
            trials = pm.Data("trials", rows["trials"], dims="row").astype("int64")
            pm.Binomial("y", n=trials, logit_p=log_odds, observed=successes, dims="row")
    return program


def linear_predictor(model: Any, rows: Rows) -> Any:
    if model.prior_sd is None:
        mean, root = map(pm.Data, ("prior_mean", "precision_root"), model.scaled_prior)
        w = normal_by_root("w", mean, root, "term")
    else:
        w = pm.Normal("w", 0, pm.Data("prior_sd", float(model.prior_sd)), dims="term")
    predictor = pm.Data("X", rows["X"], dims=("row", "term")) @ w
    return predictor + pm.Data("offset", rows["offset"], dims="row") if model.offsets else predictor
