"""bayeszoo ridge-bias-variance"""

from dataclasses import replace
from typing import Any

import click

from ...models.ridge.bias_variance import ridge_bias_variance, simulation_gap
from ...models.ridge.examples import BIAS_VARIANCE
from .. import groups
from .. import ridge_commands as shared
from ..baseline_commands import data_argument, report_option, write_report
from ..options import Reader, json_option, seed_option, table_options
from ..output import print_json, print_table

GROUP = groups.COMPARE


@click.command("ridge-bias-variance")
@data_argument
@shared.formula_option
@shared.penalties_option
@shared.intercept_option
@click.option("--weights", type=shared.numbers, metavar="A,B", help="The true weights, in order.")
@click.option("--noise-sd", type=float, help="The true sd of the noise.")
@click.option(
    "--simulations", default=200, show_default=True, help="Simulated training sets; 0 for none."
)
@report_option
@json_option
@seed_option
@table_options
def command(
    data: str | None,
    formula: str | None,
    report: str | None,
    as_json: bool,
    random_seed: int | None,
    read: Reader,
    **settings: Any,
) -> None:
    """Split ridge's error into noise, bias² and variance, in closed form and by simulation.

    The least-squares fit to DATA stands in for the truth, unless that is given.

    \b
    Example:
      bayeszoo ridge-bias-variance data.csv --formula "y ~ ." --report parts.html
    """
    formula, table = shared.formula_and_table(formula, data, read)
    parts = ridge_bias_variance(formula, table, random_seed=random_seed or 0, **settings)
    best = parts["total"].idxmin()
    if as_json:
        print_json({"penalty": best, "simulations": settings["simulations"], "table": parts})
    else:
        print_table(parts.rename("{:.4g}".format), digits=5)
        click.echo(f"\nThe error is least at penalty {best:.4g}.")
        if settings["simulations"]:
            click.echo(simulation_gap(parts))
    if report is not None:
        from ...models.ridge.path_figures import bias_variance_exhibits

        study = replace(BIAS_VARIANCE, exhibits=lambda: bias_variance_exhibits(parts), credit="")
        write_report(study, report)
