"""bayeszoo update"""

import click

from ...core.errors import counted
from ...models import load
from ..cluster import scheduler_option, tables_on
from ..options import Reader, json_option, level_option, table_options
from ..output import progress
from ..posteriors import posterior_text


@click.command("update")
@click.argument("file")
@click.argument("data")
@json_option
@level_option
@click.option("--save", metavar="OTHER", help="Write the result here, and leave FILE as it is.")
@scheduler_option
@table_options
def command(
    file: str,
    data: str,
    as_json: bool,
    level: float,
    save: str | None,
    scheduler: str | None,
    read: Reader,
) -> None:
    """Add the rows of DATA to the posterior saved in FILE, under the same prior.

    \b
    Example:
      bayeszoo update posterior.json this-week.csv
    """
    before = load(file)
    with tables_on(scheduler) as place:
        after = before.update(place(read(data)))
    text = posterior_text(after, as_json, level)
    after.save(save or file)
    click.echo(text)
    progress(f"Added {counted(after.rows - before.rows, 'row')} and saved {save or file}.")
