"""The interval that a constraint, the logarithm of a truth value, leaves to a variable."""

from collections.abc import Iterator

import sympy as sp

from .algebra.atoms import ONE, ZERO, Expr, Indicator, Log, Pick, complement, free
from .algebra.collecting import Monomial, place_of, same_place, symbol_of
from .algebra.sums import contracted
from .formula import NoFormulaError


def is_constraint(statistic: Expr, symbol: Expr) -> bool:
    tests = dict.fromkeys(statistic.atoms(Indicator), sp.Dummy())
    return isinstance(statistic, Log) and symbol not in free(statistic.xreplace(tests))


def bounds(
    source: str, constraint: Monomial, symbol: Expr, place: tuple[Expr, ...], binary: set[Expr]
) -> Iterator[tuple[str, Expr, Expr]]:
    """For each side: "lower" or "upper", where it applies, and the bound."""
    refusal = NoFormulaError("constraint", [(source, constraint.statistic.args[0])])
    (allowed,) = constraint.statistic.args
    tests = [each for each in allowed.atoms(Indicator) if symbol in free(each)]
    tests = [each for each in tests if not each.args[0].has(Indicator)] or tests
    uses = [x for x in tests[0].atoms(sp.Indexed) if symbol_of(x) == symbol] or [symbol]
    gaps = {test: _gap(test.args[0]) for test in tests}
    slope, offset = sp.diff(gap := gaps[tests[0]], uses[0]), gap.xreplace({uses[0]: ZERO})
    if len(uses) > 1 or symbol in free(slope) or slope == 0:
        raise refusal
    if not all(each in (gap, -gap) for each in gaps.values()):
        raise refusal
    for holds in (ONE, ZERO):
        truth = allowed.xreplace({x: holds if gaps[x] == gap else 1 - holds for x in tests})
        applies = constraint.coefficient.as_content_primitive()[1] * complement(truth)
        if symbol in free(truth) or not _is_truth(applies, binary):
            raise refusal
        for side, sign in (("upper", 1), ("lower", -1)):
            where = applies * Indicator(sign * (2 * holds - 1) * slope > 0)
            marked = where * same_place(place_of(uses[0]), place) * _Bound(-offset / slope)
            if marked != 0:
                marked, over = contracted(marked, constraint.over)
                if over:
                    raise refusal
                (bound,) = marked.atoms(_Bound)
                yield side, marked / bound, bound.args[0]


def tightest(side: str, found: list[tuple[str, Expr, Expr]]) -> Expr:
    none, best = (-sp.oo, sp.Max) if side == "lower" else (sp.oo, sp.Min)
    own = {Pick(where, none, bound) for each, where, bound in found if each == side}
    is_plain = all(each.is_number for each in own)
    return (
        best(none, *own) if is_plain else best(*own, evaluate=False) if len(own) > 1 else own.pop()
    )


class _Bound(sp.Function):
    """Keeps a bound whole while its indices are resolved."""


def _gap(relation: Expr) -> Expr:
    """What is positive where an inequality holds."""
    return relation.gts - relation.lts if hasattr(relation, "gts") else ZERO


def _is_truth(expr: Expr, binary: set[Expr]) -> bool:
    switches = [
        x
        for x in expr.atoms(Indicator, sp.Indexed, sp.Symbol)
        if isinstance(x, Indicator) or symbol_of(x) in binary
    ]
    states = sp.utilities.iterables.cartes((ZERO, ONE), repeat=len(switches))
    return len(switches) < 7 and all(
        expr.xreplace(dict(zip(switches, state, strict=True))) in (0, 1) for state in states
    )
