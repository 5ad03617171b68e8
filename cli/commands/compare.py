"""bayeszoo compare"""

import shlex

import click

from ...core.errors import InputError
from ...core.model import Model
from ...core.tables.sources import open_table
from .. import baseline_commands as shared
from .. import groups
from ..model_commands import parse_model
from ..options import Reader, json_option, level_option, seed_option, table_options
from ..output import print_json

GROUP = groups.COMPARE


def _named_model(text: str) -> tuple[str, Model]:
    words = shlex.split(text)
    return " ".join(words), parse_model(words)


@click.command("compare")
@shared.data_argument
@shared.target_option
@shared.features_option
@shared.task_option
@click.option(
    "--model",
    "chosen",
    multiple=True,
    type=_named_model,
    metavar="'MODEL FLAGS'",
    help="A model as `fit` takes it, in place of the zoo's defaults. May be repeated.",
)
@shared.folds_option
@level_option
@click.option("--baselines/--no-baselines", default=True, help="Classical methods.  [default: yes]")
@click.option("--bayes-factors", is_flag=True, help="Refuse unless every model has a Bayes factor.")
@shared.report_option
@json_option
@seed_option
@table_options
def command(
    data: str | None,
    target: str | None,
    features: tuple[str, ...] | None,
    task: str | None,
    chosen: tuple[tuple[str, Model], ...],
    folds: int,
    level: float,
    baselines: bool,
    bayes_factors: bool,
    report: str | None,
    as_json: bool,
    random_seed: int | None,
    read: Reader,
) -> None:
    """Compare Bayesian models and classical methods.

    All meet the same folds, and the result says when a difference is too small to call.

    \b
    Examples:
      bayeszoo compare penguins.csv --target species --report comparison.html
      bayeszoo compare data.csv --model "linear-regression --formula 'y ~ x'" \\
                                --model "linear-regression --formula 'y ~ x + z'"
    """
    from ...baselines.comparison import compare
    from ...baselines.dataset import ChunkTable, complete_rows, features_of, holds_classes
    from ...reports.candidates import candidates, sexes

    models = dict(chosen)
    if models and task is not None:
        raise InputError("Each --model settles its own task. Leave out --task.")
    if models:
        table = open_table(sexes()) if data is None else read(data)
        models = {name: model.prepare(table) for name, model in models.items()}
        rows = table.whole()
    else:
        source, target = shared.table_and_target(data, target, read, sexes, "sex")
        rows = open_table(source).whole()
        features = tuple(features_of(rows, target, features))
        models = candidates(rows, target, features, holds_classes(rows, target, task))
    needed = [name for model in models.values() for name in model.required_columns]
    comparison = compare(
        models,
        ChunkTable(complete_rows(rows, list(dict.fromkeys(needed)))),
        target=target,
        features=features,
        folds=folds,
        level=level,
        baselines=baselines,
        random_seed=random_seed or 0,
    )
    factors = {"bayes_factors": comparison.bayes_factors()} if bayes_factors else {}
    if as_json:
        names = ("target", "rows", "folds", "level", "conclusions", "table")
        print_json({name: getattr(comparison, name) for name in names} | factors)
    else:
        click.echo(comparison)
    shared.write_report(comparison, report)
