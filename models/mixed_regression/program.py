"""Mixed regression in PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ...core.types import Array, Coords, Rows
from ..linear_regression.program_priors import normal_by_root, precision_root
from . import MixedRegression


def rowwise(model: MixedRegression, rows: Rows, coords: Coords) -> pm.Model:
    prior, size = model.prior, len(coords["term"])
    with pm.Model(coords=coords) as program:
        sigma = _root_of_inverse_gamma("sigma", prior.shape, prior.scale)
        root = precision_root(prior, size) / sigma
        w = normal_by_root("w", pm.Data("mean", np.full(size, prior.mean)), root, "term")
        expected = pm.Data("X", rows["X"], dims=("row", "term")) @ w
        standard = None
        columns = zip(model.effects, model.sd_scales, rows["Z"].T, rows["groups"].T, strict=True)
        for effect, scale, z, groups in columns:
            sd = pm.HalfStudentT(effect.sd, nu=3, sigma=scale * sigma)
            mean, spread = 0.0, sd
            if effect.cor:
                cor = pm.Uniform(effect.cor, -1, 1)
                mean, spread = cor * sd * standard, sd * pt.sqrt((1 - cor) * (1 + cor))
            eased = _Eased(np.bincount(groups, z**2) * prior.shape / prior.scale)
            u = pm.Normal(effect.u, mean, spread, dims=effect.dim, default_transform=eased)
            expected, standard = expected + z * u[groups], u / sd
        response = pm.Data("response", rows["response"], dims="row")
        pm.Normal("y", expected, sigma, observed=response, dims="row")
    return program


class _Eased(Transform):
    """Coordinates without a funnel: non-centred where the prior outweighs a group's rows, and
    centred where the rows outweigh it. They change the sampler's path, and not the model."""

    name, ndim_supp = "affine", 0

    def __init__(self, information: Array) -> None:
        self.information = information

    def forward(self, value: Any, *inputs: Any) -> Any:
        centre, width = self._frame(*inputs[-2:])
        return (value - centre) / width

    def backward(self, value: Any, *inputs: Any) -> Any:
        centre, width = self._frame(*inputs[-2:])
        return centre + width * value

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self._frame(*inputs[-2:])[1])

    def _frame(self, mean: Any, sd: Any) -> tuple[Any, Any]:
        share = 1 / (1 + self.information * sd**2)
        return mean * share, sd * pt.sqrt(share)


def _root_of_inverse_gamma(name: str, shape: float, scale: float) -> Any:
    return pm.CustomDist(
        name,
        np.float64(shape),
        np.float64(scale),
        dist=_root_draw,
        logp=_root_logp,
        support_point=_root_start,
        default_transform=pm.distributions.transforms.log,
        class_name="RootInverseGamma",
    )


def _root_draw(shape: Any, scale: Any, size: Any) -> Any:
    return pt.sqrt(pm.InverseGamma.dist(shape, scale, size=size))


def _root_logp(value: Any, shape: Any, scale: Any) -> Any:
    of_square = pm.logp(pm.InverseGamma.dist(shape, scale), value**2)
    return pt.switch(value > 0, of_square + pt.log(2 * value), -np.inf)


def _root_start(variable: Any, size: Any, shape: Any, scale: Any) -> Any:
    return pt.sqrt(scale / shape)
