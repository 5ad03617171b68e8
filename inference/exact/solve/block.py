"""Unknowns that can be integrated out in closed form, given the remainder."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ....core.types import Array


class Conditional(ABC):
    """A block's law at a batch of values of the remainder. The batch is every array's last axis."""

    log_integral: Array
    """Of the terms of the log density that the block takes care of."""
    noise: Array

    @abstractmethod
    def draw(self, rng: np.random.Generator, reach: float = 1.0) -> tuple[Array, Array]:
        """Values of the slots, and their log density. `reach` throws them into the tails."""

    @abstractmethod
    def arguments(self) -> tuple[Array, ...]:
        """Those of the block's `family`, for each of its slots."""

    @abstractmethod
    def glance(self) -> tuple[Array, Array]:
        """The means of a few entries, and numbers that grow as their sds do."""


class Block(ABC):
    kind: str
    names: list[str]
    slots: Array
    """The entries that it covers."""
    terms: set[int]
    """The terms of the log density that it takes care of."""
    family: Any
    """That of each entry, given the remainder: see core/laws/quadrature/mixtures.py."""
    size: float
    """How many numbers one point needs in memory."""
    work: float

    @property
    def size_of_arguments(self) -> float:
        return self.size + 8 * len(self.slots)

    @abstractmethod
    def given(self, remainder: Array) -> Conditional: ...


class Misfit(Exception):  # noqa: N818
    """What the graph proposed as a block is not one."""


def a_few(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, 5).astype(np.intp))
