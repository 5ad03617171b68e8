"""bayeszoo compare"""

import shlex
from typing import Any

import click

from ...core.errors import InputError
from ...core.model import Model
from ...core.tables.sources import open_table
from .. import baseline_commands as shared
from ..model_commands import parse_model
from ..options import level_option
from ..results import Result


def _named_model(text: str) -> tuple[str, Model]:
    words = shlex.split(text)
    return " ".join(words), parse_model(words)


@click.command("compare")
@shared.problem_options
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
def command(
    problem: shared.Problem, task: str | None, chosen: Any, bayes_factors: bool, **settings: Any
) -> Result:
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

    models, target, features = dict(chosen), problem.target, problem.features
    if models and task is not None:
        raise InputError("Each --model settles its own task. Leave out --task.")
    if models:
        table = open_table(sexes()) if problem.data is None else problem.read(problem.data)
        models = {name: model.prepare(table) for name, model in models.items()}
        rows = table.whole()
    else:
        source, target = problem.table_and_target(sexes, "sex")
        rows = open_table(source).whole()
        features = tuple(features_of(rows, target, features))
        models = candidates(rows, target, features, holds_classes(rows, target, task))
    needed = [name for model in models.values() for name in model.required_columns]
    complete = ChunkTable(complete_rows(rows, list(dict.fromkeys(needed))))
    comparison = compare(
        models, complete, target=target, features=features, random_seed=problem.seed, **settings
    )
    factors = {"bayes_factors": comparison.bayes_factors()} if bayes_factors else {}
    names = ("target", "rows", "folds", "level", "conclusions", "table")
    document = {name: getattr(comparison, name) for name in names}
    return Result(comparison, document | factors, comparison)
