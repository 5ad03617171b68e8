"""bayeszoo bias-variance"""

from typing import Any

import click

from ...core.errors import InputError
from .. import baseline_commands as shared
from ..output import progress
from ..results import Result


@click.command("bias-variance")
@shared.problem_options
@shared.ks_option
@click.option("--simulations", default=100, show_default=True, help="Simulated training sets.")
def command(problem: shared.Problem, **settings: Any) -> Result:
    """Simulate the bias and variance of k neighbours.

    A random forest fitted to DATA stands in for its unknown truth.

    \b
    Example:
      bayeszoo bias-variance penguins.csv --target body_mass_g --report parts.html
    """
    from ...baselines import studies
    from ...baselines.analyses.bias_variance import analyse
    from ...baselines.dataset import Dataset

    if problem.data is not None:
        dataset = Dataset.read(*problem.given(), problem.features, "regression")
        analysis = analyse(dataset, random_seed=problem.seed, **settings)
    elif problem.target or problem.features:
        raise InputError("--target and --features name columns of DATA, and none was given.")
    else:
        progress("No DATA given: using an example, a noisy sine wave.")
        analysis = studies.sine_wave(random_seed=problem.seed, **settings)
    return shared.result_of(analysis, studies.BIAS_VARIANCE, problem.data)
