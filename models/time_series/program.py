"""Each part of the series as a path of normal shocks, and a normal term a measurement."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ...core.types import Array, Coords, Rows
from . import TimeSeries


def rowwise(model: TimeSeries, rows: Rows, coords: Coords) -> pm.Model:
    model.require_density()
    scale = np.float64(model.prior_scale or 1)
    length = len(coords["time"])
    is_first = np.arange(length) == 0
    with pm.Model(coords=coords) as program:
        sds: dict[str, Any] = model.sds
        for name in [name for name in sds if sds[name] is None]:
            sds[name] = (
                pm.Truncated(name, pm.HalfNormal.dist(scale), lower=scale / 1000)
                if name == "noise_sd"
                else pm.HalfNormal(name, scale)
            )

        def path(part: str, shocks: _Shocks, mean: Any) -> Any:
            return pm.CustomDist(
                part,
                mean,
                pt.cast(sds[f"{part}_sd"], "float64"),
                logp=shocks.logp,
                random=shocks.random,
                support_point=lambda rv, size, mean, sd: shocks.path_of(mean),
                signature="(n),()->(n)",
                dims="time",
                default_transform=shocks if model.sds[f"{part}_sd"] is None else None,
            )

        initial: Any = model.initial_sd
        walk, drift = _Shocks(length, initial), is_first * float(model.initial_level or 0)
        if model.trend:
            drift = drift + _delayed(path("trend", walk, np.zeros(length)), 1)
        curve = path("level", walk, drift)
        if model.season:
            curve += path("season", _CycleSums(length, initial, model.season), np.zeros(length))
        steps, values = (pm.Data(name, rows[name], dims="row") for name in ("steps", "values"))
        pm.Normal("y", curve[steps], sds["noise_sd"], observed=values, dims="row")
    return program


def _delayed(x: Any, steps: int) -> Any:
    return pt.concatenate([np.zeros(steps), x])[:-steps]


class _Shocks(Transform):
    """A random walk: its first value and its changes are independent normals.

    As a transform it lets NUTS move the standardised shocks, which changes no density.
    """

    name, ndim_supp, initial_steps = "affine", 1, 1

    def __init__(self, length: int, initial_sd: float) -> None:
        self.length, self.initial_sd = length, np.float64(initial_sd)

    def shocks_of(self, path: Any) -> Any:
        return path - _delayed(path, 1)

    def path_of(self, shocks: Any) -> Any:
        return shocks.cumsum()

    def logp(self, value: Any, mean: Any, sd: Any) -> Any:
        return pm.logp(pm.Normal.dist(mean, self._sds(sd)), self.shocks_of(value)).sum()

    def random(self, mean: Array, sd: Array, rng: Any = None, size: Any = None) -> Array:
        sds = np.where(np.arange(self.length) < 1, self.initial_sd, sd[..., np.newaxis])
        return np.asarray(rng.normal(mean, sds, (*(size or ()), self.length)).cumsum(axis=-1))

    def forward(self, value: Any, *inputs: Any) -> Any:
        return (self.shocks_of(value) - inputs[-2]) / self._sds(inputs[-1])

    def backward(self, value: Any, *inputs: Any) -> Any:
        return self.path_of(inputs[-2] + self._sds(inputs[-1]) * value)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self._sds(inputs[-1])).sum()

    def _sds(self, sd: Any) -> Any:
        return pt.where(np.arange(self.length) < self.initial_steps, np.array(self.initial_sd), sd)


class _CycleSums(_Shocks):
    """A season: the sum of the effects over any one cycle is a shock.

    The first sums lack the effects from before the start, which makes them jointly normal.
    """

    def __init__(self, length: int, initial_sd: float, season: int) -> None:
        super().__init__(length, initial_sd)
        self.season, self.initial_steps = season, min(season - 1, length)

    def shocks_of(self, path: Any) -> Any:
        return path.cumsum() - _delayed(path.cumsum(), self.season)

    def path_of(self, shocks: Any) -> Any:
        changes = pt.concatenate([super().shocks_of(shocks), np.zeros(-self.length % self.season)])
        return changes.reshape((-1, self.season)).cumsum(axis=0).ravel()[: self.length]

    def logp(self, value: Any, mean: Any, sd: Any) -> Any:
        sums, head = self.shocks_of(value), self.initial_steps
        # The sum at step t lacks all but the t - 1 oldest of the effects before the start.
        lacks = np.triu(np.ones((head, self.season - 1)))
        lacks[0, 1:] = 0
        covariance = self.initial_sd**2 * lacks @ lacks.T + sd**2 * np.diag(np.arange(head) > 0)
        early = pm.logp(pm.MvNormal.dist(np.zeros(head), covariance), sums[:head])
        return early + pm.logp(pm.Normal.dist(0, sd), sums[head:]).sum()

    def random(self, mean: Array, sd: Array, rng: Any = None, size: Any = None) -> Array:
        effects = list(rng.normal(0, self.initial_sd, (self.season - 1, *(size or ()))))
        for _ in range(1, self.length):
            effects.append(rng.normal(-sum(effects[1 - self.season :]), sd))
        return np.stack(effects[self.season - 2 :], axis=-1)
