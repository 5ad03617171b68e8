"""Draws kept a scalar a column, under names such as w[x1], m[1,2] or m.1.2."""

import math
import re
from collections.abc import Mapping
from itertools import product

import numpy as np
import xarray as xr

from ....core.errors import InputError
from ....core.types import Array
from ....core.variables import Variable, unnamed_axis
from .run import Expected, Run

_ENTRY = re.compile(r"(.+?)\[(.*)\]", re.DOTALL)
_STAN_ENTRY = re.compile(r"([^.]+)((?:\.\d+)+)\.?")  # R makes m.1.2. of m[1,2].

type Cells = dict[tuple[str, ...], str]
"""The column of each entry of a variable."""


def from_columns(columns: Mapping[str, Array], expected: Expected, from_one: bool) -> Run:
    """Each column is [chain, draw]. Stan, JAGS and R count positions `from_one` in brackets too."""
    entries: dict[str, dict[str, str]] = {}
    for column in columns:
        name, index = name_and_index(column, expected)
        entries.setdefault(name, {})[index] = column

    groups = {"posterior": xr.Dataset(), "sample_stats": xr.Dataset()}
    for name, own in entries.items():
        cells = _cells(own, expected.get(name))
        positional = from_one or all(map(_STAN_ENTRY.fullmatch, own.values()))
        axes, coords = {}, {}
        for axis, along in enumerate(zip(*cells, strict=True)):
            dim, labels = unnamed_axis(name, axis), list(dict.fromkeys(along))
            counted = [str(position + 1) for position in range(len(labels))]
            if positional and set(labels) == set(counted):
                axes[dim] = counted
            else:
                axes[dim] = coords[dim] = labels
        if math.prod(map(len, axes.values())) != len(cells):
            absent = next(index for index in product(*axes.values()) if index not in cells)
            raise InputError(f"The table of draws has no column {name}[{', '.join(absent)}].")
        values = np.stack([columns[cells[index]] for index in product(*axes.values())], axis=-1)
        values = values.reshape(*values.shape[:2], *map(len, axes.values()))
        group = "sample_stats" if name.endswith("__") and name not in expected else "posterior"
        groups[group][name] = xr.DataArray(values, coords, ("chain", "draw", *axes))
    return Run({name: each for name, each in groups.items() if each or name == "posterior"})


def name_and_index(column: str, expected: Expected) -> tuple[str, str]:
    if column in expected:
        return column, ""
    if entry := _ENTRY.fullmatch(column):
        return entry[1], entry[2]
    if entry := _STAN_ENTRY.fullmatch(column):
        return entry[1], entry[2][1:].replace(".", ",")
    return column, ""


def _cells(entries: dict[str, str], expected: Variable | None) -> Cells:
    if list(entries) == [""]:
        return {(): entries[""]}
    if expected is not None and expected.size == len(entries):
        # Whole labels first, since they may hold commas and brackets of their own.
        known = {",".join(at).replace(" ", ""): at for at in product(*expected.coords.values())}
        if known.keys() == {index.replace(" ", "") for index in entries}:
            return {known[index.replace(" ", "")]: column for index, column in entries.items()}
    cells = {tuple(map(str.strip, index.split(","))): column for index, column in entries.items()}
    if len(set(map(len, cells))) > 1 or (expected is not None and len(expected.shape) == 1):
        return {(index,): column for index, column in entries.items()}
    return cells
