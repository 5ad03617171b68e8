"""What the commands of the baselines and of `compare` share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple

import click
import pandas as pd

from ..core.errors import InputError
from ..core.exhibits import Study
from ..core.options import comma_separated
from ..core.tables.chunk import Chunk
from ..core.types import Source
from .options import Reader, seed_option, table_options
from .output import csv_text, progress, table_text
from .results import Result, result_options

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


class Problem(NamedTuple):
    """What to predict from which table, as the flags have it."""

    data: str | None
    target: str | None
    features: Sequence[str] | None
    read: Reader
    seed: int

    def table_and_target(self, example: Callable[[], Source], own: str) -> tuple[Source, str]:
        """Without DATA, the example and by default its `own` target."""
        if self.data is None:
            progress(f"No DATA given: using an example, to predict {self.target or own}.")
            return example(), self.target or own
        return self.given()

    def given(self) -> tuple[Source, str]:
        if self.target is None:
            raise InputError("Name the column to predict with --target.")
        return self.read(str(self.data)), self.target


def problem_options(function: Callable[..., Result]) -> Callable[..., None]:
    """Add the flags of a `Problem`, which the command is passed first, and those of its result."""

    @click.argument("data", required=False)
    @click.option("--target", help="The column to predict.  [required with DATA]")
    @click.option(
        "--features",
        type=comma_separated,
        metavar="A,B",
        help="The columns to predict from.  [default: all others]",
    )
    @result_options
    @seed_option
    @table_options
    @wraps(function)
    def with_problem(random_seed: int | None, **flags: Any) -> Result:
        given = [flags.pop(name) for name in ("data", "target", "features", "read")]
        return function(Problem(*given, seed=random_seed or 0), **flags)  # type: ignore[misc]

    return with_problem


def for_each_row(rows: Chunk, columns: Any, compute: Callable[[Chunk], pd.DataFrame]) -> Any:
    """A row of output for each row of input: empty where a needed cell is missing."""
    from ..baselines.dataset import complete_rows

    computed = compute(complete_rows(rows, columns))
    positions = pd.RangeIndex(len(rows))
    return computed.astype(object).set_axis(positions[~rows.incomplete(columns)]).reindex(positions)


def result_of(
    analysis: Any, study: Study, data: str | None, rows: pd.DataFrame | None = None
) -> Result:
    """The page is the example's, with this analysis in it. Any `rows` are printed in its place."""
    page = replace(study, exhibits=analysis.exhibits, credit=study.credit if data is None else "")
    if rows is not None:
        return Result(csv_text(rows), None, page)
    text = f"{table_text(analysis.table, digits=5)}\n\n{analysis.conclusion}"
    return Result(text, {**analysis.facts, "table": analysis.table}, page)
