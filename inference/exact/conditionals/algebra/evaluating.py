"""A finished formula as a list of NumPy steps. What depends on the data alone is computed once.

Every array has an axis for a batch of points, and then one for each index letter.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import special
from sympy.concrete.expr_with_limits import ExprWithLimits

from .....core.types import Array
from . import arrays
from .atoms import Expr, Indicator, Log, free, sides
from .matrices import Det, Inverted, Root

type Scope = dict[Expr, int]
"""The slot that holds the values of each index."""

LOG_ZERO = -1e200
"""In place of minus infinity, so that 0 log 0 is 0."""
_MOST_NUMBERS = 200_000_000

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(operator.add, terms),
    sp.Mul: lambda *factors: reduce(operator.mul, factors),
    sp.Max: lambda *values: reduce(np.maximum, values),
    sp.Min: lambda *values: reduce(np.minimum, values),
    sp.Pow: np.float_power,
    Log: lambda x: np.fmax(np.log(x), LOG_ZERO),
    sp.exp: np.exp,
    sp.Abs: np.abs,
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.gamma: special.gamma,
    **{getattr(sp, name): getattr(np, name) for name in ("sin", "cos", "tanh", "floor")},
    **{getattr(sp, x.title()): getattr(operator, x) for x in ("eq", "ne", "lt", "le", "gt", "ge")},
}


class Evaluator:
    """Each output is an expression with its free indices, which become its axes in that order."""

    def __init__(
        self,
        outputs: Sequence[tuple[Expr, Sequence[Expr]]],
        ranges: Mapping[Expr, range],
        data: Mapping[str, Array],
        shapes: Mapping[str, tuple[int, ...]],
    ) -> None:
        bound = {at for e, _ in outputs for x in e.atoms(ExprWithLimits) for at in x.variables}
        letters = [*ranges, *sorted(bound - set(ranges), key=str)]
        self._axes = {letter: axis for axis, letter in enumerate(letters, start=1)}
        self._ndim, self._data, self._shapes = 1 + len(letters), data, shapes
        self._slots: list[Any] = []
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        self._known: dict[Any, int] = {}
        self._lengths: dict[int, int] = {}
        self._ranges: dict[int, tuple[int, int]] = {}
        """The axis and length of each slot that counts from zero."""
        self.inputs: dict[str, int] = {}
        scope = {letter: self._range(letter, values) for letter, values in ranges.items()}
        with np.errstate(all="ignore"):
            self._outputs = [
                (
                    self._read(expr, scope),
                    [self._axes[at] for at in own],
                    [len(ranges[at]) for at in own],
                )
                for expr, own in outputs
            ]

    def __call__(self, values: Mapping[str, Array], count: int = 1) -> list[Array]:
        """At `count` points, which lie along a first axis of every value."""
        slots = self._slots.copy()
        for name, slot in self.inputs.items():
            slots[slot] = values[name]
        for slot, function, arguments in self._steps:
            slots[slot] = function(*[slots[each] for each in arguments])
        results = []
        for slot, axes, shape in self._outputs:
            results.append(np.empty((count, *shape)))
            results[-1][...] = arrays.only(slots[slot], axes)
        return results

    def _hold(self, value: Any) -> int:
        self._slots.append(value)
        return len(self._slots) - 1

    def _apply(self, function: Callable[..., Any], *arguments: int) -> int:
        known = [self._slots[each] for each in arguments]
        if all(each is not None for each in known):
            return self._hold(function(*known))
        self._steps.append((self._hold(None), function, arguments))
        return self._steps[-1][0]

    def _range(self, letter: Expr, values: range) -> int:
        if (letter, values) not in self._known:
            axis, length = self._axes[letter], len(values)
            slot = self._hold(values.start + arrays.along(axis, length, self._ndim))
            self._known[letter, values], self._lengths[slot] = slot, length
            if not values.start:
                self._ranges[slot] = axis, length
        return self._known[letter, values]

    def _read(self, expr: Expr, scope: Scope) -> int:
        key = expr, frozenset((at, scope[at]) for at in free(expr) if at in scope)
        if key not in self._known:
            if math.prod(self._lengths.get(slot, 1) for _, slot in key[1]) > _MOST_NUMBERS:
                raise MemoryError
            self._known[key] = self._make(expr, scope)
        return self._known[key]

    def _make(self, expr: Expr, scope: Scope) -> int:
        read = partial(self._read, scope=scope)
        if expr in scope:
            return scope[expr]
        if expr.is_Atom and expr.is_number:
            return self._hold(
                np.full((1,) * self._ndim, int(expr) if expr.is_Integer else float(expr))
            )
        if isinstance(expr, sp.Indexed):
            return self._entry(expr.base.name, list(map(read, expr.indices)))
        if expr.is_Symbol:
            return self._entry(expr.name, [])
        if isinstance(expr, sp.Sum):
            return self._sum(expr, scope)
        if isinstance(expr, sp.Product):
            return self._apply(np.exp, read(Log(expr)))
        if isinstance(expr, sp.log):
            return read(Log(expr.args[0]))
        if isinstance(expr, Inverted | Root):
            operation = np.linalg.inv if isinstance(expr, Inverted) else np.linalg.cholesky
            whole = self._apply(operation, self._matrix(expr.args[0], scope))
            return self._apply(arrays.matrix_entry, whole, *map(read, expr.args[1:]))
        if isinstance(expr, Det):
            return self._apply(np.linalg.det, self._matrix(expr.args[0], scope))
        if isinstance(expr, Log) and isinstance(expr.args[0], Det):
            matrix = self._matrix(expr.args[0].args[0], scope)
            return self._apply(lambda x: np.linalg.slogdet(x).logabsdet, matrix)
        if isinstance(expr, Log) and isinstance(expr.args[0], sp.gamma):
            return self._apply(special.gammaln, read(expr.args[0].args[0]))
        if expr.is_Pow and expr.exp in (2, -1):
            return self._apply(
                np.square if expr.exp == 2 else partial(np.divide, 1), read(expr.base)
            )
        function = _FUNCTIONS.get(expr.func) or expr.func._imp_
        return self._apply(function, *self._merged(expr, list(map(read, expr.args))))

    def _merged(self, expr: Expr, slots: list[int]) -> list[int]:
        """The constants of a sum or a product, as one."""
        fixed = [slot for slot in slots if self._slots[slot] is not None]
        if len(fixed) < 2 or not (expr.is_Add or expr.is_Mul):
            return slots
        return [self._apply(_FUNCTIONS[expr.func], *fixed), *(s for s in slots if s not in fixed)]

    def _entry(self, name: str, places: list[int]) -> int:
        if name in self._data:
            array, shape = self._hold(self._data[name][np.newaxis]), self._data[name].shape
        else:
            array, shape = self.inputs.setdefault(name, self._hold(None)), self._shapes[name]
        ranges = [self._ranges.get(place, (0, 0)) for place in places]
        if len({*places}) == len(places) and tuple(n for _, n in ranges) == shape:
            order = (0, *(1 + np.argsort([axis for axis, _ in ranges])))
            spread = [dict(ranges).get(axis, 1) for axis in range(1, self._ndim)]
            return self._apply(lambda x: x.transpose(order).reshape(-1, *spread), array)
        flat = self._apply(lambda *at: arrays.flat_index(at, shape), *places)
        return self._apply(arrays.gather, array, flat)

    def _bind(self, expr: Expr, scope: Scope) -> Scope:
        lengths = {
            at: high.xreplace({n: int(self._data[n.name]) for n in free(high)}) + 1
            for at, _, high in expr.limits
        }
        return scope | {at: self._range(at, range(length)) for at, length in lengths.items()}

    def _matrix(self, square: Expr, scope: Scope) -> int:
        """With its rows and columns on two extra axes."""
        inner = self._bind(square, scope)
        row, column = (self._axes[at] for at in square.variables)

        def moved(*parts: Array) -> Array:
            whole = np.broadcast_arrays(*parts)[0][..., np.newaxis, np.newaxis]
            return whole.swapaxes(row, -2).swapaxes(column, -1)

        return self._apply(
            moved, *(self._read(x, inner) for x in (square.function, *square.variables))
        )

    def _sum(self, expr: Expr, scope: Scope) -> int:
        """The rows of each group, where g[i] = j, are added up in one pass."""
        inner, over = self._bind(expr, scope), set(expr.variables)
        axes = tuple(self._axes[at] for at in over)
        factors, routes = list(sp.Mul.make_args(expr.function)), dict[Expr, Expr]()
        if (running := self._running(factors, over, inner)) is not None:
            return running
        for factor in factors.copy():
            for group, at in sides(factor):
                taken = frozenset[Expr]().union(*map(free, [group, *routes.values()]))
                is_letter = scope.get(at) in self._ranges and at not in over
                if is_letter and at not in {*taken, *routes} and not free(group) & set(routes):
                    routes[at] = group
                    factors.remove(factor)
                    break
        places = {at: self._read(group, inner) for at, group in routes.items()}
        slots = [self._read(factor, inner | places) for factor in factors or [sp.S.One]]
        if not routes:
            return self._apply(partial(arrays.contract, axes), *slots)
        targets = dict(self._ranges[scope[at]] for at in routes)
        ranges = [inner[at] for at in over]
        spots = self._apply(partial(arrays.group_numbers, targets), *places.values(), *ranges)
        return self._apply(partial(arrays.scatter, axes, targets), spots, *slots)

    def _running(self, factors: list[Expr], over: set[Expr], scope: Scope) -> int | None:
        """The rows before or after each of many thresholds, as a running total."""
        tests = [x for x in factors if isinstance(x, Indicator) and hasattr(x.args[0], "gts")]
        if len(tests) != 1 or len(over) != 1:
            return None
        test, rest = tests[0].args[0], [x for x in factors if x != tests[0]]
        test = test if free(test.lhs) & over else test.reversed
        letters = free(test.rhs) & set(scope)
        if (
            not letters
            or letters & (over | free(sp.Mul(*rest)))
            or free(test.lhs) & set(scope) != over
        ):
            return None
        times = self._read(test.lhs, scope)
        if self._slots[times] is None:
            return None
        order = self._apply(partial(np.argsort, axis=None), times)
        slots = [self._read(each, scope) for each in (test.rhs, sp.Mul(*rest))]
        total = partial(arrays.running_total, self._axes[min(over)], test.rel_op)
        return self._apply(total, times, order, *slots)
