"""Writing the Bayesian Interchange Format, in the dialect that pgmpy reads."""

import gzip
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count, product
from typing import TYPE_CHECKING
from urllib.parse import quote

from ...core.errors import listing, warn
from ...core.system.atomic import atomic_path

if TYPE_CHECKING:
    from .network import Network

NAME_PROPERTY, STATES_PROPERTY = "original_name", "original_states"

_PUNCTUATION = r'[{}(),;"\x00-\x1f]|/[/*]'
# pgmpy takes "table1" or "default.rate" in a heading for the start of the numbers.
_IN_A_NAME = _PUNCTUATION + r"|\||(?:(?<=table)|(?<=default))(?=\s*[-+.eE\d])"


def write_bif(network: "Network", path: str | os.PathLike[str]) -> None:
    content = _text(network).encode()
    with atomic_path(path) as scratch:
        scratch.write_bytes(gzip.compress(content) if scratch.suffix == ".gz" else content)


def _text(network: "Network") -> str:
    graph, levels = network.graph, network.levels
    # With no bar or comma beside it, a space would be read as a separator.
    patterns = [_IN_A_NAME + r"|\s" * (not graph.parents[node]) for node in levels]
    names = dict(zip(levels, _respelled(list(levels), patterns, fold_case=True), strict=True))
    states = {
        node: _respelled(each.names, [_PUNCTUATION + r"|\s" * (len(each) == 1)] * len(each))
        for node, each in levels.items()
    }
    changed = [node for node in levels if (names[node], states[node]) != (node, levels[node].names)]
    if changed:
        warn(
            f"BIF cannot hold the name or some states of {listing(changed)}, so other programs "
            "will see underscores in them. read_bif restores the originals."
        )

    def variable(node: str) -> Iterator[str]:
        yield f"variable {names[node]} {{"
        yield f"  type discrete [ {len(states[node])} ] {{ {', '.join(states[node])} }};"
        if names[node] != node:
            yield f"  property {NAME_PROPERTY} = {quote(node, safe='')} ;"
        if states[node] != levels[node].names:
            originals = ",".join(quote(state, safe="") for state in levels[node].names)
            yield f"  property {STATES_PROPERTY} = {originals} ;"
        yield "}"

    def probability(node: str) -> Iterator[str]:
        parents = graph.parents[node]
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        yield f"probability ( {names[node]}{given} ) {{"
        rows = network.tables[node].reshape(-1, len(states[node])).tolist()
        for labels, row in zip(product(*(states[each] for each in parents)), rows, strict=True):
            start = f"({', '.join(labels)})" if parents else "table"
            yield f"  {start} {', '.join(map(repr, row))};"
        yield "}"

    blocks = chain(*map(variable, levels), *map(probability, levels))
    return "\n".join(["network unknown {", "}", *blocks, ""])


def _respelled(texts: Sequence[str], patterns: Sequence[str], fold_case: bool = False) -> list[str]:
    """Each text with underscores for what its pattern matches, and all of them different."""
    fold = str.lower if fold_case else str
    wanted = [re.sub(each, "_", text) or "_" for text, each in zip(texts, patterns, strict=True)]
    taken: set[str] = set()
    for at in sorted(range(len(texts)), key=lambda at: wanted[at] != texts[at]):
        choices = chain([wanted[at]], (f"{wanted[at]}_{number}" for number in count(2)))
        wanted[at] = next(choice for choice in choices if fold(choice) not in taken)
        taken.add(fold(wanted[at]))
    return wanted
