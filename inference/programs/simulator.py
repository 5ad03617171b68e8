"""A program before it saw its data: what lets a sampler be tried on data sets of known origin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ...core.variables import Values, Variable

if TYPE_CHECKING:
    from .program import Program

LARGEST_DATA = 1e6
"""Times the real data's size. Beyond it, a sum of squares has no digits left for the noise."""


@dataclass(frozen=True, eq=False)
class Simulator:
    joint: "Program"
    """Its variables are the unknowns and the observed ones: the density on any data."""
    data: Values
    """The real data, by the name of the observed variable."""
    draw: Callable[[int, np.random.Generator], Values]
    """Draws of all of `joint`'s variables, on a first axis. Those that overflow are left out."""

    @property
    def unknowns(self) -> dict[str, Variable]:
        return {name: each for name, each in self.joint.variables.items() if name not in self.data}

    def simulate(self, count: int, tries: int, rng: np.random.Generator) -> Values:
        """`count` draws whose data floats can work with, or as many as the `tries` give.

        Choosing by the data alone leaves the unknowns exact draws of their posterior.
        """
        parts: list[Values] = []
        found = tried = 0
        while found < count and tried < tries:
            size = min((count - found) * (tried + 1) // (found + 1), tries - tried, 2 * count)
            drawn, tried = self.draw(size, rng), tried + size
            if rows := len(next(iter(drawn.values()))):
                kept = np.flatnonzero(self._is_usable(drawn, rows))[: count - found]
                parts.append({name: values[kept] for name, values in drawn.items()})
                found += len(kept)
        return {
            name: np.concatenate([part[name] for part in parts] or [np.empty((0, *each.shape))])
            for name, each in self.joint.variables.items()
        }

    @np.errstate(all="ignore")
    def _is_usable(self, drawn: Values, rows: int) -> Array:
        usable = np.ones(rows, bool)
        for name, real in self.data.items():
            sizes = np.abs(drawn[name].reshape(rows, -1).astype(float))
            usable &= (sizes <= LARGEST_DATA * np.abs(real).max(initial=1)).all(axis=1)
        # A constraint such as an ordering cuts the prior down, and plain draws do not know it.
        if usable.any():
            at = np.flatnonzero(usable)
            free = self.joint.space.encode({name: values[at] for name, values in drawn.items()})
            for row in at[np.isnan(free).any(axis=1)]:
                usable[row] = self.joint.contains({name: x[row] for name, x in drawn.items()})
        return usable


def cannot_simulate(cause: str) -> InputError:
    return InputError(
        f"This check draws unknowns and data from the model, and {cause}. "
        "verify(program, draws=...) needs no simulation."
    )
