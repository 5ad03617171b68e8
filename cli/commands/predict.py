"""bayeszoo predict"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import click

from ...core.options import comma_separated
from ...models import find_model, load, model_names
from ..options import Reader, flag_of, level_option, table_options
from ..output import csv_text, progress


def _prediction_options(function: Callable[..., Any]) -> Callable[..., Any]:
    helps: dict[str, list[str]] = {}
    for model in map(find_model, model_names()):
        for name, text in model.prediction_options.items():
            helps.setdefault(name, []).append(f"{model.name}: {text}")
    for name, texts in helps.items():
        click.option(flag_of(name), name, help=" ".join(texts))(function)
    return function


@click.command("predict")
@click.argument("file")
@click.argument("data")
@level_option
@click.option(
    "--keep", multiple=True, metavar="A,B", help="Columns to copy to the output, such as IDs."
)
@_prediction_options
@table_options
def command(
    file: str, data: str, level: float, keep: tuple[str, ...], read: Reader, **options: str | None
) -> None:
    """Predict each row of DATA from the posterior saved in FILE, as CSV in the same order.

    \b
    Example:
      bayeszoo predict posterior.json new.csv > predictions.csv
    """
    given = {name: value for name, value in options.items() if value is not None}
    posterior, table = load(file), read(data)
    names = [
        x for each in keep for x in ([each] if each in table.header else comma_separated(each))
    ]
    parts = posterior.predict_in_chunks(table, level, names, **given)
    # Held back until the last row is read, so that an error leaves no partial output.
    with tempfile.SpooledTemporaryFile(1 << 24, "w+", encoding="utf-8") as held:
        for position, part in enumerate(parts):
            held.write(csv_text(part, header=position == 0))
        if (scale := part.columns.name) and "scale" not in given:
            progress(f"These are predictions of {scale}. --scale original undoes a logarithm.")
        held.seek(0)
        shutil.copyfileobj(held, sys.stdout)
