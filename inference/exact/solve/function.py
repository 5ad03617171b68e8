"""The part of a circuit that some outputs need, ready to run on a batch of points."""

from typing import Any

import numpy as np
from scipy import sparse, special

from ....core.types import Array
from .circuit import Circuit, Whole

SECONDS_A_NUMBER = 3e-9
NUMBERS_AT_ONCE = 2_000_000
_SLOW = {np.power: 8, special.gammaln: 10, special.erfc: 8, special.erfcx: 8, np.logaddexp: 12}


class Function:
    """From values of `inputs` to those of `outputs`. Both have a row a slot and a column a point.

    Inputs of the circuit that are not given keep their example values.
    """

    def __init__(self, circuit: Circuit, inputs: Array, outputs: Array) -> None:
        needed, given = np.zeros(circuit.size, dtype=bool), circuit.fixed[: circuit.size].copy()
        needed[outputs], given[inputs] = True, True
        kept = []
        for step in reversed(circuit.steps):
            if not len(wanted := np.flatnonzero(needed[step.slots] & ~given[step.slots])):
                continue
            function, operands = step.function, step.operands
            if sparse.issparse(function):
                used = np.unique((function := function[wanted]).indices)
                function, operands = function[:, used], (operands[0][used],)
            elif isinstance(function, Whole):
                wanted = np.arange(step.size)
            else:
                operands = tuple(each[wanted] for each in operands)
            kept.append((function, operands, step.start + wanted))
            for each in operands:
                needed[each] = True
        self._circuit, self._places = circuit, np.full(circuit.size, -1)
        self._constants: list[Array] = []
        self.size, self.work = 0, 0.0
        self._inputs = self._reserve(inputs)
        self._steps = [self._prepare(*each) for each in reversed(kept)]
        self._outputs = self._locate(outputs)
        constants = np.concatenate([*self._constants, np.empty(0, int)])
        self._preset = self._places[constants], circuit.values[constants][:, None]
        self.work += self.size + len(outputs)
        del self._circuit, self._places

    def __call__(self, inputs: Array) -> Array:
        if not inputs.shape[1]:
            return np.empty((len(self._outputs), 0))
        store = np.empty((self.size, inputs.shape[1]))
        store[self._preset[0]], store[self._inputs] = self._preset[1], inputs
        with np.errstate(all="ignore"):
            for function, operands, place in self._steps:
                result = function(
                    *(store[at] if known is None else known for at, known in operands)
                )
                store[place] = result.reshape(-1, result.shape[-1])
        return np.asarray(store[self._outputs])

    def in_batches(self, inputs: Array) -> Array:
        return np.hstack([self(inputs[:, part]) for part in batches(inputs.shape[1], self.size)])

    def _prepare(self, function: Any, operands: tuple[Array, ...], slots: Array) -> tuple[Any, ...]:
        if sparse.issparse(function):
            self.work += function.nnz / 2
            sources, function = [(self._locate(operands[0]), None)], function.__matmul__
        elif isinstance(function, Whole):
            self.work += function.work + sum(each.size for each in operands)
            sources = [(self._locate(each), None) for each in operands]
        else:
            self.work += _SLOW.get(function, 0.5) * len(slots)
            sources = [self._source(each) for each in operands]
        return function, sources, self._reserve(slots)

    def _source(self, slots: Array) -> tuple[Any, Any]:
        """Constants stay outside the store, and a run of places needs no copy."""
        if self._circuit.fixed[slots].all():
            return None, self._circuit.values[slots][:, None]
        places = self._locate(slots[:1] if (slots == slots[0]).all() else slots)
        return (slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places), None

    def _locate(self, slots: Array) -> Array:
        if len(missing := np.unique(slots[self._places[slots] < 0])):
            self._constants.append(missing)
            self._reserve(missing)
        return np.asarray(self._places[slots])

    def _reserve(self, slots: Array) -> slice:
        start, self.size = self.size, self.size + len(slots)
        self._places[slots] = np.arange(start, self.size)
        return slice(start, self.size)


def batches(count: int, numbers_each: float) -> list[slice]:
    """At least one, so that an empty batch has an empty result of the right shape."""
    size = int(np.clip(NUMBERS_AT_ONCE / (numbers_each + 1), 1, 8192))
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]
