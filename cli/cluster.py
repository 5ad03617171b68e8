"""The --scheduler flag."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..core.errors import InputError, missing_extra
from ..core.tables.table import Table

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on the Dask cluster with this scheduler."
)


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A Dask client."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise missing_extra("dask", "--scheduler") from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            yield client
        except KilledWorker as error:
            raise InputError(f"Workers at {scheduler} keep dying on one task: {error}") from error


@contextmanager
def tables_on(scheduler: str | None) -> Iterator[Callable[[Table], Table]]:
    """A function that puts a table where it is to be reduced."""
    if scheduler is None:
        yield lambda table: table
        return
    with connected(scheduler):
        from ..core.tables.cluster import OnCluster

        yield OnCluster
