"""The Gaussian classifier in PyMC. NUTS samples the weights, the means and the covariances."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...core.errors import InputError
from ...core.statistics.moments import Moments
from ...core.types import Coords, Rows
from ..normal.program import log_likelihood
from . import GaussianClassifier
from .program_priors import InverseWishart, log_det_of_root


def rowwise(model: GaussianClassifier, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        labels = pm.Data("labels", rows["labels"], dims="row")
        values = pm.Data("values", rows["values"], dims=("row", "feature"))
        pi = class_weights(model.alpha, coords)
        mu, Sigma = _gaussians(model, coords)
        y = pm.Categorical("y", p=pi, observed=labels, dims="row")
        observed = {"observed": values, "dims": ("row", "feature")}
        if model.covariance == "diagonal":
            pm.Normal("x", mu=mu[y], sigma=pt.sqrt(Sigma)[y], **observed)
        else:
            own = Sigma if model.covariance == "shared" else Sigma[y]
            pm.MvNormal("x", mu=mu[y], cov=own, **observed)
    return program


def collapsed(model: GaussianClassifier, statistics: Moments, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        counts = pm.Data("class_counts", statistics.count[:, 0])
        pi = class_weights(model.alpha, coords)
        mu, Sigma = _gaussians(model, coords)
        if model.covariance == "diagonal":
            of_features = log_likelihood(statistics, mu, Sigma)
        else:
            root, size = pt.linalg.cholesky(Sigma), len(model.features)
            whiten = pt.linalg.solve_triangular(root, pt.eye(size), lower=True)
            within = pt.sum((whiten @ pm.Data("scatter", statistics.scatter)) * whiten)
            gap = pm.Data("mean", statistics.mean) - mu + pm.Data("remainder", statistics.remainder)
            between = pt.sum(pt.sum(whiten * gap[:, None, :], axis=-1) ** 2, axis=-1)
            of_a_row = size * np.log(2 * np.pi) + 2 * log_det_of_root(root) + between
            of_features = -(within + pt.sum(counts * of_a_row)) / 2
        pm.Potential("likelihood", pt.sum(counts * pt.log(pi)) + of_features)
    return program


def class_weights(alpha: float, coords: Coords) -> Any:
    if len(coords["class"]) < 2:
        raise InputError(f"Sampling needs two classes, and there is only {coords['class'][0]!r}.")
    prior_counts = pm.Data("class_alpha", np.full(len(coords["class"]), float(alpha)))
    return pm.Dirichlet("pi", a=prior_counts, dims="class")


def independent_gaussians(priors: Any, variance_name: str) -> tuple[Any, Any]:
    mean, precision, shape, scale = (
        pm.Data(f"prior_{name}", np.array([getattr(each, name) for each in priors]))
        for name in ("mean", "precision", "shape", "scale")
    )
    dims = ("class", "feature")
    variance = pm.InverseGamma(variance_name, alpha=shape, beta=scale, dims=dims)
    return pm.Normal("mu", mu=mean, sigma=pt.sqrt(variance / precision), dims=dims), variance


def _gaussians(model: GaussianClassifier, coords: Coords) -> tuple[Any, Any]:
    if model.covariance == "diagonal":
        return independent_gaussians(model.prior, "Sigma")
    prior, classes = model.prior, coords["class"]
    if prior.mean.ndim == 1:
        means, kappas = [prior.mean for _ in classes], [prior.kappa for _ in classes]
    else:
        rows = list(map(model.described_classes(classes).find, classes))
        means, kappas = prior.mean[rows], prior.kappa[rows]
    stated = {"mean": means, "kappa": kappas, "df": prior.df, "scale": prior.scale}
    mean, kappa, df, scale = (pm.Data(f"prior_{name}", np.array(x)) for name, x in stated.items())
    batch = ("class",) if model.covariance == "full" else ()
    Sigma = InverseWishart("Sigma", df, scale, dims=(*batch, "feature", "paired"))
    mu = pm.MvNormal("mu", mu=mean, cov=Sigma / kappa[:, None, None], dims=("class", "feature"))
    return mu, Sigma
