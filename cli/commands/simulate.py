from pathlib import Path

import click
import numpy as np

from ...core.errors import InputError, listing
from ...core.posterior import Posterior
from ..networks import file_argument, posterior_or_network
from ..options import Reader, seed_option, table_options
from ..output import csv_text

_BLOCK_ROWS = 50_000


@click.command("simulate")
@file_argument
@click.argument("data", required=False)
@click.option("--rows", type=click.IntRange(min=1), help="How many rows, if no DATA is given.")
@seed_option
@table_options
def command(
    file: Path, data: str | None, rows: int | None, random_seed: int | None, read: Reader
) -> None:
    """Print new rows from a BIF network or a saved posterior, as CSV.

    A model that conditions on columns, as a regression does, takes them from DATA and gives a row
    for each of its rows.

    \b
    Example:
      bayeszoo simulate asia.bif --rows 5000 --seed 1 > patients.csv
    """
    source, rng = posterior_or_network(file), np.random.default_rng(random_seed)
    is_fitted = isinstance(source, Posterior)
    if is_fitted:
        source.model.require("simulate")
    if data is None and is_fitted and (given := source.model.given_columns):
        raise InputError(f"Give DATA with the columns {listing(given)}, in place of --rows.")
    if rows is not None and data is None:
        for done in range(0, rows, _BLOCK_ROWS):
            block = source.simulate(min(_BLOCK_ROWS, rows - done), rng)
            click.echo(csv_text(block, header=not done), nl=False)
    elif rows is None and data is not None and is_fitted:
        click.echo(csv_text(source.simulate(read(data), rng)), nl=False)
    else:
        raise InputError("Give --rows or, for a model that conditions on columns, DATA; not both.")
