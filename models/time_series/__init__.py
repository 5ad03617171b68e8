"""A level that drifts, perhaps with a trend and a season."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError, require_count, require_finite, require_positive
from ...core.model import Model, PriorKind
from ...core.options import option
from ...core.posterior.hidden import spread
from ...core.statistics import KeptRows
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Coords, Rows, Source
from .calendar import parse_step
from .exact import SeriesPosterior
from .series import Series

MAX_SEASON = 400
_WIDE, _DIFFUSE = 10.0, 1e6
"""The default `initial_sd` over the data's spread: if an sd is unknown, and if none is."""


@dataclass(frozen=True)
class TimeSeries(Model):
    """A drifting level, with a trend and a season if asked, measured at regular steps.

    The sds that are not given are integrated out. With all of them given, the answer is that of
    the Kalman smoother, and its default start is so wide that it equals an exact diffuse one.
    """

    name = "time-series"
    prediction_options = {"kind": "A new 'observation' (default), or its 'mean'."}  # noqa: RUF012

    target: str = option("Column of measurements. An empty cell is a gap.")
    time: str | None = option("Column of numbers or dates. Otherwise a step a row.", default=None)
    trend: bool = option("Give the level a slope, which drifts too.", bool, default=False)
    season: int | None = option("The steps in a cycle: 12 for months.", int, default=None)
    level_sd: float | None = option("The sd of the level's change a step.", float, default=None)
    noise_sd: float | None = option("The sd of a measurement's error.", float, default=None)
    trend_sd: float | None = option("The sd of the slope's change a step.", float, default=None)
    season_sd: float | None = option(
        "The sd of the sum of a cycle's effects; 0 fixes the season.", float, default=None
    )
    step: float | str | None = option(
        "A number, or such as 'month', '2 weeks' or 'business day'. Otherwise from the times.",
        default=None,
    )
    initial_level: float | None = option(
        "The first level's prior mean. Otherwise the data's mean.", float, default=None
    )
    initial_sd: float | None = option(
        "The prior sd of the first level, slope and seasonal effects.", float, default=None
    )
    prior_scale: float | None = option(
        "The scale of the priors on the sds. Otherwise the data's typical change.",
        float,
        default=None,
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.time == self.target:
            raise InputError(f"{self.target!r} cannot be both the target and the time.")
        if self.trend not in (True, False):
            raise InputError(f"trend is True or False, not {self.trend!r}.")
        if self.season is not None:
            require_count("season, the number of steps in a cycle,", self.season, 2)
            if self.season > MAX_SEASON:
                raise InputError(f"A season has at most {MAX_SEASON} steps. Use a longer step.")
        for part in ("trend", "season"):
            if getattr(self, f"{part}_sd") is not None and not getattr(self, part):
                raise InputError(f"{part}_sd needs {part}= (--{part}) too.")
        for name in (*self.sds, "initial_sd"):
            require_finite(name, getattr(self, name) or 0, least=0)
        require_finite("initial_level", self.initial_level or 0)
        if self.prior_scale is not None:
            require_positive("prior_scale", self.prior_scale)
        if self.noise_sd == 0 and 0 in (self.level_sd, self.initial_sd):
            raise InputError("With a noise_sd of 0, neither level_sd nor initial_sd may be 0.")
        if self.step is not None:
            parse_step(self.step)
            if self.time is None:
                raise InputError("step needs time= (--time) too.")

    @property
    def parts(self) -> list[str]:
        return ["level", *["trend"] * self.trend, *["season"] * bool(self.season)]

    @property
    def sds(self) -> dict[str, float | None]:
        return {f"{part}_sd": getattr(self, f"{part}_sd") for part in (*self.parts, "noise")}

    @property
    def least_noise(self) -> float:
        return (self.prior_scale or math.nan) / 1000

    @property
    def given_columns(self) -> Sequence[str]:
        return [] if self.time is None else [self.time]

    @property
    def time_columns(self) -> Sequence[str]:
        return self.given_columns

    @property
    def required_columns(self) -> Sequence[str]:
        return self.given_columns

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.prior_from_data or self._unsettled else "fixed"

    def describe_prior(self) -> str:
        if self._unsettled:
            return "scaled to the data"
        unknown = f"~ HalfNormal({self.prior_scale or 0:g})"
        sds = [f"{name} {unknown if x is None else f'= {x:g}'}" for name, x in self.sds.items()]
        sds[-1] += f" above {self.least_noise:g}" * (self.noise_sd is None)
        start = f"first level ~ Normal({self.initial_level:g}, sd {self.initial_sd:g})"
        start += "".join(f", {part} likewise about 0" for part in self.parts[1:])
        return "; ".join([start, *sds, f"a step is {self.step or 'a row'}"])

    def open(self, table: Source) -> Table:
        opened = super().open(table)
        return opened if self.time else opened.keeping_empty_rows()

    def resolve(self, statistics: KeptRows) -> Self:
        series = Series.of(self, statistics.chunk)
        y, settled = series.values, self
        if self.time and self.step is None:
            settled = replace(self, step=series.calendar.step)
        if not self._unsettled:
            return settled
        level = float(y.mean()) if self.initial_level is None else self.initial_level
        changes = np.append(np.diff(series.means[series.counts > 0]), series.within[series.repeats])
        size = max(spread(y - level, y), *(sd or 0 for sd in self.sds.values()))
        found: dict[str, Any] = {
            "initial_level": level,
            "initial_sd": size * (_WIDE if None in self.sds.values() else _DIFFUSE),
            "prior_scale": spread(changes, y),
        }
        return replace(settled, **{x: found[x] for x in self._unsettled}, prior_from_data=True)

    def coords(self, statistics: KeptRows) -> Coords:
        return Series.of(self, statistics.chunk).coords

    def encode(self, chunk: Chunk, statistics: KeptRows) -> Rows:
        """Times are only checked here, since their steps depend on the whole table."""
        for name in self.time_columns:
            chunk.times(name)
        return {"values": self.observed(chunk.complete([self.target]))}

    def rowwise_program(self, chunk: Chunk, statistics: KeptRows) -> Any:
        series = Series.of(self, chunk)
        rows = {**self.encode(chunk, statistics), "steps": series.steps}
        coords = {**series.coords, "row": np.arange(len(series.steps))}
        return self.part("program").rowwise(self, rows, coords)

    def posterior_type(self) -> type[SeriesPosterior]:
        return SeriesPosterior

    def require_density(self) -> None:
        for name, sd in {**self.sds, "initial_sd": self.initial_sd}.items():
            if sd == 0:
                raise InputError(
                    f"With {name} of 0 the states have no joint density, and so no PyMC form. "
                    "Give a small positive value to verify or sample the model."
                )

    @property
    def _unsettled(self) -> list[str]:
        needed = ["initial_level", "initial_sd", *["prior_scale"] * (None in self.sds.values())]
        return [name for name in needed if getattr(self, name) is None]
