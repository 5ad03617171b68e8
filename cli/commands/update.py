"""bayeszoo update"""

import click

from ...core.errors import counted
from ...core.system.atomic import locked
from ...core.tables.files.layout import EmptyFile
from ...core.tables.sources import open_table
from ...models import load
from ..cluster import scheduler_option, tables_on
from ..options import Reader, baseline_option, json_option, level_option, table_options
from ..output import progress
from ..posteriors import posterior_text


@click.command("update")
@click.argument("file")
@click.argument("data")
@json_option
@level_option
@click.option("--save", metavar="OTHER", help="Write the result here, and leave FILE as it is.")
@baseline_option
@scheduler_option
@table_options
def command(
    file: str,
    data: str,
    as_json: bool,
    level: float,
    save: str | None,
    baseline: str | None,
    scheduler: str | None,
    read: Reader,
) -> None:
    """Add the rows of DATA to the posterior saved in FILE, under the same prior.

    \b
    Example:
      bayeszoo update posterior.json this-week.csv
    """
    try:
        table = read(data)
    except EmptyFile:
        table = open_table({})
    with locked(save or file), tables_on(scheduler) as place:
        before = load(file)
        after = before.update(place(table))
        text = posterior_text(after, as_json, level, baseline=baseline)
        if save or after is not before:
            after.save(save or file)
    # First, so that whoever cannot get the output still learns that the file has changed.
    progress(f"Added {counted(after.rows - before.rows, 'row')} and saved {save or file}.")
    click.echo(text)
