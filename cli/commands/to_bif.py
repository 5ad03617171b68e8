from pathlib import Path

import click

from ..networks import file_argument, open_net
from ..output import progress


@click.command("to-bif")
@file_argument
@click.option("--out", required=True, help="The BIF file to write.")
def command(file: Path, out: str) -> None:
    """Write a saved bayes-net posterior as a BIF network of its mean tables.

    \b
    Example:
      bayeszoo to-bif candies.json --out candies.bif
    """
    open_net(file).to_bif(out)
    progress(f"Wrote {out}.")
