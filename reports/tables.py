"""A DataFrame as text for a page: rounded for reading, and cut to a size that a page can hold."""

import math
import numbers
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS, _MOST_CHARACTERS = 500, 40, 5_000, 1_000
# Columns that are given as many digits as the row's sd calls for.
_LOCATIONS = re.compile(r"((exact|numerical|sampled) )?(mean|lower|median|upper|MAP|ML)(, .*)?")


@dataclass(frozen=True)
class Table:
    """`kinds` styles each column: "label" (the index), "number", "word" or "prose"."""

    header: list[str]
    kinds: list[str]
    rows: list[list[str]]
    note: str


def tabulate(frame: pd.DataFrame, most_rows: int = _MOST_ROWS) -> Table:
    width = min(frame.shape[1], _MOST_COLUMNS)
    shown = frame.iloc[: min(most_rows, _MOST_CELLS // max(width, 1)), :width]
    header, kinds, columns = [], [], []
    if any(shown.index.names) or not pd.api.types.is_integer_dtype(shown.index):
        for level, name in enumerate(shown.index.names):
            header.append("" if name is None else str(name))
            kinds.append("label")
            columns.append([_text(value) for value in shown.index.get_level_values(level)])
    spreads = _spreads(shown)
    for name, values in shown.items():
        cells = _column(values, spreads if _LOCATIONS.fullmatch(str(name)) else None)
        header.append(" ".join(map(str, name)) if isinstance(name, tuple) else str(name))
        kinds.append(_kind(values, cells))
        columns.append(cells)
    cuts = [
        f"the first {kept:,} of {total:,} {what}"
        for kept, total, what in zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
        if kept < total
    ]
    note = f"Only {' and '.join(cuts)} are here." if cuts else ""
    return Table(header, kinds, [list(row) for row in zip(*columns, strict=True)], note)


def number(value: float, spread: float = math.nan) -> str:
    """Four significant digits, or as many more as resolve a hundredth of `spread`."""
    if math.isnan(value):
        return "–"
    if value == 0 or math.isinf(value):
        return {0.0: "0", math.inf: "∞", -math.inf: "-∞"}[value]
    magnitude = math.floor(math.log10(abs(value)))
    digits = 4
    if 0 < spread < math.inf:
        digits = min(max(digits, magnitude - math.floor(math.log10(spread)) + 3), 15)
    if -4 <= magnitude < max(digits, 7):
        return f"{value:,.{max(digits - 1 - magnitude, int(magnitude < 5))}f}"
    return f"{value:.{digits - 1 if digits > 4 else 2}e}"


def _spreads(frame: pd.DataFrame) -> pd.Series | None:
    """Each row's sd or, where that is infinite, what stands in for it."""
    floats = frame.select_dtypes(float)
    sds = floats.loc[:, floats.columns.isin(["sd", "exact sd", "numerical sd", "sampled sd"])]
    if sds.empty:
        return None
    if {"lower", "upper"} <= set(floats):
        sds = sds.assign(width=floats["upper"] - floats["lower"])
    return sds.where(np.isfinite(sds)).bfill(axis="columns").iloc[:, 0]


def _column(values: pd.Series, spreads: pd.Series | None) -> list[str]:
    if not pd.api.types.is_float_dtype(values):
        return [_text(value) for value in values]
    floats = values.to_numpy(float, na_value=np.nan)
    if spreads is not None:
        return list(map(number, floats, spreads.to_numpy(float, na_value=np.nan)))
    finite = floats[np.isfinite(floats)]
    # A column that was rounded already is not padded with zeros.
    places = next((n for n in range(4) if np.array_equal(finite, finite.round(n))), None)
    if places is None or np.any(np.abs(finite) >= 1e15):
        return list(map(number, floats))
    return [_fixed(value, places) if np.isfinite(value) else number(value) for value in floats]


def _fixed(value: float, places: int) -> str:
    """Four digits get no separator, since they may be a year."""
    return f"{value:z{',' if abs(value) >= 10_000 else ''}.{places}f}"


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Real):
        amount = float(value)
        return _fixed(amount, 0) if amount.is_integer() and abs(amount) < 1e15 else number(amount)
    if value is None or value is pd.NA:
        return "–"
    text = str(value)
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def _kind(values: pd.Series, cells: list[str]) -> str:
    if pd.api.types.is_numeric_dtype(values.infer_objects()):
        return "number"
    return "prose" if max(map(len, cells), default=0) > 30 else "word"
