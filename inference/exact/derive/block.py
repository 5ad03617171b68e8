"""One independent factor of a derived posterior."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from ....core.types import Array
from .descriptions import Description

FARTHEST_LOG = 110.0
"""How far a logarithm strays. Squares and ratios of such values still fit in a float."""


class Marginal(NamedTuple):
    """One entry's SciPy family and arguments: NaN, with `moments`, where SciPy has none."""

    family: Any
    arguments: dict[str, Any]
    moments: tuple[float, float] | None = None


class Block(Protocol):
    """Methods take the whole flat vector, and touch only the entries at `places`."""

    @property
    def places(self) -> Array: ...

    def terms(self, x: Array) -> Array:
        """Numbers whose sum is the normalised log density: -inf outside the support."""
        ...

    def draw(self, draws: Array, rng: np.random.Generator) -> None:
        """Fill this block's columns with exact draws."""
        ...

    def stray(self, x: Array, step: Array) -> None:
        """Move to `step` from the centre: in sds for reals, in thousandths for logarithms."""
        ...

    def marginals(self) -> Iterator[Marginal]:
        """One for each of `places`."""
        ...

    def parts(self) -> list[Array]:
        """The places of each part that is independent of the rest."""
        ...

    def describe(self, part: Array) -> Description | None:
        """The family and parameters of some of the entries, if they have a named one."""
        ...


OUTSIDE = np.array([-np.inf])


def log_step(step: Array, farthest: float = FARTHEST_LOG) -> Array:
    return np.asarray(np.clip(step / 1000, -farthest, farthest))
