import re
from pathlib import Path
from typing import Any

import click

from ...core.errors import InputError
from ...core.laws.summary import interval_label
from ...core.posterior import Posterior
from ..networks import file_argument, open_net
from ..options import json_option, level_option, seed_option
from ..output import print_json, print_table, progress


@click.command("query")
@file_argument
@click.argument("targets", metavar="NODE...", nargs=-1, required=True)
@click.option(
    "--evidence",
    multiple=True,
    metavar="NODE=STATE",
    help="What was observed. Repeat the flag, or separate with commas.",
)
@click.option(
    "--draws", default=4000, show_default=True, help="Draws for the interval; 0 for none."
)
@level_option
@seed_option
@json_option
def command(file: Path, targets: Any, evidence: Any, as_json: bool, **options: Any) -> None:
    """Ask a Bayes net for the probabilities of a node, given evidence.

    FILE is a saved bayes-net posterior, which gives credible intervals too, or a BIF network.
    Several nodes give their joint distribution.

    \b
    Example:
      bayeszoo query asia.bif lung --evidence xray=yes,dysp=yes
    """
    net = open_net(file)
    is_fitted = isinstance(net, Posterior)
    given, draws = _observations(evidence), options["draws"]
    answer = net.query(targets, given, **(options if is_fitted else {}))
    interval = interval_label(options["level"]) if is_fitted and draws else None
    if as_json:
        states = answer.index.to_frame().astype(object).to_dict("records")
        rows = zip(states, answer.to_dict("records"), strict=True)
        lines = [{"state": state, **numbers} for state, numbers in rows]
        print_json({"evidence": given, "interval": interval, "probabilities": lines})
    else:
        print_table(answer if interval else answer[["probability"]])
        if interval:
            progress(f"Intervals are {interval}, from {draws:,} exact posterior draws.")


def _observations(flags: tuple[str, ...]) -> dict[str, str]:
    given: dict[str, str] = {}
    for flag in flags:
        # A comma starts a new item only before a name and "=", so "age=(20, 30]" stays whole.
        for part in re.split(r",(?=[^,=]+=)", flag):
            node, equals, state = (word.strip() for word in part.partition("="))
            if not equals:
                raise InputError(f"Write --evidence as NODE=STATE, not {part!r}.")
            if given.setdefault(node, state) != state:
                raise InputError(f"The evidence gives two states of {node!r}.")
    return given
