"""Dates serve as time, however they are written."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.core.posterior.saved import _decode, _encode
from bayeszoo.core.statistics import KeptRows
from bayeszoo.core.tables.times import time_labels

DAYS = ["2020-02-01", "2020-02-13", "2021-12-03"]
DATES = pd.to_datetime(DAYS)


def chunk_of(values, **options):
    return bz.read_table({"t": values}, **options).whole()


@pytest.mark.parametrize(
    "values",
    [
        DAYS,
        DATES,
        DATES.tz_localize("Asia/Tokyo").array,
        DATES.to_period("D").array,
        list(DATES.date),
        pd.Categorical(DAYS),
        *(DATES.strftime(each) for each in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y")),
        *(DATES.strftime(each) for each in ("%Y/%m/%d", "%d-%b-%y", "%Y-%m-%dT00:00:00Z")),
    ],
)
def test_dates_are_days_since_1970(values):
    times = chunk_of(values).times("t")
    assert list(times) == [(day - datetime.date(1970, 1, 1)).days for day in DATES.date]
    assert time_labels(times, True) == DAYS


def test_numbers_months_quarters_and_gaps():
    years = chunk_of([1898, 1899.5])
    assert time_labels(years.times("t"), years.holds_dates("t")) == [1898, 1899.5]
    for values in (["1970-01", "", "1970-04"], ["1970Q1", None, "1970Q2"]):
        np.testing.assert_array_equal(chunk_of(values).times("t"), [0, np.nan, 90])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["01/01/2020", "01/02/2020"], "'01/02/2020' in the row with index 1.*--date-format"),
        (["13/01/2020", "01/14/2020"], "day first"),
        (["2020-01-01", "2020-01-02", "soon"], "'soon'.*a number or a date"),
        (["Jan", "Feb"], "a number or a date"),
        (["10:30", "11:30"], "a number or a date"),
        (["1", "2", "x"], "should hold numbers"),
    ],
)
def test_doubtful_times_are_refused(values, cause):
    with pytest.raises(bz.InputError, match=cause):
        chunk_of(values).times("t")


def test_many_dates_in_a_stated_format_are_kept_and_saved():
    dates = pd.date_range("2001-01-01", periods=5_000, freq="7h")
    chunk = chunk_of(dates.strftime("%d/%m/%Y %H:%M"), date_format="%d/%m/%Y %H:%M")
    kept = KeptRows(chunk.to_frame(["t"], times=["t"]))
    loaded = _decode(json.loads(json.dumps(_encode(kept))))
    assert loaded.same_as(kept)
    np.testing.assert_allclose(loaded.chunk.times("t"), 11_323 + np.arange(5_000) * 7 / 24, 1e-15)
