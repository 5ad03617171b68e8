"""Two priors that PyMC does not have."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt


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
