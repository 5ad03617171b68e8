"""Flags that several commands share."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from ..core.tables.sources import read_table
from ..core.tables.table import Table

type Reader = Callable[[str], Table]

seed_option = click.option(
    "--random-seed",
    "--seed",
    "random_seed",
    type=click.IntRange(min=0),
    help="Seed, for a result that can be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print strict JSON.")
level_option = click.option(
    "--level", default=0.95, show_default=True, help="Probability of the equal-tailed intervals."
)
baseline_option = click.option(
    "--baseline",
    metavar="GROUP",
    help="With --by: the group that lifts are relative to. By default, the first in sorted order.",
)


def _row_numbers(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in text.split(","))


_READING: dict[str, dict[str, Any]] = {
    "separator": {"help": "What separates the columns of a text file, such as ';' or 'tab'."},
    "decimal": {"help": "The decimal mark: '.' or ','."},
    "thousands": {"help": "The thousands separator: ',', '.', ' ' or an apostrophe."},
    "encoding": {"help": "The encoding of a text file, such as cp1252, if not UTF-8."},
    "missing": {"multiple": True, "help": "Text that marks a missing value. May be repeated."},
    "not_missing": {"multiple": True, "help": "A usual marker, such as NA, that is a label here."},
    "label_case": {
        "type": click.Choice(["refuse", "lower", "keep"]),
        "help": "What to do with labels that differ only by letter case.",
    },
    "sheet": {"help": "The sheet of a workbook."},
    "header_row": {"type": int, "help": "The row that holds the column names, counted from 1."},
    "skip_rows": {"type": _row_numbers, "metavar": "N,N", "help": "Rows to leave out."},
    "keep_all_rows": {"is_flag": True, "help": "Rows that look like units or totals are data."},
    "date_format": {"help": "How a column of times is written, such as '%d/%m/%Y'."},
}


def table_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags of `read_table`, and pass the command `read` with them applied."""

    @wraps(function)
    def with_reader(*arguments: Any, **keywords: Any) -> Any:
        flags = {name: keywords.pop(name) for name in _READING}
        given = {name: value for name, value in flags.items() if value or value == 0}
        return function(*arguments, read=partial(read_table, **given), **keywords)

    # They go to the end of the help, and click lists a function's flags backwards.
    reading = [click.Option([flag_of(name), name], **_READING[name]) for name in reversed(_READING)]
    vars(with_reader)["__click_params__"] = reading + getattr(function, "__click_params__", [])
    return with_reader


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"
