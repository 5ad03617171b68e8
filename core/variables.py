"""The name, shape and labels of an unknown, as a program, a claim or a set of draws has it."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from .types import Array, Coords

type Support = Literal["real", "positive", "interval", "simplex", "covariance", "discrete", "other"]
type Values = dict[str, Array]
"""An array for each variable, by name."""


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
        """One label an entry, in C order: "theta", or "mu[setosa, width]"."""
        if not self.coords:
            return [self.name]
        return [f"{self.name}[{', '.join(entry)}]" for entry in product(*self.coords.values())]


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
