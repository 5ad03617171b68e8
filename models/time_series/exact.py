"""The posterior of a structural time series: the Kalman smoother's, for each set of sds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, require_count, tail_probability
from ...core.fit_checks import FitCheck
from ...core.laws.integrated import Conditional, Hyperparameter
from ...core.laws.quadrature import typical_points
from ...core.laws.quadrature.mixtures import NORMAL
from ...core.posterior.conclusions import estimate
from ...core.posterior.hidden import HiddenCurve, log_half_normal, positive
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Array, Source
from ...core.variables import Values, Variable
from .findings import check_innovations
from .precision import Precision
from .series import Series, require_short
from .smoothing import StateSpace

_MOST_SECONDS = 300


class SeriesPosterior(HiddenCurve):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.series = series = Series.of(model, self.statistics.chunk)
        self.space = StateSpace(model, series.means, series.counts)
        if model.noise_sd == 0 and series.repeats.any():
            raise InputError("With a noise_sd of 0, no time may have two measurements.")
        cost = series.length * (6e-8 + 8e-9 * self.space.size**2)
        self.seconds_a_point = np.clip(cost, 2e-4, 1e-3)
        unknown = [name for name, sd in model.sds.items() if sd is None]
        if (seconds := typical_points(len(unknown)) * cost) > _MOST_SECONDS:
            raise InputError(
                f"Integrating out {listing(unknown)} over {series.length:,} steps would take about "
                f"{seconds / 60:,.0f} minutes. Give some of them: from a fit to a shorter stretch, "
                "or 0 for a trend or season that does not change."
            )

    def forecast(self, steps: int, level: float = 0.95) -> pd.DataFrame:
        """The predictive of each of the next steps after the last row, indexed by its time."""
        require_count("steps", steps)
        tail_probability(level)
        require_short(self.model, self.series.length + steps, self.series.calendar)
        ahead = self.series.length + np.arange(steps)
        curves = (self._curve(ahead[x]) for x in self.batches_of_rows(steps))
        parts = [self.intervals(means, variances, level) for means, variances in curves]
        return pd.concat(parts).set_axis(self.series.calendar.index_at(ahead))

    @cached_property
    def fixed(self) -> Mapping[str, float]:
        return {name: sd for name, sd in self.model.sds.items() if sd is not None}

    @cached_property
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        unknown = [name for name in self.model.sds if name not in self.fixed]
        return [positive(name, self.model.prior_scale / 4, self._least(name)) for name in unknown]

    def log_joint(self, given: Values) -> Array:
        logs, noise = self.space.log_likelihood(given), given["noise_sd"] ** 2
        for name in given.keys() - self.fixed.keys():
            logs += log_half_normal(given[name], self.model.prior_scale, self._least(name))
        squares, freedom, log_counts = self._within
        if freedom:
            logs -= (squares / noise + freedom * np.log(2 * np.pi * noise) + log_counts) / 2
        return logs

    def conditionals(self, given: Values) -> Sequence[Conditional]:
        means, variances = self.space.smooth(given, range(self.space.parts))
        sds = np.sqrt(variances, out=variances)
        return [
            Conditional(Variable(part, self.series.coords), NORMAL, (means[at], sds[at]))
            for at, part in enumerate(self.model.parts)
        ]

    def log_conditional(self, point: Mapping[str, Array]) -> float:
        self.model.require_density()
        given = {name: np.reshape(point[name], 1).astype(float) for name in self.model.sds}
        means = self.space.smooth(given, range(self.space.parts))[0, ..., 0]
        return self._precision.log_density([point[x] for x in self.model.parts] - means, point)

    def draw_given(self, given: Values, rng: np.random.Generator) -> Values:
        return dict(zip(self.model.parts, self.space.draw(given, rng), strict=True))

    def curve(self, chunk: Chunk) -> tuple[Array, Array]:
        steps = self._steps(chunk)
        found = np.full((2, len(steps), len(self.nodes.weights)), np.nan)
        if (known := ~np.isnan(steps)).any():
            found[:, known] = self._curve(steps[known])
        return found[0], found[1]

    def left_out(self) -> tuple[Array, Array]:
        series, given = self.series, self.nodes.given
        scaled, precision = self.space.smooth(given, [self.space.parts + 1], series.steps)[:, 0]
        if not series.repeats.any():
            return scaled, precision
        counts, noise = series.counts[series.steps, np.newaxis], given["noise_sd"] ** 2
        own = series.within[:, np.newaxis] / noise
        return scaled / counts + own, precision / counts**2 + (1 - 1 / counts) / noise

    def rows_without(self, measurement: int) -> pd.DataFrame:
        """Its step stays, as a gap."""
        values = self.model.observed(self.statistics.chunk).copy()
        values[np.flatnonzero(~np.isnan(values))[measurement]] = np.nan
        return pd.DataFrame(self.statistics.frame.assign(**{self.model.target: values}))

    def curve_in(self, points: Mapping[str, Array], design: Chunk) -> Array:
        is_fitted = self.model.time is None and len(design) == self.rows
        steps = np.arange(self.rows) if is_fitted else self._steps(design)
        inside = (steps >= 0) & (steps < self.series.length)
        at = np.arange(len(design)), np.where(inside, steps, 0).astype(int)
        season = points["season"][at] if self.model.season else 0
        return np.where(inside, points["level"][at] + season, np.nan)

    def fit_checks(self) -> Iterator[FitCheck]:
        if self.finds_no_noise:
            yield self.no_noise()
        else:
            yield from check_innovations(self, self.space.innovations(self.likeliest))

    def conclusion(self) -> str:
        summary, ahead = self.summary(), self.forecast(1)
        times = self.series.coords["time"]
        first, last = (estimate(summary.loc[f"level[{times[at]}]"]) for at in (0, -1))
        return (
            f"The level of {self.model.target} went from {first} at {times[0]} to {last} at "
            f"{times[-1]}. The forecast for the next step is {estimate(ahead.iloc[0])}."
        )

    def _open(self, table: Source) -> Table:
        opened = super()._open(table)
        return opened if self.model.time else opened.keeping_empty_rows()

    def _least(self, name: str) -> float:
        return self.model.least_noise if name == "noise_sd" else 0.0

    def _steps(self, chunk: Chunk) -> Array:
        if self.model.time is None:
            raise InputError(
                "This series was fitted with no time column, so new rows have no place in it. "
                "Use forecast, or fit with time= (--time)."
            )
        return self.series.calendar.steps(chunk)

    def _curve(self, steps: Array) -> Array:
        """Times outside the series are gaps at its ends, so an earlier one moves the start back."""
        series = self.series
        before, after = max(-steps.min(), 0), max(steps.max() + 1 - series.length, 0)
        if not before + after:
            return np.asarray(self._fitted_curve[:, steps.astype(int)])
        require_short(self.model, before + series.length + after, series.calendar)
        padded = (np.pad(x, (int(before), int(after))) for x in (series.means, series.counts))
        space, wanted = StateSpace(self.model, *padded), (steps + before).astype(int)
        return space.smooth(self.nodes.given, [space.parts], wanted)[:, 0]

    @cached_property
    def _fitted_curve(self) -> Array:
        return self.space.smooth(self.nodes.given, [self.space.parts])[:, 0]

    @cached_property
    def _within(self) -> tuple[float, float, float]:
        """Of repeated times: the squares about their means, their freedom, and the log counts."""
        within, counts = self.series.within, self.series.counts[self.series.counts > 0]
        return float(within @ within), (counts - 1).sum(), np.log(counts).sum()

    @cached_property
    def _precision(self) -> Precision:
        return Precision(self.model, self.series.counts)
