"""Naive Bayes in PyMC. A missing cell is observed as a certainty, so it adds log 1 = 0."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...core.types import Coords, Rows
from ..gaussian_classifier.program import class_weights, independent_gaussians
from ..normal.program import log_likelihood
from . import NaiveBayes
from .statistics import ClassSummaries

_SD_OF_UNIT_PEAK = 1 / np.sqrt(2 * np.pi)


def rowwise(model: NaiveBayes, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        pi = class_weights(model.class_alpha or model.alpha, coords)
        labels = pm.Data("labels", rows["labels"], dims="row")
        y = pm.Categorical("y", p=pi, observed=labels, dims="row")

        if model.numeric_features:
            dims = ("row", "feature")
            values, present = (pm.Data(key, rows[key], dims=dims) for key in ("values", "present"))
            mu, sigma2 = independent_gaussians(model.prior, "sigma2")
            sd = pt.where(present, pt.sqrt(sigma2)[y], _SD_OF_UNIT_PEAK)
            pm.Normal("x", mu=present * mu[y], sigma=sd, observed=values, dims=dims)

        for name, theta in _tables(model, coords).items():
            codes = pm.Data(f"codes_{name}", rows[f"codes_{name}"], dims="row")
            missing = pt.eq(codes, len(coords[f"state_{name}"]))[:, None]
            p = pt.concatenate([pt.where(missing, 0, theta[y]), missing], axis=1)
            pm.Categorical(f"x_{name}", p=p, observed=codes, dims="row")
    return program


def collapsed(model: NaiveBayes, statistics: ClassSummaries, coords: Coords) -> pm.Model:
    tables = model.uncertain_tables(statistics)
    with pm.Model(coords=coords) as program:
        pi = class_weights(model.class_alpha or model.alpha, coords)
        terms = [pt.sum(pm.Data("class_counts", statistics.labels.sums) * pt.log(pi))]
        if model.numeric_features:
            mu, sigma2 = independent_gaussians(model.prior, "sigma2")
            terms.append(log_likelihood(statistics.moments, mu, sigma2))
        for name, theta in _tables(model, coords).items():
            terms.append(pt.sum(pm.Data(f"counts_{name}", tables[name].sums) * pt.log(theta)))
        pm.Potential("likelihood", pt.sum(terms))
    return program


def _tables(model: NaiveBayes, coords: Coords) -> dict[str, Any]:
    alpha, tables = pm.Data("alpha", float(model.alpha)), {}
    for name in model.tables.values():
        if states := coords.get(f"state_{name}"):
            prior_counts, dims = alpha * np.ones(len(states)), ("class", f"state_{name}")
            tables[name] = pm.Dirichlet(f"theta_{name}", a=prior_counts, dims=dims)
    return tables
