"""Results go to standard output; progress goes to standard error."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import click
import numpy as np
import pandas as pd

from ..core.tables.spelling import NUMBER

EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}

_LONG_LABEL = 40
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def progress(text: str) -> None:
    click.echo(text, err=True)


def print_json(document: Any) -> None:
    click.echo(json_text(document))


def json_text(document: Any) -> str:
    """Strict JSON: a value that does not exist, or is infinite, is null."""
    return json.dumps(_plain(document), indent=2, allow_nan=False)


def print_table(table: pd.DataFrame, digits: int = 6) -> None:
    click.echo(table_text(table, digits))


def table_text(table: pd.DataFrame, digits: int = 6, width: int | None = None) -> str:
    """A label far longer than the rest gets a line of its own, so that it pads no other."""
    labels = table.index.astype(str) if table.index.nlevels == 1 else pd.Index([], dtype="str")
    most = max(_LONG_LABEL, 2 * np.median(np.append(labels.str.len(), 0)))
    if is_long := {at for at, label in enumerate(labels) if len(label) > most}:
        stand_ins = [f"\0{at}" if at in is_long else label for at, label in enumerate(labels)]
        table = table.set_axis(pd.Index(stand_ins, name=table.index.name))
    shown = f"{{:.{digits}g}}".format
    text = table.to_string(float_format=shown, na_rep="-", line_width=width)
    if not is_long:
        return str(text)
    return re.sub(r"(?m)^\0(\d+)", lambda at: f"{labels[int(at[1])]}\n{' ' * len(at[0])}", text)


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.rename(columns=_defused)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_defused))
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))


def _defused(cell: Any) -> Any:
    is_risky = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_risky and not re.fullmatch(NUMBER, cell) else cell


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("index"))
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
