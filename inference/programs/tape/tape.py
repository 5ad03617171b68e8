"""A recorded graph, ready to run."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ....core.types import Array
from . import batches, kernel
from .recorder import Recorder

_SLOTS_AT_ONCE = 4_000_000


class Tape:
    """A graph at fixed data, as a function of one flat point. It serves one thread at a time."""

    def __init__(self, record: Recorder, outputs: list[Array]) -> None:
        self._outputs = outputs
        self._flat = np.concatenate([output.ravel() for output in outputs])
        self._instructions, self._values = record.finish(self._flat)
        self._partials = np.empty((len(self._instructions), 2))
        self._work = self._values, self._partials, np.empty_like(self._values), int(self._flat[0])
        self._dependents: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self._instructions)

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        """Of the first output, a scalar."""
        return kernel.value_and_gradient(self._instructions, point, *self._work)

    def in_frame(self, centre: Array, basis: Array) -> Callable[[Array], tuple[float, Array]]:
        """`value_and_gradient` as a function of z, at the point `centre + basis @ z`.

        It runs no Python code, which is costly to enter from one of nutpie's threads.
        """
        arguments = self._instructions, *self._work, centre, basis
        return partial(kernel.value_and_gradient_in_frame, *arguments)

    def at_each(self, points: Array) -> list[Array]:
        """The outputs at many points, along a first axis."""
        rows = self._slots_at_each(points, self._flat)
        ends = np.cumsum([output.size for output in self._outputs])
        parts = zip(np.split(rows, ends[:-1], axis=1), self._outputs, strict=True)
        return [part.reshape(len(points), *output.shape) for part, output in parts]

    def __call__(self, point: Array) -> list[Array]:
        return [each[0] for each in self.at_each(point[np.newaxis])]

    def dependents(self, column: int) -> Array:
        """The places of the instructions that depend on one input."""
        if column not in self._dependents:
            reached, found = np.zeros(len(self._values), bool), np.empty(len(self), np.int32)
            count = batches.dependents(self._instructions, column, reached, found)
            self._dependents[column] = found[:count].copy()
        return self._dependents[column]

    def changed(self, points: Array, columns: Array, new: Array) -> Array:
        """The first output [point, k], with only `columns[k]` replaced, by `new[point, k]`."""
        new = np.array(new.T, dtype=float, order="C")
        results, every_slot = np.empty_like(new), np.arange(len(self._values))
        at_once = _SLOTS_AT_ONCE // len(every_slot) + 1
        for first in range(0, len(points), at_once):
            some = slice(first, first + at_once)
            states = self._slots_at_each(points[some], every_slot)
            for column, values, found in zip(columns.tolist(), new, results, strict=True):
                part = self._instructions[self.dependents(column)]
                work = states, self._partials, column, values[some], int(self._flat[0])
                batches.with_one_changed(part, *work, found[some])
        return results.T

    def _slots_at_each(self, points: Array, slots: Array) -> Array:
        rows, points = np.empty((len(points), len(slots))), np.array(points, float, order="C")
        batches.at_each(self._instructions, self._values, self._partials, points, slots, rows)
        return rows
