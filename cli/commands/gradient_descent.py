"""bayeszoo gradient-descent"""

from typing import Any

import click

from .. import baseline_commands as shared
from ..results import Result


@click.command("gradient-descent")
@shared.problem_options
@click.option("--penalty", default=0.0, show_default=True, help="The ridge penalty.")
@click.option("--rate", type=float, help="The batch rate.  [default: a safe one]")
@click.option("--stochastic-rate", type=float, help="The stochastic rate.  [default: a safe one]")
@click.option("--max-iter", type=int, help="The most batch steps.  [default: 1000000]")
def command(problem: shared.Problem, **settings: Any) -> Result:
    """Fit least squares or ridge by gradient descent.

    Batch and stochastic descents are shown beside the exact solution.

    \b
    Example:
      bayeszoo gradient-descent penguins.csv --target body_mass_g --report descent.html
    """
    from ...baselines import studies
    from ...baselines.analyses.descent import analyse
    from ...baselines.dataset import Dataset

    table, target = problem.table_and_target(studies.masses, "body_mass_g")
    dataset = Dataset.read(table, target, problem.features, "regression")
    analysis = analyse(dataset, random_seed=problem.seed, **settings)
    return shared.result_of(analysis, studies.DESCENT, problem.data)
