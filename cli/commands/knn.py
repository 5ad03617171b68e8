"""bayeszoo knn"""

from typing import Any

import click
import pandas as pd

from ...core.tables.chunk import Chunk
from .. import baseline_commands as shared
from ..output import progress
from ..results import Result


@click.command("knn")
@shared.problem_options
@shared.task_option
@shared.ks_option
@click.option("--p", default=2.0, show_default=True, help="The Minkowski power; inf is allowed.")
@click.option(
    "--weights", type=click.Choice(["uniform", "distance"]), default="uniform", show_default=True
)
@click.option("--standardize/--no-standardize", default=True, help="z-normalise.  [default: yes]")
@shared.folds_option
@click.option("--validation", metavar="FILE", help="Choose k on these rows instead of by folds.")
@click.option("--predict", metavar="FILE", help="Print predictions for these rows, as CSV.")
def command(
    problem: shared.Problem,
    task: str | None,
    validation: str | None,
    predict: str | None,
    **settings: Any,
) -> Result:
    """Predict by the k nearest rows, and choose k.

    \b
    Example:
      bayeszoo knn penguins.csv --target species --k 1-50 --report knn.html
    """
    from ...baselines import studies
    from ...baselines.analyses.knn import analyse
    from ...baselines.dataset import Dataset

    table, target = problem.table_and_target(studies.tumours, "diagnosis")
    dataset = Dataset.read(table, target, problem.features, task)
    held_out = None if validation is None else problem.read(validation).whole()
    analysis = analyse(dataset, validation=held_out, random_seed=problem.seed, **settings)
    model = analysis.estimators["knn"]

    def predictions(rows: Chunk) -> pd.DataFrame:
        X = dataset.encode(rows).to_numpy()
        if not dataset.has_classes:
            return pd.DataFrame({"mean": model.predict(X)})
        names = [f"p_{dataset.classes.names[code]}" for code in model.classes_]
        shares = pd.DataFrame(model.predict_proba(X), columns=names)
        shares.insert(0, "label", dataset.classes.take(model.predict(X)))
        return shares

    if predict is None:
        return shared.result_of(analysis, studies.KNN, problem.data)
    progress(analysis.conclusion)
    rows = shared.for_each_row(problem.read(predict).whole(), dataset.features, predictions)
    return shared.result_of(analysis, studies.KNN, problem.data, rows)
