"""The curve at the fitted rows as one multivariate normal, and a normal term a row."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ...core.types import Array, Coords, Rows
from . import GaussianProcess


def rowwise(model: GaussianProcess, rows: Rows, coords: Coords) -> pm.Model:
    scale = np.float64(model.prior_scale or 1)
    with pm.Model(coords=coords) as program:
        x, y = pm.Data("inputs", rows["inputs"]), pm.Data("values", rows["values"], dims="row")
        length, signal, noise = model.length_scale, model.signal_sd, model.noise_sd
        units = model.units or 1.0
        if isinstance(length, tuple):
            units, length = length, 1.0
        if length is None:
            median: Any = model.typical_length
            length = pm.LogNormal("length_scale", np.log(median), np.float64(model.log_length_sd))
        if signal is None:
            signal = pm.HalfNormal("signal_sd", model.signal_reach * scale)
        if noise is None:
            noise = pm.Truncated("noise_sd", pm.HalfNormal.dist(scale), lower=scale / 1000)
        length, signal, noise = (pt.cast(each, "float64") for each in (length, signal, noise))

        distance = pt.sqrt((((x[:, None] - x) / np.array(units, float)) ** 2).sum(axis=-1))
        identity = np.eye(len(rows["values"]))
        # A sliver of the noise is counted as part of f, which has no density otherwise.
        nugget = (signal * noise) ** 2 / (1e7 * noise**2 + 1e3 * signal**2)
        covariance = signal**2 * _correlation(model, distance, length) + nugget * identity
        f = pm.CustomDist(
            "f",
            np.full(len(identity), float(model.mean or 0)),
            covariance,
            noise,  # Only for the transform.
            logp=lambda f, mean, covariance, _: pm.logp(pm.MvNormal.dist(mean, covariance), f),
            random=lambda mean, covariance, _, rng, size: _random(mean, covariance, rng, size),
            support_point=lambda rv, size, mean, *_: mean,
            signature="(n),(n,n),()->(n)",
            dims="point",
            default_transform=_Whitened(y, identity) if model.unknown else None,
        )
        pm.Normal("y", f, pt.sqrt(noise**2 - nugget), observed=y, dims="row")
    return program


def _correlation(model: GaussianProcess, distance: Any, length: Any) -> Any:
    if model.period:
        return pt.exp(-2 * pt.sin(np.pi * distance / model.period) ** 2 / length**2)
    if model.kernel == "rbf":
        return pt.exp(-(distance**2) / (2 * length**2))
    order = {"matern12": 1, "matern52": 5}.get(model.kernel, 3)
    r = np.sqrt(order) * distance / length
    return {1: 1, 3: 1 + r, 5: 1 + r + r**2 / 3}[order] * pt.exp(-r)


def _random(mean: Array, covariance: Array, rng: np.random.Generator, size: Any) -> Array:
    scores = rng.standard_normal((*(size or ()), mean.shape[-1], 1))
    return np.asarray(mean + (np.linalg.cholesky(covariance) @ scores)[..., 0])


class _Whitened(Transform):
    """Coordinates for NUTS, in which f is standard normal given all else. No density changes."""

    name, ndim_supp = "affine", 1

    def __init__(self, y: Any, identity: Any) -> None:
        self.y, self.identity = y, identity

    def backward(self, value: Any, *inputs: Any) -> Any:
        mean, prior, gain, shift = self._parts(*inputs[-3:])
        return mean + prior @ pt.linalg.solve_triangular(gain.T, value + shift, lower=False)

    def forward(self, value: Any, *inputs: Any) -> Any:
        mean, prior, gain, shift = self._parts(*inputs[-3:])
        return gain.T @ pt.linalg.solve_triangular(prior, value - mean, lower=True) - shift

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        _, prior, gain, _ = self._parts(*inputs[-3:])
        return pt.log(pt.diagonal(prior) / pt.diagonal(gain)).sum()

    def _parts(self, mean: Any, covariance: Any, noise: Any) -> tuple[Any, ...]:
        prior = pt.where(np.tri(len(self.identity), dtype=bool), pt.linalg.cholesky(covariance), 0)
        gain = pt.linalg.cholesky(self.identity + prior.T @ prior / noise**2)
        pull = prior.T @ (self.y - mean) / noise**2
        return mean, prior, gain, pt.linalg.solve_triangular(gain, pull, lower=True)
