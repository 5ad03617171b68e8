"""bayeszoo fit"""

import click

from ...core.model import Model
from ...core.tables.table import Table
from ..cluster import scheduler_option, tables_on
from ..model_commands import ModelCommands
from ..options import baseline_option, json_option, level_option
from ..posteriors import posterior_text


@json_option
@level_option
@click.option("--save", metavar="FILE", help="Keep the posterior, for predict and update.")
@click.option("--report", metavar="FILE", help="Write a page of the results. Nothing is sampled.")
@click.option("--loo", is_flag=True, help="Also score the model by exact leave-one-out.")
@baseline_option
@scheduler_option
def fit(
    model: Model,
    table: Table,
    as_json: bool,
    level: float,
    save: str | None,
    report: str | None,
    loo: bool,
    baseline: str | None,
    scheduler: str | None,
) -> None:
    """Print the exact posterior of a model on a table.

    \b
    Example:
      bayeszoo fit linear-regression data.csv --formula "y ~ x" --save posterior.json
    """
    if loo:
        model.require("leave one out")
    with tables_on(scheduler) as place:
        posterior = model.fit(place(table))
    text = posterior_text(
        posterior, as_json, level, posterior.loo(table) if loo else None, baseline
    )
    if save is not None:
        posterior.save(save)
    if report is not None:
        from ... import reports  # Late, for it brings matplotlib.

        reports.report(posterior, report, baseline)
    click.echo(text)


command = ModelCommands(fit)
