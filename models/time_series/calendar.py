"""Times as whole steps from the first: numbers, fixed spans, business days or months."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...core.errors import InputError, counted
from ...core.tables.chunk import Chunk
from ...core.tables.times import dates_at, packed_days, time_labels
from ...core.types import Array

_SPANS = {"week": 604_800_000, "day": 86_400_000, "hour": 3_600_000, "minute": 60_000}
_SPANS |= {"second": 1000, "millisecond": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_UNITS = {name: (length / _SPANS["day"], "day") for name, length in _SPANS.items()}
_UNITS |= {name: (months, "month") for name, months in _MONTHS.items()}
_UNITS["business day"] = 1, "business day"
_JITTER = 0.05
"""How far from a whole step a time may lie. A clock put forward moves a day by less."""


def parse_step(step: object) -> tuple[float, str | None]:
    """A size, in days, business days, months or the times' own unit."""
    text = str(step).strip().lower()
    if named := re.fullmatch(rf"([1-9]\d*)? ?({'|'.join(_UNITS)})s?", text.replace("s-d", "s d")):
        size, unit = _UNITS[named[2]]
        return int(named[1] or 1) * size, unit
    if 0 < (size := float(pd.to_numeric(text, errors="coerce"))) < np.inf:
        return size, None
    raise InputError(
        f"step is a positive number, or such as '2 weeks', not {step!r}. Its units are "
        f"{', '.join(_UNITS)}."
    )


@dataclass(frozen=True, eq=False)
class Calendar:
    """`times` are the fitted ones, distinct and in order."""

    column: str
    times: Array
    are_dates: bool
    step: float | str

    @classmethod
    def of(cls, chunk: Chunk, column: str, step: float | str | None) -> Self:
        times, are_dates = np.unique(chunk.times(column)), chunk.holds_dates(column)
        if step is None:
            step = _step_of_dates(times) if are_dates else _step_of_numbers(times, column)
        if parse_step(step)[1] and not are_dates:
            raise InputError(f"A step of {step} needs dates, and {column!r} holds numbers.")
        return cls(column, times, are_dates, step)

    def steps(self, chunk: Chunk) -> Array:
        """Each row's step, as a float that is NaN where the time is missing."""
        times, kind = chunk.times(self.column), "dates" if self.are_dates else "numbers"
        known, steps = ~np.isnan(times), np.full(len(times), np.nan)
        if chunk.holds_dates(self.column) != self.are_dates:
            chunk.refuse(known, self.column, f"the fitted times are {kind}")
        steps[known] = self._exact_steps(times[known])
        (first,) = time_labels(self.times[:1], self.are_dates)
        chunk.refuse(
            known & ~(np.abs(steps - steps.round()) <= _JITTER),
            self.column,
            f"times must lie whole steps of {self.step} from {first}. Give another step (--step), "
            "or for irregular times use gaussian-process",
        )
        return steps.round()

    def times_at(self, steps: Array) -> Array:
        """The fitted time where there is one, and otherwise the calendar's."""
        size, unit = parse_step(self.step)
        times, first = self.times[0] + size * steps, _days(self.times[:1])
        if unit == "business day":
            times = np.busday_offset(first, (size * steps).astype(int)).astype(float)
        elif unit == "month":
            months = _months(self.times[:1]) + (size * steps).astype(int) + [[0], [1]]
            starts, ends = months.astype("datetime64[M]").astype("datetime64[D]").astype(float)
            dates = dates_at(self.times)
            day = 31 if dates.is_month_end.mean() > 0.5 else np.bincount(dates.day).argmax()
            times = np.minimum(starts + day - 1, ends - 1) + self.times[0] % 1
        elif not self.are_dates:
            times = times.round(9 - int(np.floor(np.log10(size))))
        fitted = self._exact_steps(self.times).round()
        at = np.searchsorted(fitted, steps).clip(max=len(fitted) - 1)
        return np.asarray(np.where(fitted[at] == steps, self.times[at], times))

    def index_at(self, steps: Array) -> pd.Index:
        times = self.times_at(steps)
        index = dates_at(times) if self.are_dates else pd.Index(time_labels(times, False))
        return index.rename(self.column)

    def _exact_steps(self, times: Array) -> Array:
        size, unit = parse_step(self.step)
        places = np.append(self.times[0], times)
        if unit == "month":
            places = _months(places)
        elif unit == "business day":
            days = _days(places)
            places = np.where(np.is_busday(days), np.busday_count(days[0], days), np.nan)
        return np.asarray((places[1:] - places[0]) / size)


def _days(times: Array) -> Array:
    return np.asarray(np.floor(times).astype(np.int64).astype("datetime64[D]"))


def _months(times: Array) -> Array:
    return _days(times).astype("datetime64[M]").astype(np.int64)


def _step_of_numbers(times: Array, column: str) -> float:
    gaps = np.diff(times)
    if not len(gaps):
        return 1
    if (times % 1 == 0).all() and np.abs(times).max() < 2**62:
        if packed_days(times) is not None:
            raise InputError(
                f"Column {column!r} holds numbers such as {times[0]:.0f}, which look like dates. "
                "Write them as 2020-12 or 2020-12-31; if they are numbers, give step=1."
            )
        return int(np.gcd.reduce(gaps.astype(np.int64)))
    # Rounded times, such as 1949.08 and 1949.17, give the step only on average.
    counts = (gaps / gaps[gaps < 1.3 * gaps.min()].mean()).round()
    return float(f"{gaps.sum() / counts.sum():.12g}")


def _step_of_dates(times: Array) -> str:
    gaps = np.diff((times * _SPANS["day"]).round().astype(np.int64))
    if not len(gaps):
        return "1 day"
    months, dates = np.diff(_months(times)), dates_at(times)
    is_anchored = not np.ptp(dates.day) or dates.is_month_end.all()
    # The first or last business day of each month wanders a little.
    if months.all() and (is_anchored or (np.ptp(dates.day) < 7 and np.ptp(gaps))):
        return _named(int(np.gcd.reduce(months)), _MONTHS)
    days = times - times[0]
    if (np.abs(days - days.round()) <= _JITTER).all() and np.diff(days.round()).all():
        gaps = np.diff(days.round()).astype(np.int64) * _SPANS["day"]
    step = _named(int(np.gcd.reduce(gaps)), _SPANS)
    skips_weekends = dates.day_of_week.max() < 5 and days[-1] + dates.day_of_week[0] > 5
    return "1 business day" if step == "1 day" and skips_weekends else step


def _named(length: int, units: dict[str, int]) -> str:
    name = next(name for name, size in units.items() if length % size == 0)
    return counted(length // units[name], name).replace(",", "")
