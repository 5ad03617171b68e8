"""Recording array arithmetic as scalar instructions.

A traced array is an integer array of slots, the places where the kernel will keep its entries.
Indexing and reshaping it therefore cost nothing when the tape runs.
"""

import math
from collections.abc import Sequence

import numpy as np

from ....core.types import Array
from .kernel import FIRST_INPUT, Code

ZERO, ONE = np.array(0), np.array(1)

# Past this length a run takes longer than compiling the graph would.
MAX_INSTRUCTIONS = 150_000
_MAX_ENTRIES = 2_000_000
_MAX_SLOTS = 2**21


class Untraceable(Exception):  # noqa: N818
    """The graph is left to PyTensor's compiler."""


class Recorder:
    def __init__(self, inputs: int) -> None:
        self.inputs = np.arange(inputs) + FIRST_INPUT
        self._slots = FIRST_INPUT + inputs
        self._values = [np.array([0.0, 1.0]), np.zeros(inputs)]
        self._blocks: list[Array] = []
        self._length = 0
        # Points are finite, and so are most constants. A computed value may be anything.
        self._finite = np.zeros(_MAX_SLOTS, dtype=bool)
        self._finite[: self._slots] = True

    def constant(self, values: Array | float) -> Array:
        _require_small(np.size(values))
        distinct, positions = np.unique(np.asarray(values, dtype=float), return_inverse=True)
        slots = np.where(distinct == 0, ZERO, np.where(distinct == 1, ONE, self._add(distinct)))
        self._finite[slots] = np.isfinite(distinct)
        return np.asarray(slots[positions]).reshape(np.shape(values))

    def __call__(self, code: Code, a: Array, b: Array = ZERO, condition: Array = ZERO) -> Array:
        """Record an operation entry by entry, with broadcasting, and return the result's slots."""
        _require_small(np.broadcast(a, b, condition).size)
        a, b, condition = np.broadcast_arrays(a, b, condition)
        result = self._known_results(code, a, b)
        new = result < 0
        # Equal entries are computed once, so repeated rows and groups cost nothing.
        operands = a[new], b[new], condition[new]
        keys = (operands[0] * _MAX_SLOTS + operands[1]) * _MAX_SLOTS + operands[2]
        _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
        slots = self._add(np.zeros(len(first)))
        self._length += len(first)
        if self._length > MAX_INSTRUCTIONS:
            raise Untraceable("the graph is too large")
        columns = np.full(len(first), code), slots, *(each[first] for each in operands)
        self._blocks.append(np.column_stack(columns))
        result[new] = slots[positions]
        return result

    def reduce(self, code: Code, slots: Array, axes: Sequence[int], empty: Array = ZERO) -> Array:
        """Combine along `axes` in pairs, which loses fewer digits than one running total."""
        kept = [axis for axis in range(slots.ndim) if axis not in axes]
        shape = [slots.shape[axis] for axis in kept]
        length = math.prod(slots.shape[axis] for axis in axes)
        if not length:
            return np.full(shape, empty)
        # Sorting makes neighbours of equal terms, and so their sums equal too.
        terms = np.sort(slots.transpose(*kept, *axes).reshape(*shape, length), axis=-1)
        while (length := terms.shape[-1]) > 1:
            pairs = self(code, terms[..., : length - 1 : 2], terms[..., 1::2])
            terms = np.concatenate([pairs, terms[..., length - length % 2 :]], axis=-1)
        return terms[..., 0]

    def finish(self, outputs: Array) -> tuple[Array, Array]:
        """The instructions that `outputs` depend on, and the slots' starting values."""
        needed = np.zeros(self._slots, dtype=bool)
        needed[outputs] = True
        kept: list[Array] = [np.empty((0, 5), dtype=int)]
        for block in reversed(self._blocks):
            kept.append(block[needed[block[:, 1]]])
            needed[kept[-1][:, 2:]] = True
        return np.concatenate(kept[::-1]).astype(np.uint32), np.concatenate(self._values)

    def _add(self, values: Array) -> Array:
        self._values.append(values)
        self._slots += len(values)
        if self._slots > _MAX_SLOTS:
            raise Untraceable("the data are too large")
        return np.arange(self._slots - len(values), self._slots)

    def _known_results(self, code: Code, a: Array, b: Array) -> Array:
        """The slot of each result that a 0 or a 1 among the operands settles, and -1 elsewhere."""
        if code == Code.ADD:
            return np.where(a == ZERO, b, np.where(b == ZERO, a, -1))
        if code == Code.SUBTRACT:
            return np.where(b == ZERO, a, -1)
        if code == Code.MULTIPLY:
            by_one = np.where(a == ONE, b, np.where(b == ONE, a, -1))
            # Zero times infinity or NaN is NaN.
            zero = (a == ZERO) & self._finite[b] | (b == ZERO) & self._finite[a]
            return np.where(zero, ZERO, by_one)
        if code == Code.DIVIDE:
            return np.where(b == ONE, a, -1)
        return np.full(a.shape, -1)


def _require_small(entries: int) -> None:
    if entries > _MAX_ENTRIES:
        raise Untraceable("the data are too large")
