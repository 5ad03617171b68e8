"""What the commands that follow ridge along its penalty share."""

import click

from ..core.errors import InputError
from ..core.types import Source
from ..models.ridge.examples import FORMULA, diabetes
from .options import Reader
from .output import progress


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


formula_option = click.option("--formula", help="Such as 'y ~ .'.  [required with DATA]")
penalties_option = click.option(
    "--penalties",
    type=numbers,
    metavar="A,B",
    help="The penalties to try.  [default: a grid that suits the data]",
)
intercept_option = click.option(
    "--penalize-intercept", is_flag=True, help="Penalise the intercept too."
)


def formula_and_table(formula: str | None, data: str | None, read: Reader) -> tuple[str, Source]:
    if data is None:
        progress("No DATA given: using an example, the diabetes data.")
        return formula or FORMULA, diabetes()
    if formula is None:
        raise InputError("Name the response and the terms with --formula, such as 'y ~ .'.")
    return formula, read(data)
