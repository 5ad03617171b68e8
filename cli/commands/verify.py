"""bayeszoo verify"""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import click

from ...core.groups.comparison import group_exhibit
from ...core.model import Model
from ...core.options import comma_separated
from ...core.tables.table import Table
from ..model_commands import ModelCommands
from ..options import baseline_option, json_option, seed_option
from ..output import EXIT_STATUS, print_json, progress
from ..posteriors import exhibit_text
from ..programs import program_of
from ..scripts import program_and_claim


def _verification_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        seed_option,
        click.option(
            "--false-alarm-rate",
            default=0.001,
            show_default=True,
            help="The chance that right draws are accused.",
        ),
        click.option(
            "--checks",
            type=comma_separated,
            default="identity,mcmc",
            show_default=True,
            metavar="NAMES",
            help="Which checks to run.",
        ),
        click.option(
            "--draws",
            metavar="FILE...",
            multiple=True,
            help="Judge these draws: Stan's CSV, CODA, netCDF, zarr or tables. Give DATA first.",
        ),
        click.option("--report", metavar="FILE", help="Write an HTML report."),
        json_option,
    ):
        option(function)
    return function


@baseline_option
@_verification_options
def verify(model: Model, table: Table, baseline: str | None, **flags: Any) -> None:
    """Check a closed form against its PyMC model.

    In place of MODEL, script.py:NAME checks your own: NAME is, or returns, (program, claim) or a
    program. With no claim, the draws are judged against the program itself.

    \b
    Examples:
      bayeszoo verify linear-regression data.csv --formula "y ~ x" --report report.html
      bayeszoo verify beta-binomial --draws my-sampler.csv
      bayeszoo verify homework.py:poisson
      bayeszoo verify schools.py:model --draws chain-*.csv

    Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive.
    """
    posterior = model.fit(table)
    groups = None if baseline is None else posterior.compare_groups(baseline=baseline)
    _judge(program_of(posterior, table), posterior, groups=groups, **flags)


def _judge(
    program: Any, claim: Any, as_json: bool, report: str | None, groups: Any = None, **settings: Any
) -> None:
    from ...inference.calls.verify import verify

    context = click.get_current_context()
    if context.args and not settings["draws"]:
        context.fail(f"Got unexpected extra arguments ({' '.join(context.args)})")
    settings["draws"] = [*settings["draws"], *context.args] or None
    progress("Verifying...")
    with redirect_stdout(sys.stderr):
        verdict = verify(program, claim, **settings)
    if as_json:
        print_json(verdict.to_dict() | ({} if groups is None else {"groups": groups}))
    else:
        click.echo(str(verdict))
        if groups is not None:
            click.echo(exhibit_text(group_exhibit(groups)))
    if report is not None:
        from ... import reports

        reports.report(
            verdict, report, baseline=None if groups is None else groups.attrs["baseline"]
        )
        progress(f"Wrote {report}.")
    sys.exit(EXIT_STATUS[verdict.status])


class _ModelsAndScripts(ModelCommands):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:  # A click option takes one word, so further files are left over.
            command.allow_extra_args = True
        return name, command, rest

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if ".py" not in cmd_name:
            return super().get_command(ctx, cmd_name)

        @click.command(cmd_name, help="Verify the program, or the (program, claim), of this name.")
        @_verification_options
        def script(**flags: Any) -> None:
            _judge(*program_and_claim(cmd_name), **flags)

        return script


command = _ModelsAndScripts(verify)
