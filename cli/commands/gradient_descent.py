"""bayeszoo gradient-descent"""

from typing import Any

import click

from .. import baseline_commands as shared
from .. import groups
from ..options import Reader, json_option, seed_option, table_options

GROUP = groups.BASELINES


@click.command("gradient-descent")
@shared.data_argument
@shared.target_option
@shared.features_option
@click.option("--penalty", default=0.0, show_default=True, help="The ridge penalty.")
@click.option("--rate", type=float, help="The batch rate.  [default: a safe one]")
@click.option("--stochastic-rate", type=float, help="The stochastic rate.  [default: a safe one]")
@click.option("--max-iter", type=int, help="The most batch steps.  [default: 1000000]")
@shared.report_option
@json_option
@seed_option
@table_options
def command(
    data: str | None,
    target: str | None,
    features: tuple[str, ...] | None,
    report: str | None,
    as_json: bool,
    random_seed: int | None,
    read: Reader,
    **settings: Any,
) -> None:
    """Fit least squares or ridge by gradient descent.

    Batch and stochastic descents are shown beside the exact solution.

    \b
    Example:
      bayeszoo gradient-descent penguins.csv --target body_mass_g --report descent.html
    """
    from ...baselines import studies
    from ...baselines.analyses.descent import analyse
    from ...baselines.dataset import Dataset

    table, target = shared.table_and_target(data, target, read, studies.masses, "body_mass_g")
    dataset = Dataset.read(table, target, features, "regression")
    analysis = analyse(dataset, random_seed=random_seed or 0, **settings)
    shared.show(analysis, as_json)
    shared.write_analysis(analysis, studies.DESCENT, data, report)
