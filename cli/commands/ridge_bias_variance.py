"""bayeszoo ridge-bias-variance"""

from dataclasses import replace
from typing import Any

import click

from ...models.ridge.bias_variance import ridge_bias_variance, simulation_gap
from ...models.ridge.examples import BIAS_VARIANCE
from ...models.ridge.path_figures import bias_variance_exhibits
from .. import ridge_commands as shared
from ..options import seed_option
from ..output import table_text
from ..results import Result


@click.command("ridge-bias-variance")
@shared.path_options
@click.option("--weights", type=shared.numbers, metavar="A,B", help="The true weights, in order.")
@click.option("--noise-sd", type=float, help="The true sd of the noise.")
@click.option(
    "--simulations", default=200, show_default=True, help="Simulated training sets; 0 for none."
)
@seed_option
def command(formula: str, table: Any, random_seed: int | None, **settings: Any) -> Result:
    """Split ridge's error into noise, bias² and variance, in closed form and by simulation.

    The least-squares fit to DATA stands in for the truth, unless that is given.

    \b
    Example:
      bayeszoo ridge-bias-variance data.csv --formula "y ~ ." --report parts.html
    """
    parts = ridge_bias_variance(formula, table, random_seed=random_seed or 0, **settings)
    best, simulations = parts["total"].idxmin(), settings["simulations"]
    text = table_text(parts.rename("{:.4g}".format), digits=5)
    text += f"\n\nThe error is least at penalty {best:.4g}."
    text += f"\n{simulation_gap(parts)}" if simulations else ""
    page = replace(BIAS_VARIANCE, exhibits=lambda: bias_variance_exhibits(parts), credit="")
    return Result(text, {"penalty": best, "simulations": simulations, "table": parts}, page)
