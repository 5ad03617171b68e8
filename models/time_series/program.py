"""Each part of the series as a path of normal shocks, and a normal term a measurement."""

from typing import Any, NamedTuple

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

        def path(part: str, shocks: _Shocks, mean: Any, *hints: Any) -> Any:
            return pm.CustomDist(
                part,
                mean,
                pt.cast(sds[f"{part}_sd"], "float64"),
                *hints,
                logp=lambda value, mean, sd, *_: shocks.logp(value, mean, sd),
                random=lambda mean, sd, *_, rng, size: shocks.random(mean, sd, rng, size),
                support_point=lambda rv, size, mean, *_: shocks.path_of(mean),
                signature="(n),()" + ",(n),(n)" * bool(hints) + "->(n)",
                dims="time",
                default_transform=shocks if None in model.sds.values() else None,
            )

        steps, values = (pm.Data(name, rows[name], dims="row") for name in ("steps", "values"))
        initial: Any = model.initial_sd
        drift, season = is_first * float(model.initial_level or 0), np.zeros(length)
        if model.season:
            season = path("season", _CycleSums(length, initial, model.season), np.zeros(length))
        counts, sums = (pt.zeros(length)[steps].inc(each) for each in (1, values))
        measured = sums / pt.maximum(counts, 1) - season, counts / sds["noise_sd"] ** 2
        if model.trend:
            # A change measures the slope. A slope that drifts slowly averages the noise away.
            changes, pairs = (
                pt.concatenate([each, [0.0]])
                for each in (pt.diff(measured[0]), counts[1:] * counts[:-1] > 0)
            )
            blur = sds["level_sd"] ** 2 + sds["noise_sd"] * sds["trend_sd"]
            slope = path("trend", _Level(length, initial), np.zeros(length), changes, pairs / blur)
            drift = drift + _delayed(slope, 1)
        curve = path("level", _Level(length, initial), drift, *measured) + season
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

    def random(self, mean: Array, sd: Array, rng: Any, size: Any) -> Array:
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


class _Level(_Shocks):
    """NUTS moves it in coordinates that are standard normal given all else, or for a slope nearly.

    The last two inputs, what each step measures of the level and how precisely, serve only this.
    Every other step is eliminated in turn (cyclic reduction), and placed between its neighbours.
    """

    def forward(self, value: Any, *inputs: Any) -> Any:
        path, scores = value - inputs[-4].cumsum(), []
        for stage in self._stages(*inputs[-4:]):
            odd, path = (path[1::2], path[::2]) if stage.size > 1 else (path, path)
            scores.append((odd - stage.mean(path)) * pt.sqrt(stage.precision))
        return pt.concatenate(scores[::-1])

    def backward(self, value: Any, *inputs: Any) -> Any:
        path = value[:1]
        for stage in self._stages(*inputs[-4:])[::-1]:
            scores = value[stage.size - max(stage.size // 2, 1) : stage.size]
            odd = stage.mean(path) + scores / pt.sqrt(stage.precision)
            places = np.argsort(np.argsort(np.arange(stage.size) % 2, kind="stable"))
            path = pt.concatenate([path, odd])[places] if stage.size > 1 else odd
        return path + inputs[-4].cumsum()

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return -pt.log(pt.concatenate([x.precision for x in self._stages(*inputs[-4:])])).sum() / 2

    def _stages(self, drift: Any, sd: Any, measured: Any, own: Any) -> list["_Stage"]:
        size, stages, steps = self.length, [], np.arange(self.length)
        pull, own = own * (measured - drift.cumsum()), own + (steps == 0) / self.initial_sd**2
        ties = pt.where(steps < size - 1, sd**-2, 0)  # To the next step.
        while size > 1:
            left, right = ties[: size - 1 : 2], ties[1::2]
            total = own[1::2] + left + right
            stages.append(
                stage := _Stage(size, total, pull[1::2] / total, left / total, right / total)
            )
            own, pull = stage.folded(own), stage.folded(pull)
            ties = pt.concatenate([stage.left * right, np.zeros(size % 2)])
            size -= size // 2
        return [*stages, _Stage(1, own, pull / own, 0, 0)]


class _Stage(NamedTuple):
    """The odd ones of `size` steps, given the even ones: `left` and `right` are their shares."""

    size: int
    precision: Any
    offset: Any
    left: Any
    right: Any

    def mean(self, even: Any) -> Any:
        before, after = self._neighbours
        return self.offset + self.left * even[before] + self.right * even[after]

    def folded(self, x: Any) -> Any:
        before, after = self._neighbours
        return x[::2][before].inc(self.left * x[1::2])[after].inc(self.right * x[1::2])

    @property
    def _neighbours(self) -> tuple[Array, Array]:
        before = np.arange(max(self.size // 2, 1))
        return before, np.minimum(before + 1, (self.size - 1) // 2)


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

    def random(self, mean: Array, sd: Array, rng: Any, size: Any) -> Array:
        effects = list(rng.normal(0, self.initial_sd, (self.season - 1, *(size or ()))))
        for _ in range(1, self.length):
            effects.append(rng.normal(-sum(effects[1 - self.season :]), sd))
        return np.stack(effects[self.season - 2 :], axis=-1)
