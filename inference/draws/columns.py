"""Draws kept as a table: columns chain and draw, and a column a scalar, such as w[x1] or w[0]."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from ...core.errors import InputError, listing
from ...core.tables.chunk import Chunk
from ...core.tables.sources import open_table
from ...core.types import Array, Coords, Source
from ...core.variables import Variable, unnamed_axis

_ENTRY = re.compile(r"(.+?)\[(.*)\]", re.DOTALL)
_STAN_ENTRY = re.compile(r"([^.]+)\.(\d+(?:\.\d+)*)")
# R's posterior package puts a dot before these.
_BOOKKEEPING = ("chain", "draw", ".chain", ".draw", ".iteration", "")


def from_table(source: Source, expected: Mapping[str, Variable]) -> xr.Dataset:
    chunk = open_table(source).whole()
    rows = _rows_by_chain(chunk)
    columns: dict[str, dict[str, str]] = {}
    for column in chunk.header.names:
        if column.lower() not in _BOOKKEEPING:
            name, index = (column, "") if column in expected else _name_and_index(column)
            columns.setdefault(name, {})[index] = column

    variables = {}
    coords: dict[str, Any] = {}
    for name, entries in columns.items():
        if name not in expected and not all(map(chunk.is_numeric, entries.values())):
            continue
        axes, ordered = _layout(name, entries, expected.get(name))
        shape = (*rows.shape, *map(len, axes.values()))
        variables[name] = ("chain", "draw", *axes), chunk.matrix(ordered)[rows].reshape(shape)
        coords |= axes
    return xr.Dataset(variables, coords)


def _name_and_index(column: str) -> tuple[str, str]:
    if entry := _ENTRY.fullmatch(column):
        return entry[1], entry[2]
    if entry := _STAN_ENTRY.fullmatch(column):
        return entry[1], entry[2].replace(".", ",")
    return column, ""


def _rows_by_chain(chunk: Chunk) -> Array:
    """The position of each [chain, draw] in the table."""
    chain_column, draw_column = (".chain", ".draw") if ".chain" in chunk else ("chain", "draw")
    if chain_column not in chunk or draw_column not in chunk:
        raise InputError(
            "A table of draws needs the columns chain and draw, beside a column for each scalar. "
            f"This one has {listing(chunk.header.names)}."
        )
    if not len(chunk):
        raise InputError("The table of draws has no rows.")
    chunk.require_complete([chain_column, draw_column])
    chain, draw = chunk.labels(chain_column)[1], chunk.numbers(draw_column)
    order = np.lexsort((draw, chain))
    repeated = np.zeros(len(chunk), dtype=bool)
    repeated[order[1:]] = (np.diff(chain[order]) == 0) & (np.diff(draw[order]) == 0)
    chunk.refuse(repeated, draw_column, "its chain already has a draw of that number")
    lengths = np.unique(chain, return_counts=True)[1]
    if np.ptp(lengths):
        raise InputError(
            f"The chains have {listing(lengths.tolist())} draws. Cut them to the same length."
        )
    return order.reshape(len(lengths), -1)


def _layout(
    name: str, entries: dict[str, str], expected: Variable | None
) -> tuple[Coords, list[str]]:
    """A variable's axes, and its columns in C order."""
    if list(entries) == [""]:
        return {}, [entries[""]]
    squeezed = {column.replace(" ", ""): column for column in entries.values()}
    if expected is not None and len(squeezed) == len(entries) == expected.size:
        # Whole labels first, since they may hold commas and brackets of their own.
        labels = [label.replace(" ", "") for label in expected.labels]
        if set(labels) == set(squeezed):
            return expected.coords, [squeezed[label] for label in labels]

    cells = {tuple(map(str.strip, index.split(","))): column for index, column in entries.items()}
    if len(set(map(len, cells))) > 1 or (expected is not None and len(expected.shape) == 1):
        cells = {(index,): column for index, column in entries.items()}
    axes = [list(dict.fromkeys(labels)) for labels in zip(*cells, strict=True)]
    axes = [sorted(each, key=int) if all(map(str.isdecimal, each)) else each for each in axes]
    if math.prod(map(len, axes)) != len(cells):
        absent = next(index for index in product(*axes) if index not in cells)
        raise InputError(f"The table of draws has no column {name}[{', '.join(absent)}].")
    coords = {unnamed_axis(name, axis): labels for axis, labels in enumerate(axes)}
    return coords, [cells[index] for index in product(*axes)]
