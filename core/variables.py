"""The name, shape and labels of an unknown, as a program, a claim or a set of draws has it."""

import json
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from .types import Array, Coords, Point

type Support = Literal["real", "positive", "interval", "simplex", "covariance", "discrete", "other"]
type Values = dict[str, Array]
"""An array for each variable, by name."""

ENTRYWISE = ("real", "positive", "interval", "discrete")
"""The supports in which one entry can move alone."""


class Variable:
    """`coords` has an entry an axis: its labels, or its positions as text."""

    def __init__(self, name: str, coords: Coords | None = None, support: Support = "other") -> None:
        self.name, self.coords, self.support = name, coords or {}, support

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.coords.values()))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def discrete(self) -> bool:
        return self.support == "discrete"

    @cached_property
    def labels(self) -> list[str]:
        """One label an entry, in C order: "theta", or "mu[setosa, width]".

        If commas in the coordinates would make two labels read alike, those are put in quotes.
        """
        if not self.coords:
            return [self.name]
        labels = self._joined(self.coords.values())
        if len(self.coords) > 1 and any("," in "".join(axis) for axis in self.coords.values()):
            readings = {label.replace(" ", "") for label in labels}
            if len(readings) < len(labels):
                return self._joined(map(_quoted, axis) for axis in self.coords.values())
        return labels

    def _joined(self, axes: Iterable[Iterable[str]]) -> list[str]:
        return [f"{self.name}[{', '.join(entry)}]" for entry in product(*axes)]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if "," in text or '"' in text else text


class Layout:
    """Where each variable lies in one flat vector."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = list(variables)
        ends = np.cumsum([variable.size for variable in self.variables])
        self.size = int(ends[-1])
        self.places = {
            variable.name: np.arange(end - variable.size, end).reshape(variable.shape)
            for variable, end in zip(self.variables, ends, strict=True)
        }

    @cached_property
    def labels(self) -> list[str]:
        return [label for variable in self.variables for label in variable.labels]

    def flatten(self, point: Point) -> Array:
        return np.concatenate([np.ravel(point[name]) for name in self.places], dtype=float)

    def flatten_each(self, values: Mapping[str, Array]) -> Array:
        """From points along a first axis, to a row a point."""
        columns = [np.reshape(values[name], (len(values[name]), -1)) for name in self.places]
        return np.concatenate(columns, axis=1, dtype=float)

    def unflatten(self, x: Array) -> Values:
        """Leading axes of `x` are kept."""
        values = {name: x[..., at] for name, at in self.places.items()}
        for variable in self.variables:
            if variable.discrete:
                values[variable.name] = values[variable.name].astype(np.int64)
        return values

    def units(self, support: Support, axes: int = 0) -> list[Array]:
        """The places of every scalar, vector or matrix that has this support."""
        units: list[Array] = []
        for variable in self.variables:
            if variable.support == support:
                event = variable.shape[len(variable.shape) - axes :] or (1,)
                units += list(self.places[variable.name].reshape(-1, *event))
        return units

    def scalars(self, support: Support) -> Array:
        return np.array(self.units(support), dtype=np.intp).ravel()

    def name(self, at: Array) -> str:
        """What to call some entries: by their variable's name where they are all of it."""
        chosen = set(np.ravel(at))
        names: list[str] = []
        for name, places in self.places.items():
            labels = [self.labels[place] for place in places.ravel() if place in chosen]
            if len(labels) == places.size:
                labels = [name]
            names += labels if len(labels) <= 3 else [f"{labels[0]} ... {labels[-1]}"]
        return ", ".join(names)


def entry_of(label: object, variables: Mapping[str, Variable]) -> tuple[str, int] | None:
    """The variable and the flat position that a label such as "w[x1]" stands for."""
    squeezed = str(label).replace(" ", "")
    for name, variable in variables.items():
        if variable.coords and squeezed.startswith(f"{name}[".replace(" ", "")):
            if label in variable.labels:
                return name, variable.labels.index(str(label))
            labels = [each.replace(" ", "") for each in variable.labels]
            if squeezed in labels:
                return name, labels.index(squeezed)
    return None


def names_like(label: object, variables: Mapping[str, Variable]) -> list[str]:
    """What a name that is not known could have meant: entries if it has brackets."""
    entries = [each for variable in variables.values() for each in variable.labels]
    return entries if "[" in str(label) else list(variables)


def unlabelled(name: str, shape: tuple[int, ...], support: Support = "other") -> Variable:
    coords = {unnamed_axis(name, axis): positions(length) for axis, length in enumerate(shape)}
    return Variable(name, coords, support)


def unnamed_axis(name: str, axis: int) -> str:
    """What ArviZ calls an axis that was given no name."""
    return f"{name}_dim_{axis}"


def positions(length: int) -> list[str]:
    return [str(position) for position in range(length)]


def unstack(draws: Mapping[str, Array]) -> list[Values]:
    """Draws along a first axis, as a list of points."""
    rows = zip(*draws.values(), strict=True)
    return [dict(zip(draws, map(np.asarray, row), strict=True)) for row in rows]


def describe_point(point: Mapping[str, Array], most: int = 4) -> str:
    parts = []
    for name, value in list(point.items())[:most]:
        numbers = [f"{number:.6g}" for number in np.ravel(value)[:most]]
        text = ", ".join(numbers + ["..."] * (np.size(value) > most))
        parts.append(f"{name} = [{text}]" if np.ndim(value) else f"{name} = {text}")
    return ", ".join(parts + ["..."] * (len(point) > most))
