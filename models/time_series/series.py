"""A table's measurements, laid along the steps of its calendar."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.tables.chunk import Chunk
from ...core.tables.times import time_labels
from ...core.types import Array, Coords
from .calendar import Calendar

_MAX_STEPS, _MAX_STATES = 2_000_000, 10_000_000


@dataclass(frozen=True, eq=False)
class Series:
    """`values` and their `steps` are in the table's order. A step may have any number of them."""

    calendar: Calendar
    length: int
    steps: Array
    values: Array

    @classmethod
    def of(cls, model: Any, chunk: Chunk) -> Self:
        values = model.observed(chunk)
        if not (measured := ~np.isnan(values)).any():
            raise InputError(f"There is nothing to fit: column {model.target!r} has no values.")
        if model.time is None:
            calendar = Calendar("step", steps := np.arange(len(chunk), dtype=float), False, 1)
        else:
            calendar = Calendar.of(chunk, model.time, model.step)
            steps = calendar.steps(chunk)
        require_short(model, steps.max() + 1, calendar)
        return cls(calendar, int(steps.max()) + 1, steps[measured].astype(int), values[measured])

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.steps, minlength=self.length).astype(float)

    @cached_property
    def means(self) -> Array:
        return np.bincount(self.steps, self.values, self.length) / np.maximum(self.counts, 1)

    @cached_property
    def within(self) -> Array:
        """Each value less the mean of its step."""
        return np.asarray(self.values - self.means[self.steps])

    @property
    def repeats(self) -> Array:
        return np.asarray(self.counts[self.steps] > 1)

    @cached_property
    def coords(self) -> Coords:
        times = self.calendar.times_at(np.arange(self.length))
        return {"time": list(map(str, time_labels(times, self.calendar.are_dates)))}


def require_short(model: Any, length: float, calendar: Calendar) -> None:
    most = min(_MAX_STEPS, _MAX_STATES // (model.trend + (model.season or 1)))
    if length > most:
        raise InputError(
            f"That makes {length:,.0f} steps of {calendar.step}, and this model takes at most "
            f"{most:,}. Look for a stray time, give a longer step (--step), or for irregular times "
            "use gaussian-process."
        )
