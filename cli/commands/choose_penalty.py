"""bayeszoo choose-penalty"""

import click

from ...models.ridge.penalty import choose_penalty
from .. import groups
from .. import ridge_commands as shared
from ..baseline_commands import data_argument, report_option, write_report
from ..options import Reader, json_option, table_options
from ..output import print_json, print_table, progress

GROUP = groups.COMPARE


@click.command("choose-penalty")
@data_argument
@shared.formula_option
@shared.penalties_option
@shared.intercept_option
@report_option
@json_option
@table_options
def command(
    data: str | None,
    formula: str | None,
    penalties: list[float] | None,
    penalize_intercept: bool,
    report: str | None,
    as_json: bool,
    read: Reader,
) -> None:
    """Choose ridge's penalty by evidence and by exact leave-one-out squared error.

    \b
    Example:
      bayeszoo choose-penalty data.csv --formula "y ~ ." --report penalty.html
    """
    formula, table = shared.formula_and_table(formula, data, read)
    choice = choose_penalty(
        formula, table, penalties=penalties, penalize_intercept=penalize_intercept
    )
    if as_json:
        facts = {name: getattr(choice, name) for name in ("rows", "by_evidence", "by_loo")}
        print_json({**facts, "table": choice.scores, "weights": choice.weights})
    else:
        print_table(choice.summary())
        model = choice.model()
        flags = f"--penalty {model.penalty:.6g} --noise-sd {model.noise_sd:.6g}"
        flags += " --penalize-intercept" * penalize_intercept
        progress(f"To fit the evidence's choice, give `bayeszoo fit ridge` {flags}")
    write_report(choice, report)
