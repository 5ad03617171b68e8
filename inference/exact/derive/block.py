"""One independent factor of a derived posterior."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from ....core.laws.families.family import Family, Marginal
from ....core.types import Array

FARTHEST_LOG = 110.0
"""How far a logarithm strays. Squares and ratios of such values still fit in a float."""


class Block[F: Family](ABC):
    """A family, and for each of its unknowns their places in the flat vector `x`."""

    def __init__(self, family: F, *slots: Array) -> None:
        self.family, self.slots = family, slots
        self.places = np.concatenate(slots, axis=None)

    @abstractmethod
    def stray(self, x: Array, step: Array) -> None:
        """Move to `step` from the centre: in sds for reals, in thousandths for logarithms."""

    def terms(self, x: Array) -> Array:
        """Numbers whose sum is the normalised log density: -inf outside the support."""
        return self.family.terms(*(x[at] for at in self.slots))

    def draw(self, draws: Array, rng: np.random.Generator) -> None:
        """Fill this block's columns with exact draws."""
        for at, values in zip(self.slots, self.family.draw(len(draws), rng), strict=True):
            draws[:, at] = values

    def mode(self, x: Array) -> None:
        for at, values in zip(self.slots, self.family.mode(), strict=True):
            x[at] = values

    def marginals(self) -> Iterator[Marginal]:
        """One for each of `places`."""
        for slot, (family, arguments, moments, _) in zip(
            self.slots, self.family.marginals(), strict=True
        ):
            for at in np.ndindex(slot.shape):
                own = {name: np.broadcast_to(x, slot.shape)[at] for name, x in arguments.items()}
                yield Marginal(family, own, moments and (moments[0][at], moments[1][at]))


def log_step(step: Array, farthest: float = FARTHEST_LOG) -> Array:
    return np.asarray(np.clip(step / 1000, -farthest, farthest))
