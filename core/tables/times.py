"""Dates as time: days since 1970, and back."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..types import Array, Label
from .levels import plain_label

_EPOCH = pd.Timestamp("1970-01-01").as_unit("ms")
_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(\d{1,2})[./-](\d{1,2})[./-]\d{2}"
_QUARTER = r"^(\d{4})[ -]?[Qq]([1-4])$"
# Without a year, pandas would make one up.
_WITH_YEAR = r"\d{4}|^\d{1,2}[./ -]\w+[./ -]\d{2}\b"
_STATE = "such as --date-format {} (in Python, date_format= of read_table)"

type Refuse = Callable[[Array, str], None]
"""Raises if any of the values is marked, with the rule that it breaks."""


def read_dates(values: pd.Index, date_format: str | None, refuse: Refuse) -> Array:
    """Days since 1970. Times with a zone are taken in UTC, unless they are all midnights."""
    if isinstance(values, pd.PeriodIndex):
        values = values.to_timestamp()
    if not isinstance(values, pd.DatetimeIndex):
        values = _parsed(values.astype("str").str.strip(), date_format, refuse)
    if values.tz is not None:
        values = values.tz_localize(None) if values.is_normalized else values.tz_convert(None)
    return np.asarray((values - _EPOCH) / pd.Timedelta(days=1))


def dates_at(days: Array) -> pd.DatetimeIndex:
    """The dates that `Chunk.times` gave these numbers for, to the millisecond."""
    return pd.DatetimeIndex(np.round(np.asarray(days) * 86_400_000).astype("datetime64[ms]"))


def time_labels(times: Array, are_dates: bool) -> list[Label]:
    """What to print: 1898, 2.5, "2020-03-01" or "2020-03-01 12:30:00"."""
    if are_dates and not ((dates := dates_at(times)).hasnans or dates.microsecond.any()):
        texts = dates.to_numpy().astype("datetime64[s]").astype(str).tolist()
        return [text.removesuffix("T00:00:00").replace("T", " ") for text in texts]
    return [plain_label(each) for each in (dates_at(times) if are_dates else times)]


def _parsed(texts: pd.Index, date_format: str | None, refuse: Refuse) -> pd.DatetimeIndex:
    if date_format:
        dates = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
        refuse(dates.isna(), f"a time should match the date format {date_format!r}")
        return dates
    if texts.str.contains("[Qq]").any():  # The replacement is slow.
        texts = texts.str.replace(_QUARTER, lambda q: f"{q[1]}-{3 * int(q[2]) - 2:02}", regex=True)
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        day_first = _day_comes_first(texts, refuse)
        others = texts.where(dates.isna() & texts.str.contains(_WITH_YEAR))
        dates = dates.where(
            dates.notna(),
            pd.to_datetime(others, format="mixed", dayfirst=day_first, errors="coerce", utc=True),
        )
    stated = _STATE.format("'%b-%y' for Jan-24")
    refuse(dates.isna(), f"a time is a number or a date. Correct it or state the format, {stated}")
    return dates


def _day_comes_first(texts: pd.Index, refuse: Refuse) -> bool:
    first, second = texts.str.extract(_DAY_AND_MONTH).astype(float).to_numpy().T
    if (first > 12).any():
        refuse(second > 12, "other dates there have the day first. Write them all alike")
    elif not (second > 12).any():
        stated = _STATE.format("'%d/%m/%Y' or '%m/%d/%Y'")
        rule = f"nothing there shows whether the day or the month comes first. Say which, {stated}"
        refuse(np.abs(first - second) > 0, rule)
    return bool((first > 12).any())


def packed_days(times: Array) -> Array | None:
    """The days of numbers like 202012, 20201231 or week 202052, whose differences mislead."""
    for layout, digits in (("%Y%m", 6), ("%Y%m%d", 8)):
        if (times % 1 == 0).all() and np.isin(times // 10 ** (digits - 2), range(18, 22)).all():
            dates = pd.to_datetime(times.astype(int).astype(str), format=layout, errors="coerce")
            if not dates.hasnans:
                return np.asarray(dates.to_julian_date())
            years, weeks = divmod(times, 100)
            if digits == 6 and np.ptp(years) and np.isin(weeks, range(1, 54)).all():
                return np.asarray(365.25 * years + 7 * weeks)
    return None
