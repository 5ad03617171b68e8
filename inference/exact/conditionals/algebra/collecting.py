"""A log density as a polynomial in whatever functions of one variable it holds.

Only what involves the variable is multiplied out, so (y - a - b x)² keeps y - b x whole for a.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import sympy as sp

from .atoms import (
    ONE,
    Expr,
    Index,
    Indicator,
    Log,
    Pick,
    complement,
    equal,
    factored,
    free,
    free_indices,
)
from .sums import contracted, opened, total


class Monomial(NamedTuple):
    """The sum, `over` some indices, of a coefficient times a statistic of the variable."""

    coefficient: Expr
    statistic: Expr
    over: tuple[Index, ...] = ()


def monomials(expr: Expr, symbols: set[Expr], binary: set[Expr]) -> Iterator[Monomial]:
    """`binary` names the arrays that hold only 0 and 1. What lacks the symbols is left out."""
    for coefficient, statistic, over in _expand(by_cases(expr, symbols, binary), symbols):
        body, bound = contracted(coefficient * statistic, over)
        factors = sp.Mul.make_args(body)
        if varying := [each for each in factors if free(each) & symbols]:
            rest = sp.Mul(*(each for each in factors if each not in varying))
            yield Monomial(rest, sp.Mul(*varying), tuple(bound))


def _expand(expr: Expr, symbols: set[Expr]) -> list[Monomial]:
    if not free(expr) & symbols:
        return [Monomial(expr, ONE)]
    if expr.is_Add:
        varying = [term for term in expr.args if free(term) & symbols]
        fixed = sp.Add(*(term for term in expr.args if term not in varying))
        return [each for term in [fixed, *varying] if term != 0 for each in _expand(term, symbols)]
    if isinstance(expr, sp.Sum):
        body, over = opened(expr)
        return [each._replace(over=over + each.over) for each in _expand(body, symbols)]
    if expr.is_Mul or (expr.is_Pow and expr.exp == 2):
        factors = expr.args if expr.is_Mul else [expr.base] * 2
        return [
            Monomial(sp.Mul(*coefficients), sp.Mul(*statistics), sum(overs, ()))
            for parts in product(*(_expand(factor, symbols) for factor in factors))
            for coefficients, statistics, overs in [zip(*parts, strict=True)]
        ]
    if expr.is_Pow and (base := factored(expr.base)).is_Mul:
        return _expand(sp.Mul(*(factor**expr.exp for factor in base.args)), symbols)
    if isinstance(expr, Log) and expr.args[0].is_Add:
        # Of c - c x, the statistic is log(1 - x).
        content, primitive = expr.args[0].primitive()
        if (split := Log(content) + Log(factored(primitive))) != expr:
            return _expand(split, symbols)
    return [Monomial(ONE, expr)]


def by_cases(expr: Expr, symbols: set[Expr], binary: set[Expr]) -> Expr:
    """f(a if c else b) as [c] f(a) + [not c] f(b), wherever the choice hides the symbols."""
    if not free(expr) & symbols or not expr.args:
        return expr
    if expr.is_Add:
        return sp.Add(*(by_cases(term, symbols, binary) for term in expr.args))
    if isinstance(expr, sp.Sum):
        return sp.Sum(by_cases(expr.function, symbols, binary), *expr.limits)
    for selector, count in _choices(expr, symbols, binary):
        if free_indices(selector) <= free_indices(expr):
            cases = []
            for state in map(sp.Integer, range(count)):
                swaps, weight = {selector: state}, equal(selector, state)
                if isinstance(selector, Indicator) or _is_binary(selector, binary):
                    weight = selector if state else complement(selector)
                    swaps[complement(selector)] = 1 - state
                cases.append(weight * by_cases(expr.xreplace(swaps), symbols, binary))
            return sp.Add(*cases)
    return sp.Mul(*(by_cases(x, symbols, binary) for x in expr.args)) if expr.is_Mul else expr


def _choices(expr: Expr, symbols: set[Expr], binary: set[Expr]) -> Iterator[tuple[Expr, int]]:
    for node in sp.preorder_traversal(expr):
        if isinstance(node, Pick) and free(node) & symbols:
            yield node.args[0], len(node.args) - 1
        elif node.is_Pow and _is_binary(node.exp, binary) and free(node.base) & symbols:
            yield node.exp, 2
        elif (node.is_Pow or isinstance(node, Log)) and (inside := node.args[0]).is_Add:
            # A choice written as arithmetic: z a + (1 - z) b, or log(1 - z p).
            terms = [sp.Mul.make_args(term) for term in inside.args if free(term) & symbols]
            for factor in (factor for factors in terms if len(factors) > 1 for factor in factors):
                for switch in (factor, 1 - factor):
                    is_square = node.is_Pow and node.exp == 2
                    if _is_binary(switch, binary) and (
                        not is_square or all(map(inside.has, (switch, complement(switch))))
                    ):
                        yield switch, 2


def _is_binary(expr: Expr, binary: set[Expr]) -> bool:
    return isinstance(expr, Indicator) or symbol_of(expr) in binary


def symbol_of(entry: Expr) -> Expr:
    return entry.base.label if isinstance(entry, sp.Indexed) else entry


def place_of(entry: Expr) -> tuple[Expr, ...]:
    return tuple(entry.indices) if isinstance(entry, sp.Indexed) else ()


def same_place(first: tuple[Expr, ...], second: tuple[Expr, ...]) -> Expr:
    return sp.Mul(*(equal(a, b) for a, b in zip(first, second, strict=True)))


def at_entry(expr: Expr, entry: Expr, value: Expr, over: tuple[Index, ...] = ()) -> Expr:
    """A summand where it involves one entry of a variable, with that entry set to `value`."""
    symbol, place = symbol_of(entry), place_of(entry)
    if not place:
        return expr.xreplace({entry: value})
    sums = [x for x in sp.Mul.make_args(expr) if isinstance(x, sp.Sum) and symbol in free(x)]
    if len(sums) == 1 and symbol not in free(expr / sums[0]):
        body, more = opened(sums[0])
        return at_entry(expr / sums[0] * body, entry, value, over + more)
    uses = sorted((x for x in expr.atoms(sp.Indexed) if symbol_of(x) == symbol), key=str)
    outer = [use for use in uses if free_indices(use) <= free_indices(expr)]
    if outer != uses or len(uses) > 3:
        # The entry is one of many inside an inner sum, as in variable selection.
        return total(_inside_sums(expr, entry, value), over)
    parts = []
    for chosen in product((True, False), repeat=len(uses)):
        if any(chosen):
            hits = [same_place(place_of(use), place) for use in uses]
            weights = [h if is_it else complement(h) for h, is_it in zip(hits, chosen, strict=True)]
            swaps = {use: value for use, is_it in zip(uses, chosen, strict=True) if is_it}
            parts.append(total(sp.Mul(*weights) * expr.xreplace(swaps), over))
    return sp.Add(*parts)


def _inside_sums(expr: Expr, entry: Expr, value: Expr) -> Expr:
    symbol = symbol_of(entry)
    if symbol not in free(expr):
        return expr
    if symbol_of(expr) == symbol:
        return Pick(same_place(place_of(expr), place_of(entry)), expr, value)
    if isinstance(expr, sp.Sum):
        uses = [x for x in expr.function.atoms(sp.Indexed) if symbol_of(x) == symbol]
        if len(uses) == 1 and not expr.function.has(sp.Sum):
            hit, body = same_place(place_of(uses[0]), place_of(entry)), expr.function
            own = total(hit * body.xreplace({uses[0]: value}), expr.variables)
            return total(complement(hit) * body, expr.variables) + own
    return expr.func(*(_inside_sums(each, entry, value) for each in expr.args))
