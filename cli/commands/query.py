import re
from pathlib import Path
from typing import Any

import click
import pandas as pd

from ...core.errors import InputError
from ...core.posterior import Posterior
from ..networks import file_argument, open_net
from ..options import json_option, level_option, seed_option
from ..output import print_json, print_table, progress


@click.command("query")
@file_argument
@click.argument("targets", metavar="[NODE]...", nargs=-1)
@click.option(
    "--evidence",
    multiple=True,
    metavar="NODE=STATE",
    help="What was observed. Repeat the flag, or separate with commas.",
)
@click.option("--do", multiple=True, metavar="NODE=STATE", help="What an intervention sets.")
@click.option(
    "--most-probable",
    is_flag=True,
    help="Give the likeliest combination of states: of the nodes named, or of all.",
)
@click.option(
    "--draws", default=4000, show_default=True, help="Draws for the interval; 0 for none."
)
@level_option
@seed_option
@json_option
def command(
    file: Path,
    targets: Any,
    evidence: Any,
    do: Any,
    most_probable: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask a Bayes net for the probabilities of a node, given evidence.

    FILE is a saved bayes-net posterior, which gives credible intervals too, or a BIF network.
    Several nodes give their joint distribution.

    \b
    Example:
      bayeszoo query asia.bif lung --evidence xray=yes,dysp=yes
      bayeszoo query asia.bif lung --do smoke=no
      bayeszoo query asia.bif --most-probable --evidence xray=yes
    """
    net = open_net(file)
    is_fitted = isinstance(net, Posterior)
    given, forced = _observations("evidence", evidence), _observations("do", do)
    asked = {"evidence": given} | ({"do": forced} if forced else {})
    if most_probable:
        best = _likeliest(net, targets, asked)
        if as_json:
            print_json(asked | {"most_probable": best})
        else:
            print_table(pd.DataFrame({"state": best}))
        return
    if not targets:
        raise InputError("Name a node to ask about, or pass --most-probable.")
    answer = net.query(targets, **asked, **(options if is_fitted else {}))
    interval = answer.attrs.get("interval")
    if as_json:
        states = answer.index.to_frame().astype(object).to_dict("records")
        rows = zip(states, answer.to_dict("records"), strict=True)
        lines = [{"state": state, **numbers} for state, numbers in rows]
        print_json({**asked, "interval": interval, "probabilities": lines})
    else:
        print_table(answer if interval else answer[["probability"]])
        if interval:
            kind = "numerical" if net.error else "exact"
            progress(
                f"Intervals are {interval}, from {answer.attrs['draws']:,} {kind} posterior draws."
            )
        if is_fitted and net.error:
            progress(f"Gaps were integrated out, with an estimated error of {net.error:.1g} sd.")


def _likeliest(net: Any, targets: Any, asked: dict[str, Any]) -> dict[str, Any]:
    if not targets:
        return dict(net.most_probable(**asked))
    answer = net.query(targets, **asked, **({"draws": 0} if isinstance(net, Posterior) else {}))
    return dict(answer.index.to_frame().astype(object).iloc[answer["probability"].argmax()])


def _observations(keyword: str, flags: tuple[str, ...]) -> dict[str, str]:
    given: dict[str, str] = {}
    for flag in flags:
        # A comma starts a new item only before a name and "=", so "age=(20, 30]" stays whole.
        for part in re.split(r",(?=[^,=]+=)", flag):
            node, equals, state = (word.strip() for word in part.partition("="))
            if not equals:
                raise InputError(f"Write --{keyword} as NODE=STATE, not {part!r}.")
            if given.setdefault(node, state) != state:
                raise InputError(f"--{keyword} gives two states of {node!r}.")
    return given
