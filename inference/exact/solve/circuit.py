"""Arithmetic on scalars, recorded in whole-array steps, to be analysed and run on batches.

An array of numbers is an integer array of slots. Indexing and reshaping it cost nothing, equal
entries are computed once, and what depends on constants alone is computed as it is recorded.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ....core.types import Array

ZERO, ONE = np.array(0), np.array(1)
_REMEMBERED = 256


def select(condition: Array, chosen: Array, other: Array) -> Array:
    return np.where(condition, chosen, other)


def checked(value: Array, holds: Array) -> Array:
    """A log density that is -inf unless a parameter is in range."""
    return np.where(holds, value, -np.inf)


class Step(NamedTuple):
    """Fills `size` slots from `start`. Its function's values have a last axis for the batch."""

    function: Any
    """An elementwise function; a sparse matrix; or a `Whole`."""
    operands: tuple[Array, ...]
    start: int
    size: int

    @property
    def slots(self) -> slice:
        return slice(self.start, self.start + self.size)

    def spread(self, marks: Array) -> Array:
        """For each result, the largest mark of its operands, a check's condition aside."""
        if sparse.issparse(self.function):
            rows = self.function
            return np.maximum.reduceat(marks[self.operands[0]][rows.indices], rows.indptr[:-1])
        if isinstance(self.function, Whole):
            return np.full(self.size, max(marks[each].max() for each in self.operands if each.size))
        operands = self.operands[: 1 if self.function is checked else None]
        return np.asarray(np.maximum.reduce([marks[each] for each in operands]))


class Whole(NamedTuple):
    """An operation on whole arrays, such as a factorisation. Its batch axis comes first."""

    function: Callable[..., Array]
    work: float

    def __call__(self, *operands: Array) -> Array:
        result = self.function(*(np.moveaxis(each, -1, 0) for each in operands))
        return np.moveaxis(result, 0, -1)


class Circuit:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.size = 2
        self.values = np.array([0.0, 1.0])
        """Each slot's value at the example point."""
        self.fixed = np.array([True, True])
        self._results: dict[tuple[Any, ...], int] = {}

    def inputs(self, example: Array) -> Array:
        return self._add(np.ravel(example), fixed=False).reshape(np.shape(example))

    def constant(self, values: Any) -> Array:
        codes, distinct = pd.factorize(np.ravel(values).astype(float), use_na_sentinel=False)
        slots = np.where(
            distinct == 0, ZERO, np.where(distinct == 1, ONE, self._add(distinct, True))
        )
        return np.asarray(slots[codes]).reshape(np.shape(values))

    def apply(self, function: Any, *operands: Array) -> Array:
        """An elementwise function, with broadcasting."""
        shape = np.broadcast_shapes(*map(np.shape, operands))
        flat = [np.broadcast_to(each, shape).ravel() for each in operands]
        result = self._settled(function, *flat)
        if len(new := np.flatnonzero(result < 0)):
            codes, first = distinct_rows(*(each[new] for each in flat))
            result[new] = self._record(function, [each[new[first]] for each in flat])[codes]
        return result.reshape(shape)

    def multiply(self, a: Array, b: Array) -> Array:
        return self.apply(np.multiply, a, b)

    def combine(self, rows: Array, weights: Array, slots: Array, count: int) -> Array:
        """`count` weighted sums."""
        codes, distinct = pd.factorize(slots)
        matrix = sparse.csr_array(
            (weights * (slots != ZERO), (rows, codes)), (count, len(distinct))
        )
        matrix.eliminate_zeros()
        filled, result = np.diff(matrix.indptr) > 0, np.full(count, ZERO)
        if filled.any():
            matrix = matrix[filled]
            fixed = abs(matrix) @ ~self.fixed[distinct] == 0
            result[filled] = self._step(matrix, [distinct], matrix @ self.values[distinct], fixed)
        return result

    def total(self, slots: Array) -> Array:
        """Sums along the last axis."""
        count = int(np.prod(slots.shape[:-1]))
        rows = np.repeat(np.arange(count), slots.shape[-1])
        return self.combine(rows, np.ones(slots.size), slots.ravel(), count).reshape(
            slots.shape[:-1]
        )

    def whole(self, operation: Whole, *operands: Array) -> Array:
        example = operation(*(self.values[each][..., None] for each in operands))[..., 0]
        fixed = all(self.fixed[each].all() for each in operands)
        return self._step(operation, operands, example.ravel(), fixed).reshape(example.shape)

    def spread(self, slots: Array, marks: Any = True) -> Array:
        """For every slot, the largest mark among those of `slots` that it depends on, or zero."""
        result = np.zeros(self.size, np.asarray(marks).dtype)
        result[slots] = marks
        for step in self.steps:
            result[step.slots] = np.maximum(result[step.slots], step.spread(result))
        return result

    def _settled(
        self, function: Any, a: Array, b: Array = ZERO, c: Array = ZERO, *_: Array
    ) -> Array:
        """The slot of each result that a constant operand settles, and -1 elsewhere."""
        if function is np.add:
            return np.where(a == ZERO, b, np.where(b == ZERO, a, -1))
        if function is np.multiply:
            by_one = np.where(a == ONE, b, np.where(b == ONE, a, -1))
            return np.where((a == ZERO) | (b == ZERO), ZERO, by_one)
        if function is np.subtract:
            return np.where(b == ZERO, a, -1)
        if function is np.divide or function is checked:
            return np.where(b == ONE, a, -1)
        if function is select:
            return np.where(
                self.fixed[a], np.where(self.values[a] != 0, b, c), np.where(b == c, b, -1)
            )
        if function is np.logical_and:
            return np.where((a == ZERO) | (b == ZERO), ZERO, -1)
        return np.full(len(a), -1)

    def _record(self, function: Any, operands: list[Array]) -> Array:
        """Small steps are remembered, so that a recursion's coefficients are not computed twice."""
        if len(operands[0]) > _REMEMBERED:
            return self._compute(function, operands)
        keys = [(function, *row) for row in zip(*(each.tolist() for each in operands), strict=True)]
        if new := [at for at, key in enumerate(keys) if key not in self._results]:
            slots = self._compute(function, [each[new] for each in operands]).tolist()
            self._results.update(zip((keys[at] for at in new), slots, strict=True))
        return np.array([self._results[key] for key in keys])

    def _compute(self, function: Any, operands: list[Array]) -> Array:
        values = np.asarray(function(*(self.values[each] for each in operands)), dtype=float)
        return self._step(
            function, operands, values, np.all([self.fixed[x] for x in operands], axis=0)
        )

    def _step(self, function: Any, operands: Sequence[Array], values: Array, fixed: Any) -> Array:
        if np.all(fixed):
            return self.constant(values)
        self.steps.append(Step(function, tuple(operands), self.size, len(values)))
        slots = self._add(values, fixed)
        return np.where(fixed & (values == 0), ZERO, np.where(fixed & (values == 1), ONE, slots))

    def _add(self, values: Array, fixed: Any) -> Array:
        start, self.size = self.size, self.size + len(values)
        if self.size > len(self.values):
            self.values, self.fixed = (
                np.resize(x, self.size * 3 // 2) for x in (self.values, self.fixed)
            )
        self.values[start : self.size], self.fixed[start : self.size] = values, fixed
        return np.arange(start, self.size)


def distinct_rows(*columns: Array) -> tuple[Array, Array]:
    """A code for each row of some integer columns, and the first row that has each code."""
    codes, bound = np.zeros(len(columns[0]), dtype=np.intp), 1
    for column in columns if len(codes) > 1 else ():
        if (span := int(np.ptp(column)) + 1) * bound > 2**62:
            codes, bound = pd.factorize(codes)[0], len(codes)
        codes, bound = codes * span + (column - column.min()), bound * span
    if bound > 1:
        # Sorting beats hashing once the table outgrows the cache.
        codes = (
            np.unique(codes, return_inverse=True)[1]
            if len(codes) > 100_000
            else pd.factorize(codes)[0]
        )
    first = np.empty(codes.max(initial=-1) + 1, dtype=np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return codes, first
