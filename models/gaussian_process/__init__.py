"""Regression on a curve of unknown form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...core.errors import (
    InputError,
    listing,
    require_choice,
    require_finite,
    require_positive,
    warn,
)
from ...core.model import Model, PriorKind, Task
from ...core.options import comma_separated, option
from ...core.posterior.hidden import spread
from ...core.statistics import KeptRows
from ...core.tables.chunk import Chunk
from ...core.tables.times import packed_days
from ...core.types import Array, Coords, Rows
from ...core.variables import positions
from .exact import ProcessPosterior
from .kernels import KERNELS
from .period import likeliest_period

MAX_ROWS, MAX_ROWS_INTEGRATED = 10_000, 5_000
_MOST_ROWS_UNASKED = 150


def _lengths(text: str) -> float | tuple[float, ...]:
    return tuple(map(float, text.split(","))) if "," in text else float(text)


@dataclass(frozen=True)
class GaussianProcess(Model):
    """A smooth curve through noisy measurements, with no formula for its shape.

    Whichever of the length scale, signal sd and noise sd are not given are integrated out. With
    all three given, the answer is a closed form, and the process has mean zero.
    """

    name = "gaussian-process"
    prediction_options = {"kind": "A new 'observation' (default), or its 'mean'."}  # noqa: RUF012

    target: str = option("Column of measurements.")
    features: Sequence[str] = option(
        "Columns of numbers, separated by commas, or one of dates.", comma_separated, example="x"
    )
    kernel: str = option(f"One of {', '.join(KERNELS)}.", default="rbf")
    length_scale: float | Sequence[float] | None = option(
        "The distance over which the curve changes, or one for each feature.",
        _lengths,
        default=None,
    )
    signal_sd: float | None = option("The sd of the curve about its mean.", float, default=None)
    noise_sd: float | None = option("The sd of a measurement about the curve.", float, default=None)
    period: float | None = option(
        "The periodic kernel's period. Otherwise the data's, or 1 if all three are given.",
        float,
        default=None,
    )
    mean: float | None = option(
        "The curve's prior mean. Otherwise the data's, or 0 if all three are given.",
        float,
        default=None,
    )
    prior_scale: float | None = option(
        "The scale of the priors on the sds. Otherwise the data's spread.", float, default=None
    )
    typical_length: float | None = option(
        "The median of the length scale's prior. Otherwise from the data.", float, default=None
    )
    units: Sequence[float] | None = field(default=None, kw_only=True, repr=False)
    """What each of several features is divided by, where the length scale is unknown."""
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    signal_reach = 3.0
    """The scale of the signal sd's prior, in `prior_scale`s: a smooth curve shows little of it."""
    log_length_sd = 1.25

    def __post_init__(self) -> None:
        features = (self.features,) if isinstance(self.features, str) else self.features
        if not np.iterable(features) or not len(features := tuple(features)):
            raise InputError(f"features names one or more columns, not {self.features!r}.")
        object.__setattr__(self, "features", features)
        if len({self.target, *features}) <= len(features):
            raise InputError(f"Name each column once, not {listing(self.columns)}.")
        require_choice("kernel", self.kernel, KERNELS)
        lengths: Any = [] if self.length_scale is None else [self.length_scale]
        if np.ndim(lengths) > 1:
            if len(lengths := tuple(lengths[0])) != len(features):
                raise InputError(f"Give one length_scale, or one for each of {listing(features)}.")
            object.__setattr__(self, "length_scale", lengths if lengths[1:] else lengths[0])
        for length in lengths:
            require_positive("length_scale", length)
        for name in ("signal_sd", "noise_sd", "period", "prior_scale", "typical_length"):
            if getattr(self, name) is not None:
                require_positive(name, getattr(self, name))
        require_finite("mean", self.mean or 0)
        if self.kernel != "periodic" and self.period:
            raise InputError('period goes with kernel="periodic".')
        if self.kernel == "periodic" and len(features) > 1:
            raise InputError(f"The periodic kernel takes one feature, not {listing(features)}.")
        if self.kernel == "periodic" and not self.period and not self.unknown:
            object.__setattr__(self, "period", 1.0)

    @property
    def given_columns(self) -> Sequence[str]:
        return self.features

    @property
    def time_columns(self) -> Sequence[str]:
        return self.features if len(self.features) == 1 else ()

    @property
    def unknown(self) -> list[str]:
        return [x for x in ("length_scale", "signal_sd", "noise_sd") if getattr(self, x) is None]

    @property
    def least_noise(self) -> float:
        return (self.prior_scale or math.nan) / 1000

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.prior_from_data or self._unsettled else "fixed"

    def describe_prior(self) -> str:
        if self._unsettled:
            return f"{self.kernel} kernel, scaled to the data"
        scale, typical = self.prior_scale or math.nan, self.typical_length or math.nan
        priors = {
            "length_scale": f"LogNormal(median {typical:g}, log sd {self.log_length_sd:g})"
            + ", in sds of each feature" * bool(self.units),
            "signal_sd": f"HalfNormal({self.signal_reach * scale:g})",
            "noise_sd": f"HalfNormal({scale:g}) above {self.least_noise:g}",
        }
        parts = [
            f"{name} ~ {prior}" if name in self.unknown else f"{name} = {getattr(self, name)}"
            for name, prior in priors.items()
        ]
        period = f" of period {self.period:g}" if self.period else ""
        return "; ".join([f"f has mean {self.mean or 0:g}, {self.kernel} kernel{period}", *parts])

    def resolve(self, statistics: KeptRows) -> Self:
        self.require_few(len(statistics.frame))
        x, y = self.inputs(statistics.chunk), self.observed(statistics.chunk)
        for name, column in zip(self.features, x.T, strict=True):
            if packed_days(np.unique(column)) is not None:
                warn(
                    f"Column {name!r} holds numbers such as {column[0]:.0f}, which look like "
                    "dates, and as numbers they leap at each new year. Write them as 2020-12-31."
                )
        if not self._unsettled:
            return self
        mean = float(y.mean()) if self.mean is None else self.mean
        sds = tuple(spread(column - column.mean(), column) for column in x.T)
        typical = (
            1.0 if self.kernel == "periodic" else sds[0] if len(sds) == 1 else math.sqrt(len(sds))
        )
        found: dict[str, Any] = {
            "mean": mean,
            "prior_scale": spread(y - mean, y),
            "typical_length": typical,
            "units": sds,
        }
        if "period" in self._unsettled:
            found["period"] = likeliest_period(x[:, 0], y - y.mean())
            warn(
                f"The period was read off the data as {found['period']:.6g}, and its uncertainty "
                "is not in the answer. If you know it, give period= (--period)."
            )
        return replace(self, **{x: found[x] for x in self._unsettled}, prior_from_data=True)

    def require_few(self, rows: int) -> None:
        if rows > (MAX_ROWS_INTEGRATED if self.unknown else MAX_ROWS):
            raise InputError(
                f"A Gaussian process takes at most {MAX_ROWS_INTEGRATED:,} rows, or {MAX_ROWS:,} "
                f"with length_scale, signal_sd and noise_sd all given, and these are {rows:,}. "
                "Fit a sample of the rows, or a spline with linear-regression."
            )

    def inputs(self, chunk: Chunk) -> Array:
        if self.time_columns:
            return chunk.times(self.features[0])[:, np.newaxis]
        return chunk.matrix(self.features)

    def coords(self, statistics: KeptRows) -> Coords:
        return {"point": positions(len(statistics.frame))}

    def encode(self, chunk: Chunk, statistics: KeptRows) -> Rows:
        return {"inputs": self.inputs(chunk), "values": self.observed(chunk)}

    def posterior_type(self) -> type[ProcessPosterior]:
        return ProcessPosterior

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        """Only for small tables, since each fold of a comparison is integrated anew."""
        suits = task.numeric and not task.labelled and not task.has_classes
        is_small = 0 < task.rows <= _MOST_ROWS_UNASKED
        return {cls.name: cls(task.target, task.numeric)} if suits and is_small else {}

    @property
    def _unsettled(self) -> list[str]:
        needed = {
            "mean": bool(self.unknown),
            "period": self.kernel == "periodic",
            "prior_scale": None in (self.signal_sd, self.noise_sd),
            "typical_length": self.length_scale is None,
            "units": self.length_scale is self.typical_length is None and len(self.features) > 1,
        }
        return [name for name in needed if needed[name] and getattr(self, name) is None]
