"""Opening up the sums and products in a circuit, to see how some slots depend on a block."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....core.types import Array
from .circuit import ONE, ZERO, Circuit, Step, checked, distinct_rows, select
from .function import Function

NONLINEAR = 3
_MOST_TERMS = 40_000_000
_EPSILON = float(np.finfo(float).eps)


class Terms(NamedTuple):
    """Row `rows[i]` has the term `weights[i] * features[i] * leaves[i]`.

    A feature is a slot that does not depend on the block. A leaf does, or else is ONE.
    """

    rows: Array
    weights: Array
    features: Array
    leaves: Array

    def where(self, chosen: Array) -> "Terms":
        return Terms(*(each[chosen] for each in self))

    def merged(self) -> "Terms":
        codes, first = distinct_rows(self.rows, self.features, self.leaves)
        terms = self.where(first)._replace(weights=np.bincount(codes, self.weights))
        return terms.where(terms.weights != 0)


def joined(parts: list[Terms]) -> Terms:
    return Terms(*map(np.concatenate, zip(*parts, strict=True)))


def degrees(circuit: Circuit, block: Array) -> Array:
    """Of every slot in the block's slots: 0; 1; 2 for a sum of squares; or NONLINEAR."""
    result = np.zeros(circuit.size, dtype=np.int8)
    result[block] = 1
    for step in circuit.steps:
        if not (found := step.spread(result)).any():
            continue
        function = step.function
        if function is np.square:
            found = np.minimum(2 * found, NONLINEAR)
        elif function is np.multiply:
            found[(result[step.operands[0]] > 0) & (result[step.operands[1]] > 0)] = NONLINEAR
        elif function is np.divide or function is select:
            found[result[step.operands[function is np.divide]] > 0] = NONLINEAR
        elif not (sparse.issparse(function) or function in (np.add, np.subtract, checked)):
            found[found > 0] = NONLINEAR
        result[step.slots] = found
    return result


def expand(circuit: Circuit, slots: Array, depends: Array) -> Terms:
    """`depends` marks the slots that depend on the block. Steps are opened last first."""
    starts = np.array([0, *(step.start for step in circuit.steps)])
    ends = np.array([0, *(step.start + step.size for step in circuit.steps)])
    waiting: dict[int, list[Terms]] = defaultdict(list)
    queue: list[int] = []
    done = [Terms(slots[:0], np.empty(0), slots[:0], slots[:0])]

    def file(terms: Terms) -> None:
        numbers = np.searchsorted(starts, terms.leaves, side="right") - 1
        numbers[(terms.leaves >= ends[numbers]) | circuit.fixed[terms.leaves]] = 0
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            if number and number not in waiting:
                heapq.heappush(queue, -number)
            (waiting[number] if number else done).append(terms.where(numbers == number))

    ones = np.ones(len(slots), dtype=np.intp)
    file(Terms(np.arange(len(slots)), ones.astype(float), ones, slots))
    while queue:
        parts = waiting.pop(number := -heapq.heappop(queue))
        terms = joined(parts).merged() if len(parts) > 1 else parts[0]
        closed, *opened = _open(circuit, circuit.steps[number - 1], terms, depends)
        done.append(closed)
        for each in opened:
            file(each)
    # A total is merged while its weights are whole numbers, which add up exactly.
    terms = joined(done).merged() if len(slots) == 1 else joined(done)
    stays = np.append(depends, False)[np.minimum(terms.leaves, len(depends))]
    terms = _times(
        circuit, terms, np.where(stays, ONE, terms.leaves), np.where(stays, terms.leaves, ONE)
    )
    return terms.merged()


def _open(circuit: Circuit, step: Step, terms: Terms, depends: Array) -> list[Terms]:
    """The terms that this step leaves closed, and then those that it opens into."""
    function, at, none = step.function, terms.leaves - step.start, terms.where(np.empty(0, int))
    if sparse.issparse(function):
        if np.diff(function.indptr)[at].sum() > _MOST_TERMS:
            raise MemoryError
        parts = function[at].tocoo()
        terms = terms.where(parts.row)
        return [
            none,
            terms._replace(weights=terms.weights * parts.data, leaves=step.operands[0][parts.col]),
        ]
    if function not in (np.add, np.subtract, np.multiply, np.divide, select, checked):
        return [terms]
    a, b, *rest = (each[at] for each in step.operands)
    if function is np.add or function is np.subtract:
        sign = 1 if function is np.add else -1
        return [
            none,
            terms._replace(leaves=a),
            terms._replace(weights=sign * terms.weights, leaves=b),
        ]
    if function is checked:
        guards = terms.where(~depends[b])
        leaves = circuit.apply(checked, ZERO, b[~depends[b]])
        return [
            Terms(guards.rows, np.ones(len(leaves)), np.full(len(leaves), ONE), leaves),
            terms._replace(leaves=a),
        ]
    if function is select:
        opens = depends[terms.leaves] & ~depends[a]
        return [
            terms.where(~opens),
            *_branches(circuit, terms.where(opens), a[opens], b[opens], rest[0][opens]),
        ]
    if function is np.multiply:
        a, b = np.where(depends[b] | circuit.fixed[a], [b, a], [a, b])
    opens = circuit.fixed[b] | (depends[a] & ~depends[b])
    factors = b[opens] if function is np.multiply else circuit.apply(np.divide, ONE, b[opens])
    return [terms.where(~opens), _times(circuit, terms.where(opens), factors, a[opens])]


def _branches(circuit: Circuit, terms: Terms, condition: Array, *branches: Array) -> list[Terms]:
    """A branch that is constant may be -inf, and so is not multiplied by zero."""
    result = []
    for order, branch in zip((1, -1), branches, strict=True):
        inner = np.where(circuit.fixed[branch], branch, ONE)
        factors = circuit.apply(select, condition, *(inner, ZERO)[::order])
        result.append(_times(circuit, terms, factors, np.where(circuit.fixed[branch], ONE, branch)))
    return result


def _times(circuit: Circuit, terms: Terms, factors: Array, leaves: Array) -> Terms:
    fixed = circuit.fixed[factors]
    weights = terms.weights * np.where(fixed, circuit.values[factors], 1)
    return Terms(
        terms.rows, weights, circuit.multiply(terms.features, np.where(fixed, ONE, factors)), leaves
    )


class Total:
    """A weighted sum of features as a function of `inputs`, with its rounding error."""

    def __init__(self, circuit: Circuit, inputs: Array, terms: Terms) -> None:
        varies = terms.features != ONE
        self.constant = float(terms.weights[~varies].sum())
        self.features, self._weights = (
            Function(circuit, inputs, terms.features[varies]),
            terms.weights[varies],
        )

    @classmethod
    def of(cls, circuit: Circuit, inputs: Array, slots: Array) -> "Total":
        total = circuit.total(slots[None])
        return cls(circuit, inputs, expand(circuit, total, np.zeros(circuit.size, dtype=bool)))

    def __call__(self, inputs: Array) -> tuple[Array, Array]:
        values = self.features(inputs)
        size = np.abs(self._weights) @ np.abs(values) + abs(self.constant)
        return self.constant + self._weights @ values, _EPSILON * size
