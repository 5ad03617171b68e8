"""Inverses, determinants and Cholesky roots of a matrix that is given entry by entry."""

from collections.abc import Callable
from functools import cache

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from .atoms import ONE, Expr, Index, Log, equal, factored, free, index, sides


class Square(ExprWithLimits):
    """A matrix: an expression in a row index and a column index, which it binds."""

    def at(self, row: Expr, column: Expr) -> Expr:
        return self.function.xreplace(dict(zip(self.variables, (row, column), strict=True)))


class Inverted(sp.Function):
    """`Inverted(matrix, row, column)` is one entry of the inverse."""

    is_commutative = True


class Root(sp.Function):
    """Likewise of the lower Cholesky root."""

    is_commutative = True


class Det(sp.Function):
    is_commutative = is_positive = True


type Entries = Callable[[Expr, Expr], Expr]


def inverse(entries: Entries, length: int, row: Expr, column: Expr) -> Expr:
    scalar, diagonal, matrix = _parts(entries, length)
    if matrix is None:
        return equal(row, column) / (scalar * diagonal(row))
    if isinstance(body := matrix.function, Inverted) and set(body.args[1:]) == set(
        matrix.variables
    ):
        return body.args[0].at(*matrix.at(row, column).args[1:]) / scalar
    return Inverted(matrix, row, column) / scalar


def root(entries: Entries, length: int, row: Expr, column: Expr) -> Expr:
    scalar, diagonal, matrix = _parts(entries, length)
    if matrix is None:
        return equal(row, column) * sp.sqrt(scalar * diagonal(row))
    return sp.sqrt(scalar) * Root(matrix, row, column)


def log_det(entries: Entries, length: int) -> Expr:
    scalar, diagonal, matrix = _parts(entries, length)
    at = index(length)
    if matrix is None:
        return sp.Sum(Log(scalar * diagonal(at)), at.limits)
    body, power = matrix.function, ONE
    if isinstance(body, Inverted | Root) and set(body.args[1:]) == set(matrix.variables):
        matrix, power = body.args[0], -ONE if isinstance(body, Inverted) else ONE / 2
    return sp.Sum(ONE, at.limits) * Log(scalar) + power * Log(Det(matrix))


def _parts(entries: Entries, length: int) -> tuple[Expr, Callable[[Expr], Expr], Square | None]:
    """A scalar factor, and the rest: as a diagonal, or else as a matrix."""
    if length == 1:
        return entries(sp.S.Zero, sp.S.Zero), lambda _: ONE, None
    a, b = index(length), index(length)
    factors = sp.Mul.make_args(factored(entries(a, b)))
    scalar = sp.Mul(*(each for each in factors if not free(each) & {a, b}))
    deltas = [each for each in factors if (a, b) in sides(each)]
    rest = sp.Mul(*(each for each in factors if free(each) & {a, b} and each not in deltas))
    if deltas:
        return scalar, lambda at: rest.xreplace({a: at, b: at}), None
    # With the same bound indices, equal matrices are equal expressions.
    row, column = _bound(length, len(rest.atoms(Square)))
    matrix = Square(rest.xreplace({a: row, b: column}), row.limits, column.limits)
    return scalar, lambda _: ONE, matrix


@cache
def _bound(length: int, depth: int) -> tuple[Index, Index]:
    return index(length), index(length)


def without_roots(factors: list[Expr], at: Index) -> Expr | None:
    """The sum over `at` of a product in which Cholesky roots meet, if they do."""
    match [base for each in factors for base in _repeated(each)]:
        case [Log(args=(Root(args=(matrix, a, b)),))] if a == b == at:
            return Log(Det(matrix)) / 2
        case [Root(args=(matrix, a, _)) as first, Root(args=(_, b, _)) as second]:
            if (first, second) == (Root(matrix, a, at), Root(matrix, b, at)) and at not in (a, b):
                return matrix.at(a, b)
        case [Inverted(args=(matrix, _, a)) as first, Inverted(args=(_, _, b)) as second]:
            meet = (first, second) == (Inverted(matrix, at, a), Inverted(matrix, at, b))
            if meet and isinstance(matrix.function, Root) and at not in (a, b):
                return inverse(matrix.function.args[0].at, at.length, a, b)
    return None


def _repeated(factor: Expr) -> list[Expr]:
    return [factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor]
