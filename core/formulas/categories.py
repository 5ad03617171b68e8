"""How labels become columns."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listing
from ..tables.levels import Levels
from ..types import Array, Label


@dataclass(frozen=True)
class Contrast:
    """Differences from a base level or, if `sums_to_zero`, from the mean of the levels."""

    sums_to_zero: bool = False
    base: Label | None = None
    levels: tuple[Label, ...] | None = None

    def names(self, levels: Levels, reduced: bool) -> list[str]:
        if not reduced:
            return levels.names
        prefix, omitted, names = (
            "S." if self.sums_to_zero else "T.",
            self._omitted(levels),
            levels.names,
        )
        return [prefix + name for name in names[:omitted] + names[omitted + 1 :]]

    def columns(self, codes: Array, levels: Levels, reduced: bool) -> Array:
        """Indicators of the levels. A reduced coding omits one, which other terms span."""
        kept = np.arange(len(levels))
        if not reduced:
            return np.equal.outer(kept, codes).T.astype(float)
        omitted = self._omitted(levels)
        indicators: Array = np.equal.outer(kept[kept != omitted], codes).T.astype(float)
        if self.sums_to_zero:
            indicators[codes == omitted] = -1
        return indicators

    def _omitted(self, levels: Levels) -> int:
        if self.base is None:
            return len(levels) - 1 if self.sums_to_zero else 0
        position = levels.find(self.base)
        if position < 0:
            raise InputError(
                f"The base level {self.base!r} is not among the labels of {levels.column!r}: "
                f"{listing(levels.labels)}."
            )
        return position
