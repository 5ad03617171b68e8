"""Sums in their simplest form: deltas resolved, and what does not vary taken outside."""

from collections.abc import Iterable, Iterator

import sympy as sp

from .atoms import ONE, Expr, Index, Indicator, Log, free, free_indices, index, is_entry, sides
from .matrices import without_roots


def total(body: Expr, over: Iterable[Expr]) -> Expr:
    body, bound = contracted(body, over)
    if not bound or body == 0:
        return body
    factors = list(sp.Mul.make_args(body))
    # Within a group's sum, g[i] is the group.
    for at in range(len(factors)):
        for inner, outer in sides(factors[at]):
            if free(inner) & set(bound) and outer.is_Symbol and not free(outer) & set(bound):
                factors = [
                    f if n == at else f.xreplace({inner: outer}) for n, f in enumerate(factors)
                ]
    number, factors = _without_numbers(factors)
    outside = [each for each in factors if not free(each) & set(bound)]
    inside = sp.Mul(*(each for each in factors if each not in outside))
    used = [at for at in bound if at in free(inside)]
    counts = [sp.Sum(ONE, at.limits) for at in bound if at not in used]
    summed = sp.Sum(inside, *(at.limits for at in used)) if used else ONE
    if (
        isinstance(inside, Indicator)
        and isinstance(test := inside.args[0], sp.Ge)
        and test.rhs.is_Integer
        and [test.lhs] == used
    ):
        summed = sp.Sum(ONE, test.lhs.limits) - test.rhs
    return sp.Mul(number, *outside, *counts, summed)


def contracted(body: Expr, over: Iterable[Expr]) -> tuple[Expr, list[Index]]:
    """The same sum, over fewer indices where an equation fixes one or matrix roots meet."""
    bound = [at for at in over if isinstance(at, Index)]
    factors = sp.Mul.make_args(body)
    for at in bound:
        others = [each for each in bound if each != at]
        for factor in factors:
            if (value := _solution(factor, at)) is not None:
                rest = sp.Mul(*(each for each in factors if each != factor)).xreplace({at: value})
                return contracted(
                    rest * Indicator(value >= 0) * Indicator(value < at.length), others
                )
        varying = [each for each in factors if at in free(each)]
        if (joined := without_roots(varying, at)) is not None:
            return contracted(sp.Mul(joined, *(set(factors) - set(varying))), others)
    return body, bound


def opened(summed: Expr) -> tuple[Expr, tuple[Index, ...]]:
    """The body of a sum, in new indices, so that two copies can be multiplied."""
    fresh = {at: index(at.length) for at in summed.variables}
    return summed.function.xreplace(fresh), tuple(fresh.values())


def summands(expr: Expr, symbols: set[Expr], over: tuple[Index, ...] = ()) -> Iterator[Expr]:
    """The additive parts that involve some symbols. A square is left whole."""
    factors = sp.Mul.make_args(expr)
    varying = [each for each in factors if free(each) & symbols]
    # An indicator says which rows count, and is no reason to keep their terms together.
    parts = [each for each in varying if not isinstance(each, Indicator)]
    # Nor is (1 - z) log(1 - p) to be multiplied out.
    parts = [each for each in parts if not (each.is_Add and is_entry(1 - each))]
    if len(parts) == 1 and (parts[0].is_Add or isinstance(parts[0], sp.Sum)):
        rest = sp.Mul(*(each for each in factors if each != parts[0]))
        terms, more = (parts[0].args, ()) if parts[0].is_Add else opened(parts[0])
        for term in terms if parts[0].is_Add else [terms]:
            yield from summands(rest * term, symbols, over + more)
    elif varying:
        yield total(expr, over)


def _solution(factor: Expr, at: Index) -> Expr | None:
    for left, right in sides(factor)[:1]:
        gap = left - right
        if (
            at in free(gap)
            and free(gap) == free_indices(gap)
            and (slope := gap.coeff(at)) in (1, -1)
        ):
            return at - gap * slope
    return None


def _without_numbers(factors: list[Expr]) -> tuple[Expr, list[Expr]]:
    """SymPy multiplies a number into a difference. Books write ¼ Σ (y - a), with the data first."""
    number, rest = ONE, []
    for factor in factors:
        content, factor = factor.as_coeff_Mul()
        if factor.is_Add:
            factor /= (content := _content(factor))
        elif (
            factor.is_Pow and factor.exp == 2 and factor.base.is_Add and _content(factor.base) == -1
        ):
            factor = (-factor.base) ** 2
        number *= content
        rest += [factor] * (factor != 1)
    differences = [x for x in rest if x.is_Add and 1 not in x.args and len(set(_signs(x))) == 2]
    if number < 0 and len(differences) == 1:
        return -number, [-each if each in differences else each for each in rest]
    return number, rest


def _signs(terms: Expr) -> list[Expr]:
    return [sp.sign(term.as_coeff_Mul()[0]) for term in terms.args]


def _content(terms: Expr) -> Expr:
    """The number to take out of a sum: that of its fullest bare entry, which is likely the data."""
    if len(signs := set(_signs(terms))) == 1:
        return signs.pop() * terms.primitive()[0]
    parts = [term.as_coeff_Mul() for term in terms.args]
    bare = [(len(free_indices(x)), c) for c, x in parts if is_entry(x) or isinstance(x, Log)]
    leading = {c for count, c in bare if count == max(bare)[0]}
    is_decided = len(leading) == 1 and 1 not in terms.args
    return leading.pop() if is_decided else terms.primitive()[0]
