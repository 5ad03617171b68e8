"""The few functions that index notation needs and SymPy lacks. A truth value is 0 or 1."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from scipy import special
from sympy.concrete.expr_with_limits import ExprWithLimits

type Expr = Any

ZERO, ONE, HALF = sp.S.Zero, sp.S.One, sp.S.Half


class Index(sp.Dummy):
    """It runs from 0 to `length` - 1, and equals no other index."""

    length: int

    @property
    def limits(self) -> tuple[Expr, int, int]:
        return self, 0, self.length - 1


def index(length: int) -> Index:
    made: Index = Index("i", integer=True, nonnegative=True)
    made.length = int(length)
    return made


def indices_for(shape: Iterable[int]) -> tuple[Expr, ...]:
    return tuple(ZERO if length == 1 else index(length) for length in shape)


@lru_cache(maxsize=20_000)
def free(expr: Expr) -> frozenset[Expr]:
    """The symbols and indices that no sum binds. An array counts by its name."""
    if isinstance(expr, sp.Symbol):
        return frozenset([expr])
    found = frozenset[Expr]().union(*map(free, expr.args))
    return found - set(expr.variables) if isinstance(expr, ExprWithLimits) else found


def is_entry(expr: Expr) -> bool:
    return isinstance(expr, sp.Symbol | sp.Indexed)


def free_indices(expr: Expr) -> set[Index]:
    return {each for each in free(expr) if isinstance(each, Index)}


class Indicator(sp.Function):
    """1 where a relation holds, and 0 elsewhere."""

    is_nonnegative = is_integer = True
    _imp_ = staticmethod(lambda holds: 1 * holds)

    @classmethod
    def eval(cls, relation: Any) -> Expr:
        if not relation.is_Relational:
            return ONE if relation else ZERO
        if isinstance(relation, sp.Eq | sp.Ne) and relation.rhs in (0, 1):
            value, same = relation.lhs, isinstance(relation, sp.Eq) == (relation.rhs == 1)
            if isinstance(value, Indicator):
                return value if same else complement(value)
        offset, term = (relation.lhs - relation.rhs).as_coeff_Add()
        slope, at = term.as_coeff_Mul()
        if isinstance(at, Index) and slope in (1, -1) and offset.is_Integer:
            simpler = _on_range(relation, at, -offset * slope)
            return None if simpler == relation else cls(simpler)
        return None

    def _eval_power(self, exponent: Expr) -> Expr:
        return self if exponent.is_positive else None


def _on_range(relation: Any, at: Index, edge: Expr) -> Any:
    """A test of an index, as i = c, i ≠ c, i < c or i ≥ c, unless its range decides it."""

    def holds(value: Expr) -> bool:
        return bool(relation.func(*(side.xreplace({at: value}) for side in relation.args)))

    if isinstance(relation, sp.Eq | sp.Ne):
        inside = 0 <= edge < at.length
        return relation.func(at, edge, evaluate=False) if inside else sp.sympify(holds(ZERO))
    below = holds(edge - 1)
    edge += int(holds(edge) == below)
    if not 0 < edge < at.length:
        return sp.sympify(holds(ZERO))
    if below and edge == 1:
        return sp.Eq(at, 0, evaluate=False)
    return (sp.Lt if below else sp.Ge)(at, edge, evaluate=False)


def equal(a: Expr, b: Expr) -> Expr:
    if a == b:
        return ONE
    # SymPy's own attempt to decide an equation is slow, and only numbers need it.
    a, b = (b, a) if a.is_number else (a, b)
    return Indicator(sp.Eq(a, b, evaluate=bool(a.is_number or b.is_infinite)))


def sides(factor: Expr) -> list[tuple[Expr, Expr]]:
    """Of the indicator of an equation, both ways round. Of anything else, none."""
    if isinstance(factor, Indicator) and isinstance(relation := factor.args[0], sp.Eq):
        return [relation.args, relation.args[::-1]]
    return []


def complement(chance: Expr) -> Expr:
    if isinstance(chance, Indicator):
        return Indicator(chance.args[0].negated)
    return chance.func(-chance.args[0]) if isinstance(chance, Logistic | Phi) else 1 - chance


class Pick(sp.Function):
    """`Pick(s, a, b, ...)` is a where s is 0, b where it is 1, and so on."""

    _imp_ = staticmethod(lambda at, *options: np.choose(np.int64(at), options, mode="clip"))

    @classmethod
    def eval(cls, selector: Expr, *options: Expr) -> Expr:
        if selector.is_Integer:
            return options[min(max(selector, 0), len(options) - 1)]
        if isinstance(selector, Indicator) and options in ((0, 1), (1, 0)):
            return selector if options[1] else complement(selector)
        return options[0] if len(set(options)) == 1 else None


class Log(sp.Function):
    """A logarithm that always splits products. That of a truth value is a constraint."""

    _imp_ = staticmethod(np.log)

    @classmethod
    def eval(cls, x: Expr) -> Expr:
        if x == 1:
            return ZERO
        if x.is_Mul and not x.args[0].is_negative:
            return sp.Add(*map(cls, x.args))
        if x.is_Pow:
            return x.exp * cls(abs(x.base) if x.exp.is_even else x.base)
        if isinstance(x, sp.Product):
            return sp.Sum(cls(x.function), *x.limits)
        return x.args[0] if isinstance(x, sp.exp) else None


class Logistic(sp.Function):
    is_positive = True
    _imp_ = staticmethod(special.expit)


class Phi(sp.Function):
    """The standard normal distribution function."""

    _imp_ = staticmethod(special.ndtr)


def factored(expr: Expr) -> Expr:
    """A sum as a product, where all its terms share some factors."""
    shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in sp.Add.make_args(expr)))
    common = sp.Mul(*(factor for factor in shared if not factor.is_number))
    return common * sp.Add(*(term / common for term in sp.Add.make_args(expr)))
