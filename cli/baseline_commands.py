"""What the commands of the baselines and of `compare` share."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click
import pandas as pd

from ..core.errors import InputError
from ..core.exhibits import Study
from ..core.options import comma_separated
from ..core.tables.chunk import Chunk
from ..core.types import Source
from .options import Reader
from .output import print_json, print_table, progress

if TYPE_CHECKING:
    from ..baselines.analyses import Analysis

_MOST_KS = 1_000


def whole_numbers(text: str) -> list[int]:
    """Such as 5, or 1,3,5, or 1-50."""
    numbers: list[int] = []
    for part in text.split(","):
        first, _, last = part.partition("-")
        if not first.strip().isdecimal() or not (last or first).strip().isdecimal():
            raise ValueError(f"{text!r} is not a number, a list as 1,3,5 or a range as 1-50.")
        numbers += range(int(first), int(last or first) + 1)[: _MOST_KS + 1]
    if not 0 < len(numbers) <= _MOST_KS:
        raise ValueError(f"Give from 1 to {_MOST_KS:,} values, a range from low to high.")
    return numbers


data_argument = click.argument("data", required=False)
target_option = click.option("--target", help="The column to predict.  [required with DATA]")
features_option = click.option(
    "--features",
    type=comma_separated,
    metavar="A,B",
    help="The columns to predict from.  [default: all others]",
)
task_option = click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="What a target of whole numbers calls for.",
)
folds_option = click.option(
    "--folds", default=10, show_default=True, help="Folds of cross-validation."
)
ks_option = click.option(
    "--k", "ks", type=whole_numbers, metavar="K", help="Neighbours to try: 5, or 1,3,5, or 1-50."
)
report_option = click.option("--report", metavar="FILE", help="Write the figures as an HTML page.")


def table_and_target(
    data: str | None,
    target: str | None,
    read: Reader,
    example: Callable[[], pd.DataFrame],
    example_target: str,
) -> tuple[Source, str]:
    if data is None:
        progress(f"No DATA given: using an example, to predict {target or example_target}.")
        return example(), target or example_target
    return read(data), required_target(target)


def required_target(target: str | None) -> str:
    if target is None:
        raise InputError("Name the column to predict with --target.")
    return target


def for_each_row(
    rows: Chunk, columns: list[str], compute: Callable[[Chunk], pd.DataFrame]
) -> pd.DataFrame:
    """A row of output for each row of input: empty where a needed cell is missing."""
    from ..baselines.dataset import complete_rows

    computed = compute(complete_rows(rows, columns))
    positions = pd.RangeIndex(len(rows))
    return computed.astype(object).set_axis(positions[~rows.incomplete(columns)]).reindex(positions)


def show(analysis: "Analysis", as_json: bool) -> None:
    if as_json:
        print_json({**analysis.facts, "table": analysis.table})
    else:
        print_table(analysis.table, digits=5)
        click.echo(f"\n{analysis.conclusion}")


def write_analysis(analysis: "Analysis", study: Study, data: str | None, path: str | None) -> None:
    """The example's page, with this analysis in place of its own."""
    credit = study.credit if data is None else ""
    write_report(replace(study, exhibits=analysis.exhibits, credit=credit), path)


def write_report(thing: Any, path: str | None) -> None:
    if path is not None:
        from ..reports import report

        report(thing, path)
        progress(f"Wrote {path}")
