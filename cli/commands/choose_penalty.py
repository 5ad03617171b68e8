"""bayeszoo choose-penalty"""

from typing import Any

import click

from ...models.ridge.penalty import choose_penalty
from .. import ridge_commands as shared
from ..output import table_text
from ..results import Result


@click.command("choose-penalty")
@shared.path_options
def command(formula: str, table: Any, **settings: Any) -> Result:
    """Choose ridge's penalty by evidence and by exact leave-one-out squared error.

    \b
    Example:
      bayeszoo choose-penalty data.csv --formula "y ~ ." --report penalty.html
    """
    choice = choose_penalty(formula, table, **settings)
    facts = {name: getattr(choice, name) for name in ("rows", "by_evidence", "by_loo")}
    document = {**facts, "table": choice.scores, "weights": choice.weights}
    model = choice.model()
    flags = f"--penalty {model.penalty:.6g} --noise-sd {model.noise_sd:.6g}"
    flags += " --penalize-intercept" * model.penalize_intercept
    advice = f"To fit the evidence's choice, give `bayeszoo fit ridge` {flags}"
    return Result(table_text(choice.summary()), document, choice, advice)
