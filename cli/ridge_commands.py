"""What the commands that follow ridge along its penalty share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..core.errors import InputError
from ..models.ridge.examples import FORMULA, diabetes
from .options import Reader, table_options
from .output import progress
from .results import Result, result_options


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def path_options(function: Callable[..., Result]) -> Callable[..., None]:
    """Add the flags of a path of penalties. The command is passed its formula and table first."""

    @click.argument("data", required=False)
    @click.option("--formula", help="Such as 'y ~ .'.  [required with DATA]")
    @click.option(
        "--penalties",
        type=numbers,
        metavar="A,B",
        help="The penalties to try.  [default: a grid that suits the data]",
    )
    @click.option("--penalize-intercept", is_flag=True, help="Penalise the intercept too.")
    @result_options
    @table_options
    @wraps(function)
    def with_table(data: str | None, formula: str | None, read: Reader, **flags: Any) -> Result:
        if data is None:
            progress("No DATA given: using an example, the diabetes data.")
            return function(formula or FORMULA, diabetes(), **flags)
        if formula is None:
            raise InputError("Name the response and the terms with --formula, such as 'y ~ .'.")
        return function(formula, read(data), **flags)

    return with_table
