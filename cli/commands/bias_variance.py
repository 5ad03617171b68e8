"""bayeszoo bias-variance"""

import click

from ...core.errors import InputError
from .. import baseline_commands as shared
from .. import groups
from ..options import Reader, json_option, seed_option, table_options
from ..output import progress

GROUP = groups.BASELINES


@click.command("bias-variance")
@shared.data_argument
@shared.target_option
@shared.features_option
@shared.ks_option
@click.option("--simulations", default=100, show_default=True, help="Simulated training sets.")
@shared.report_option
@json_option
@seed_option
@table_options
def command(
    data: str | None,
    target: str | None,
    features: tuple[str, ...] | None,
    ks: list[int] | None,
    simulations: int,
    report: str | None,
    as_json: bool,
    random_seed: int | None,
    read: Reader,
) -> None:
    """Simulate the bias and variance of k neighbours.

    A random forest fitted to DATA stands in for its unknown truth.

    \b
    Example:
      bayeszoo bias-variance penguins.csv --target body_mass_g --report parts.html
    """
    from ...baselines import studies
    from ...baselines.analyses.bias_variance import analyse
    from ...baselines.dataset import Dataset

    if data is None:
        if target or features:
            raise InputError("--target and --features name columns of DATA, and none was given.")
        progress("No DATA given: using an example, a noisy sine wave.")
        analysis = studies.sine_wave(ks, simulations, random_seed or 0)
    else:
        dataset = Dataset.read(read(data), shared.required_target(target), features, "regression")
        analysis = analyse(dataset, ks, simulations, random_seed or 0)
    shared.show(analysis, as_json)
    shared.write_analysis(analysis, studies.BIAS_VARIANCE, data, report)
