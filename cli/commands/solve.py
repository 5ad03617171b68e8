"""bayeszoo solve"""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from ..options import json_option, level_option
from ..output import print_json, print_table, progress
from ..scripts import program_and_claim


@click.command("solve")
@click.argument("reference", metavar="script.py:NAME")
@click.option("--against", metavar="script.py:NAME", help="Another model, for a Bayes factor.")
@click.option("--tolerance", default=1e-4, show_default=True, help="The largest error, in sds.")
@click.option("--seconds", default=120.0, show_default=True, help="The most work to plan for.")
@click.option("--report", metavar="FILE", help="Write an HTML report.")
@level_option
@json_option
def command(
    reference: str,
    against: str | None,
    report: str | None,
    level: float,
    as_json: bool,
    **limits: Any,
) -> None:
    """Find a PyMC model's posterior and evidence with no sampling.

    NAME is, or returns, the model. It may be hierarchical: a conjugate block of any size under
    up to four hyperparameters and a finite discrete variable. The answer is numerical.

    \b
    Example:
      bayeszoo solve schools.py:model --report schools.html

    Exit status: 0 solved, 2 bad input or out of reach.
    """
    programs = [program_and_claim(each)[0] for each in (reference, against) if each is not None]
    from ...inference.exact.solve import solve

    with redirect_stdout(sys.stderr):
        truth, *others = (solve(each, **limits) for each in programs)
    factor = {"log_bayes_factor": truth.log_bayes_factor(others[0])} if others else {}
    table = truth.summary(level)
    if as_json:
        figures = {"error": truth.error, "log_evidence": truth.log_evidence, **factor}
        method = {"blocks": truth.blocks, "remainder": truth.remainder, "nodes": truth.nodes}
        print_json({**figures, **method, **table.attrs, "summary": table})
    else:
        print_table(table)
        click.echo(
            "\n".join(
                [
                    "",
                    f"Intervals are {table.attrs['interval']}.",
                    *table.attrs["notes"],
                    repr(truth),
                ]
            )
        )
        for value in factor.values():
            click.echo(f"log Bayes factor {value:.8g} against {against}")
    if report is not None:
        from ... import reports

        reports.report(truth, report)
        progress(f"Wrote {report}.")
