"""The parts of a sweep, and the plainest: a draw from a full conditional."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import sympy as sp

from .....core.types import Array
from .....core.variables import Values
from ..formula import Formula


class Move(ABC):
    names: Sequence[str]
    kind: str
    """For the note that says how the draws were made."""
    is_tuning = False
    diverging: Array | bool = False

    @abstractmethod
    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        """Replace some arrays of `state`, whose first axis holds `count` chains."""

    def __str__(self) -> str:
        return self.names[0] if len(self.names) == 1 else f"({', '.join(self.names)})"


class Draw(Move):
    kind = "draws from the full conditionals of"

    def __init__(self, formula: Formula) -> None:
        self.formula, self.names = formula, [formula.name]
        self._stride = _stride(formula) if formula.one_at_a_time else 1

    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        name = self.formula.name
        if self._stride is None:
            return self._in_turn(state, count, rng)
        for first in range(self._stride):
            drawn = self._drawn(state, count, rng)
            if self._stride > 1:
                drawn = np.where(
                    np.arange(drawn.shape[-1]) % self._stride == first, drawn, state[name]
                )
            state[name] = drawn
        return None

    def _drawn(self, state: Values, count: int, rng: np.random.Generator) -> Array:
        return self.formula.for_model(self.formula.at(state, count).draw(rng))

    def _in_turn(self, state: Values, count: int, rng: np.random.Generator) -> None:
        """All entries are drawn at once, and the draws hold as far as the first that changes."""
        name = self.formula.name
        state[name] = state[name].copy()
        entries, chains = state[name].reshape(count, -1), np.arange(count)
        waiting = np.ones(entries.shape, bool)
        while waiting.any():
            drawn = self._drawn(state, count, rng).reshape(count, -1)
            changed = waiting & (drawn != entries)
            first, moves = changed.argmax(axis=1), changed.any(axis=1)
            entries[chains[moves], first[moves]] = drawn[chains[moves], first[moves]]
            waiting = moves[:, np.newaxis] & (np.arange(entries.shape[1]) > first[:, np.newaxis])


def _stride(formula: Formula) -> int | None:
    """In a chain, entries this far apart along the last axis are independent given the others."""
    uses = {x for each in formula.parameters.values() for x in each.expr.atoms(sp.Indexed)}
    places = [x.indices for x in uses if x.base.name == formula.name]
    gaps = [place[-1] - formula.place[-1] for place in places]
    is_chain = all(gap.is_Integer for gap in gaps) and all(
        x[:-1] == formula.place[:-1] for x in places
    )
    return int(max(map(abs, gaps))) + 1 if is_chain else None
