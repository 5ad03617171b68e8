"""What the commands on Bayes nets share."""

import json
from pathlib import Path
from typing import Any

import click

from ..core.errors import InputError
from ..core.options import comma_separated
from ..models import load
from ..models.bayes_net.bif import read_bif

columns_option = click.option(
    "--columns", type=comma_separated, metavar="A,B", help="The columns to use; by default, all."
)
states_option = click.option(
    "--states",
    type=json.loads,
    metavar="JSON",
    help='States in order, seen or not: {"flavor": ["cherry", "lime"]}.',
)
file_argument = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


def posterior_or_network(path: Path) -> Any:
    """A saved posterior is a JSON object, and BIF never starts with a brace."""
    with path.open("rb") as file:
        is_json = file.read(1024).lstrip().startswith(b"{")
    return load(path) if is_json else read_bif(path)


def open_net(path: Path) -> Any:
    net = posterior_or_network(path)
    if not hasattr(net, "query"):
        raise InputError(f"{path} holds a {net.model.name} posterior, not a Bayes net.")
    return net
