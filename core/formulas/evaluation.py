"""The values of a formula's factors on complete rows."""

from collections.abc import Collection, Mapping

import numpy as np

from ..errors import InputError
from ..tables.chunk import Chunk
from ..tables.levels import Levels
from ..types import Array
from .nodes import Apply, Column, HasLabel, Node, Transformed
from .transforms import needs_state

_EVERY_ROW = slice(0, None)


class Evaluator:
    """Reads each column of a chunk once, however many slices of its rows are asked for."""

    def __init__(self, chunk: Chunk, booleans: Collection[str], states: Mapping[str, Array]):
        self.chunk, self._booleans, self._states = chunk, booleans, states
        self._codes: dict[Levels, Array] = {}

    def values(self, node: Node, label: str, rows: slice = _EVERY_ROW) -> Array:
        """Finite numbers: a vector, or a matrix for a basis."""
        if isinstance(node, Column):
            return self._column(node.name)[rows]
        with np.errstate(all="ignore"):
            values = self._evaluate(node, label, rows)
        if not values.ndim:
            values = np.full(len(range(len(self.chunk))[rows]), values)
        self.require_finite(values, label, rows)
        return values

    def codes(self, levels: Levels) -> Array:
        if levels not in self._codes:
            codes = self._codes[levels] = self.chunk.codes(levels, unknown_as_missing=True)
            if (codes < 0).any():
                self._refuse_new_label(levels)
        return self._codes[levels]

    def require_finite(self, values: Array, label: str, rows: slice) -> None:
        finite = np.isfinite(values)
        if not finite.all():
            first = tuple(np.argwhere(~finite)[0])
            value = "undefined" if np.isnan(values[first]) else "infinite"
            raise InputError(
                f"{label} is {value} in {self.chunk.place(rows.start + int(first[0]))}. "
                "Correct or remove that row, or change the formula."
            )

    def _evaluate(self, node: Node, label: str, rows: slice) -> Array:
        match node:
            case Column(name):
                return self._column(name)[rows]
            case HasLabel(name, wanted):
                levels, codes = self.chunk.labels(name)
                return np.asarray(codes[rows] == levels.find(wanted), dtype=float)
            case Apply(function, arguments):
                values = [self._evaluate(argument, label, rows) for argument in arguments]
                result = np.asarray(getattr(np, function)(*values), dtype=float)
                # A comparison would otherwise turn an undefined value into a plain 0.
                for each in values[: 1 if function == "where" else None]:
                    result = np.where(np.isnan(each), np.nan, result)
                return result
            case Transformed(text, transform, argument):
                if needs_state(transform) and text not in self._states:
                    raise InputError(f"The saved column coding lacks {text}. Fit again.")
                state = self._states.get(text, np.empty(0))
                return transform.apply(self.values(argument, label, rows), state)
        return np.asarray(node, dtype=float)

    def _column(self, name: str) -> Array:
        if name in self._booleans and not self.chunk.gives_numbers(name):
            return self.codes(Levels.declare(name, (False, True))).astype(float)
        return self.chunk.numbers(name)

    def _refuse_new_label(self, levels: Levels) -> None:
        try:
            self.chunk.codes(levels)
        except InputError as error:
            raise InputError(
                f"{error} A regression has no weight for a new label: fit again on all the rows, "
                "or list every label in the formula, as in C(x, levels=['a', 'b', 'c'])."
            ) from None
