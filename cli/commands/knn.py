"""bayeszoo knn"""

from typing import Any

import click
import pandas as pd

from ...core.tables.chunk import Chunk
from .. import baseline_commands as shared
from .. import groups
from ..options import Reader, json_option, seed_option, table_options
from ..output import print_csv, progress

GROUP = groups.BASELINES


@click.command("knn")
@shared.data_argument
@shared.target_option
@shared.features_option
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
@shared.report_option
@json_option
@seed_option
@table_options
def command(
    data: str | None,
    target: str | None,
    features: tuple[str, ...] | None,
    task: str | None,
    validation: str | None,
    predict: str | None,
    report: str | None,
    as_json: bool,
    random_seed: int | None,
    read: Reader,
    **settings: Any,
) -> None:
    """Predict by the k nearest rows, and choose k.

    \b
    Example:
      bayeszoo knn penguins.csv --target species --k 1-50 --report knn.html
    """
    from ...baselines import studies
    from ...baselines.analyses.knn import analyse
    from ...baselines.dataset import Dataset

    table, target = shared.table_and_target(data, target, read, studies.tumours, "diagnosis")
    dataset = Dataset.read(table, target, features, task)
    held_out = None if validation is None else read(validation).whole()
    analysis = analyse(dataset, validation=held_out, random_seed=random_seed or 0, **settings)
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
        shared.show(analysis, as_json)
    else:
        progress(analysis.conclusion)
        print_csv(shared.for_each_row(read(predict).whole(), list(dataset.features), predictions))
    shared.write_analysis(analysis, studies.KNN, data, report)
