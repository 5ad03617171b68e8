"""Which features are categories, what their states are, and what their tables are called."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError, listing, warn
from ...core.options import comma_separated
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.tables.table import Table
from ...core.types import Array, Label

type States = dict[str, tuple[Label, ...] | None]


def parse_states(text: str) -> Any:
    return json.loads(text) if text.lstrip().startswith(("{", "[")) else comma_separated(text)


def checked_states(states: Any) -> States:
    """By column: its states in order, or None for a category whose states the data will show."""
    if isinstance(states, str):
        states = parse_states(states)
    if not isinstance(states, Iterable):
        raise InputError(f"states must be a dict by column, or a list of columns, not {states!r}.")
    checked: States = {}
    for name, labels in (states if isinstance(states, Mapping) else dict.fromkeys(states)).items():
        if isinstance(labels, str) or not isinstance(labels, Iterable | None):
            raise InputError(f"The states of {name!r} must be a list, not {labels!r}.")
        checked[str(name)] = None if labels is None else Levels.declare(name, labels).labels or None
    return checked


def by_own_names(states: States, columns: Sequence[str], table: Table) -> States:
    """Keyed by the model's spelling of each column."""
    spelled = {table.header.position(name): name for name in columns}
    unused = [name for name in states if table.header.position(name) not in spelled]
    if unused:
        raise InputError(f"states names {listing(unused)}, which the model does not use.")
    return {spelled[table.header.position(name)]: labels for name, labels in states.items()}


def numeric_among(names: Sequence[str], table: Table) -> tuple[str, ...]:
    """The columns of measurements, each judged by the first chunk in which it has a value."""
    blank = [name for name in names if table.head.missing(name).all()]
    is_numeric = {name: table.head.is_numeric(name) for name in names}
    for chunk in table.chunks(tuple(blank)) if blank else ():
        is_numeric |= {name: chunk.is_numeric(name) for name in blank}
        blank = [name for name in blank if chunk.missing(name).all()]
        if not blank:
            break
    return tuple(name for name in names if is_numeric[name])


def state_codes(chunk: Chunk, states: Levels) -> Array:
    """Each row's state, or -1. An unknown state counts as missing, with a warning."""
    if states.column not in chunk:
        return np.full(len(chunk), -1)
    found, codes = chunk.labels(states.column)
    positions = states.positions(found)
    unknown = [found.labels[at] for at in np.flatnonzero(positions < 0) if (codes == at).any()]
    if unknown:
        warn(
            f"Column {states.column!r} has {listing(unknown)}, which the model does not know and "
            f"treats as missing. Its states are {listing(states.labels)}."
        )
    return np.asarray(np.append(positions, -1)[codes])


def table_names(features: Sequence[str]) -> list[str]:
    """For each feature, a distinct ending that PyMC and netCDF accept in a variable's name."""
    names: dict[str, None] = {}
    for feature in features:
        name = re.sub(r"[/:\x00-\x1f]", "_", feature).rstrip("_ ")
        while not name or name in names:
            name += f"_{len(names) + 1}"
        names[name] = None
    return list(names)
