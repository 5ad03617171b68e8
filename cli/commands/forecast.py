"""bayeszoo forecast"""

import click

from ...core.errors import InputError
from ...models import load
from ..options import level_option
from ..output import csv_text


@click.command("forecast")
@click.argument("file")
@click.option("--steps", type=int, required=True, help="How many steps after the last row.")
@level_option
def command(file: str, steps: int, level: float) -> None:
    """Continue the time series saved in FILE, as CSV.

    \b
    Example:
      bayeszoo forecast sales.json --steps 12 > next-year.csv
    """
    posterior = load(file)
    if not hasattr(posterior, "forecast"):
        raise InputError(f"The {posterior.model.name} model cannot forecast. Use predict.")
    table = posterior.forecast(steps, level).reset_index(allow_duplicates=True)
    click.echo(csv_text(table), nl=False)
