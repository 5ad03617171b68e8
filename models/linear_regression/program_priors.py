"""Two priors that PyMC does not have, and the program's own factoring of a prior's matrix."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt


def precision_root(prior: Any, size: int) -> Any:
    """The upper-triangular R whose RᵀR is the precision, from whichever matrix was stated."""

    def stated(name: str, value: Any) -> Any:
        matrix = np.array(value) if np.ndim(value) == 2 else np.diag(np.full(size, value))
        return pm.Data(name, matrix)

    if hasattr(prior, "precision"):
        if prior.precision_root is not None:
            return stated("precision_root", prior.precision_root)
        return pt.linalg.cholesky(stated("precision", prior.precision)).T
    if prior.covariance is None:
        return stated("precision_root", prior.root)
    # With its rows and columns reversed, the covariance has a factor whose inverse is upper.
    upper = pt.linalg.cholesky(stated("covariance", prior.covariance)[::-1, ::-1])[::-1, ::-1]
    return pt.linalg.solve_triangular(upper, pt.eye(size))


def normal_by_root(name: str, mean: Any, root: Any, dims: str) -> Any:
    """N(mean, (RᵀR)⁻¹) for upper-triangular R.

    pm.MvNormal would multiply the root out and factor it again, which loses twice the digits.
    """
    return pm.CustomDist(
        name,
        mean,
        root,
        dist=_normal_draw,
        logp=_normal_logp,
        support_point=_normal_start,
        signature="(p),(p,p)->(p)",
        dims=dims,
        class_name="MvNormal",
    )


def scale_free(name: str) -> Any:
    """The improper density 1/x on the positive numbers."""
    log = pm.distributions.transforms.log
    return pm.CustomDist(
        name, logp=_scale_free_logp, support_point=_one, default_transform=log, class_name="LogFlat"
    )


def _normal_draw(mean: Any, root: Any, size: Any) -> Any:
    white = pm.Normal.dist(pt.zeros_like(mean), 1)
    return mean + pt.linalg.solve_triangular(root, white, b_ndim=1)


def _normal_logp(value: Any, mean: Any, root: Any) -> Any:
    white = root @ (value - mean)
    return pt.sum(pm.logp(pm.Normal.dist(), white) + pt.log(pt.diagonal(root)))


def _normal_start(variable: Any, size: Any, mean: Any, root: Any) -> Any:
    return mean


def _scale_free_logp(value: Any) -> Any:
    return pt.switch(value > 0, -pt.log(value), -float("inf"))


def _one(variable: Any, size: Any) -> Any:
    return pt.ones(())
