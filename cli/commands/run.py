"""bayeszoo run"""

import sys
from contextlib import nullcontext
from pathlib import Path

import click

from ..cluster import connected, scheduler_option
from ..options import seed_option
from ..output import EXIT_STATUS, print_table, progress


@click.command("run")
@click.argument("models", nargs=-1, metavar="[MODEL]...")
@click.option(
    "--out",
    default="bayeszoo-reports",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the pages and the draws.",
)
@seed_option
@scheduler_option
def command(
    models: tuple[str, ...], out: Path, random_seed: int | None, scheduler: str | None
) -> None:
    """Sample, verify and report every example.

    MODEL is a name from `bayeszoo list`, or baselines, comparison or gallery. The seed is 0 unless
    given.

    \b
    Examples:
      bayeszoo run
      bayeszoo run beta-binomial ridge --out reports
    """
    from ...reports.running import run

    with nullcontext() if scheduler is None else connected(scheduler) as client:
        executor = None if client is None else client.get_executor(pure=False)
        pages = run(
            models, out=out, executor=executor, random_seed=random_seed or 0, progress=progress
        )
    shown = pages[["model", "status", "seconds"]].round(1)
    print_table(shown.rename_axis(index=None, columns="page"))
    for page, row in pages[~pages["status"].isin(["pass", "done"])].iterrows():
        click.echo(f"\n{page}: {row['message']}")
    click.echo(f"\nOpen {out / 'index.html'}")
    statuses = set(pages["status"].replace("error", "fail"))
    sys.exit(next((EXIT_STATUS[bad] for bad in ("fail", "inconclusive") if bad in statuses), 0))
