"""Columns as nodes: which states each has, and whether it is a category at all."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...core.errors import InputError, warn
from ...core.tables.chunk import Chunk
from ...core.tables.header import Header
from ...core.tables.levels import Levels, tidy_text
from ...core.types import Array

_MANY_STATES = 30
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


def declared_states(states: Any) -> dict[str, Levels]:
    if not isinstance(states, Mapping | None):
        raise InputError(f"states is a dict from node to list of states, not {states!r}.")
    declared = {}
    for node, labels in (states or {}).items():
        ordered = isinstance(labels, Iterable) and not isinstance(labels, str | set | frozenset)
        levels = Levels.declare(tidy_text(node), labels if ordered else ())
        if not levels:
            raise InputError(f"The states of {node!r} must be a list of labels, not {labels!r}.")
        declared[levels.column] = levels
    return declared


def states_in(chunk: Chunk, node: str, declared: Levels | None) -> tuple[Levels, Array]:
    """A node's states and each row's code. A label outside declared states is refused."""
    return chunk.labels(node) if declared is None else (declared, chunk.codes(declared))


def require_own_columns(nodes: Sequence[str], header: Header) -> None:
    owners: dict[int, str] = {}
    for node in nodes:
        owner = owners.setdefault(header.position(node), node)
        if owner != node:
            raise InputError(f"The nodes {owner!r} and {node!r} are one column. Spell them alike.")


def check_is_category(levels: Levels, rows: float, chosen_by: str) -> None:
    """Refuse a column that names its rows, and point out one that seems to measure them."""
    found = levels.labels[levels.declared :]
    advice = f"group its values or leave it out of {chosen_by}; to keep it, declare its states."
    if len(found) >= max(_MANY_STATES, 0.9 * rows):
        raise InputError(
            f"Column {levels.column!r} has {len(found):,} different values in {rows:,.0f} rows, "
            f"and a node needs states that recur. If it is an ID or a measurement, {advice}"
        )
    # From a file, decimals arrive as text.
    numbers = [label for label in map(str, found) if _NUMBER.fullmatch(label)]
    if len(numbers) >= _MANY_STATES or not all(each.lstrip("+-").isdigit() for each in numbers):
        warn(
            f"Each of the {len(numbers):,} numbers in column {levels.column!r} is taken as an "
            f"unrelated state. If it is a measurement, {advice}"
        )
