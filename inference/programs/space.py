"""A program on flat vectors with no edges, for work that needs very many points."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...core.types import Array
from ...core.variables import Layout, Values

type Gradient = Callable[[Array], tuple[float, Array]]
"""From a flat point to the log density and its gradient."""

_DIFFERENCE = 1e-5


class Space(ABC):
    """Arrays have a point a row. Densities include the Jacobian, and are NaN where undefined."""

    layout: Layout
    """The coordinates of each variable, under the variable's own name."""
    seconds: float
    """A guess at the cost of one point. Work is planned by it, and never by a clock."""

    @abstractmethod
    def encode(self, values: Values) -> Array:
        """From natural parameters. A value outside its support gets no finite coordinates."""

    @abstractmethod
    def decode(self, x: Array) -> Values: ...

    @abstractmethod
    def log_densities(self, x: Array) -> Array: ...

    @cached_property
    def continuous(self) -> Array:
        return self.layout.scalars("real")

    def bounds(self) -> tuple[Array, Array]:
        """Of each coordinate. Only an angle has any: past them, its points come round again."""
        return np.full(self.layout.size, -np.inf), np.full(self.layout.size, np.inf)

    def changed(self, x: Array, columns: Array, new: Array) -> Array:
        """The log densities [point, k] with only `columns[k]` replaced, by `new[point, k]`."""
        heights = np.empty(new.shape)
        at_once = max(2**18 // x.size, 1)
        for first in range(0, len(columns), at_once):
            some = slice(first, first + at_once)
            moved = np.repeat(x[np.newaxis], len(columns[some]), axis=0)
            moved[np.arange(len(moved)), :, columns[some]] = new[:, some].T
            found = self.log_densities(moved.reshape(-1, x.shape[1]))
            heights[:, some] = found.reshape(len(moved), -1).T
        return heights

    def seconds_to_change(self, columns: Array) -> Array:
        return np.full(len(columns), self.seconds)

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        """By central differences. Discrete coordinates have no slope."""
        columns, slopes = self.continuous, np.zeros(len(point))
        steps = _DIFFERENCE * (1 + 1e-3 * np.abs(point[columns]))
        new = np.concatenate([point[:1], point[columns] + steps, point[columns] - steps])
        moving = np.concatenate([[0], columns, columns])
        height, *sides = self.changed(point[np.newaxis], moving, new[np.newaxis])[0]
        with np.errstate(invalid="ignore"):
            slopes[columns] = np.subtract(*np.reshape(sides, (2, -1))) / (2 * steps)
        return float(height), slopes

    @property
    def seconds_a_gradient(self) -> float:
        return self.seconds * (2 * self.layout.size + 1)
