"""Wilkinson's operators multiplied out as formulaic does it, but never past the limits."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

from ..errors import InputError
from ..limits import MAX_COLUMNS, MAX_DESIGN_COLUMNS, MAX_FORMULA_PRODUCTS
from .nodes import Column, Factor
from .syntax import Formula

type Term = tuple[Factor, ...]
"""Factors to multiply. The intercept has none."""
type CodedTerm = tuple[tuple[Factor, bool], ...]
"""Each factor, and whether it is a category that omits one level."""
type _Terms = dict[frozenset[int], tuple[int, ...]]


def expand(formula: Formula, others: Sequence[str]) -> list[Term]:
    """The terms, lowest order first. A dot stands for the columns `others`."""
    dot = [Factor(name, Column(name)) for name in others]
    factors = list(dict.fromkeys(formula.factors + dot))
    number = {factor: position for position, factor in enumerate(factors)}
    algebra = _Algebra()
    stack: list[_Terms | int] = []
    for step in formula.steps:
        if isinstance(step, int):
            stack.append(step)
        elif isinstance(step, Factor) or step == ".":
            named = [step] if isinstance(step, Factor) else dot
            stack.append(algebra.collect((number[factor],) for factor in named))
        elif step.startswith("unary"):
            stack[-1] = {} if step == "unary -" else stack[-1]
        else:
            right, left = stack.pop(), stack.pop()
            stack.append(algebra.apply(step, _as_terms(left), right))
    terms = sorted(_as_terms(stack.pop()).values(), key=len)
    require_width(len(terms), len(factors))
    return [tuple(factors[position] for position in term) for term in terms]


def code(terms: Sequence[Term], categories: Collection[Factor]) -> Iterator[CodedTerm]:
    """Choose which categories omit a level, so that no term repeats what earlier ones span."""
    spanned: set[frozenset[Factor]] = set()
    factors = len({factor for term in terms for factor in term})
    for term in terms:
        require_width(max(len(spanned), 2 ** sum(x in categories for x in term)), factors)
        choices = [(factor, None) if factor in categories else (factor,) for factor in term]
        parts = [frozenset(filter(None, choice)) for choice in product(*choices)]
        coded: dict[frozenset[tuple[Factor, bool]], int] = {}
        for order, part in enumerate(sorted((p for p in parts if p not in spanned), key=len)):
            coded[_absorbed(frozenset((f, f in categories) for f in part), coded)] = order
        spanned.update(parts)
        for each in map(dict, coded):
            yield tuple((factor, each[factor]) for factor in term if factor in each)


def require_width(columns: int, factors: int = 0) -> None:
    """A table that is wide in itself may have more columns than a formula may multiply out."""
    most = MAX_COLUMNS if 2 * factors > MAX_DESIGN_COLUMNS else MAX_DESIGN_COLUMNS
    if columns > most:
        raise InputError(
            f"The formula expands to more than {most:,} columns, which is the "
            "limit. Use fewer terms or interactions, or categories with fewer labels."
        )


def _absorbed(
    part: frozenset[tuple[Factor, bool]], earlier: dict[frozenset[tuple[Factor, bool]], int]
) -> frozenset[tuple[Factor, bool]]:
    """a:(b less one level) and a together span a:(all of b), so that replaces the two."""
    while joins := [each for each in part if each[1] and part - {each} in earlier]:
        _, joined = min((earlier[part - {each}], each) for each in joins)
        del earlier[part - {joined}]
        part = part - {joined} | {(joined[0], False)}
    return part


def _as_terms(operand: _Terms | int) -> _Terms:
    if not isinstance(operand, int):
        return operand
    if operand != 1:
        raise InputError(f"{operand} is not a term. Arithmetic goes inside I(), as in I(2 * x).")
    return {frozenset(): ()}


class _Algebra:
    """Ordered sets of terms, whose factors are numbered. It counts the work that it does."""

    def __init__(self) -> None:
        self._work = 0

    def apply(self, operator: str, left: _Terms, operand: _Terms | int) -> _Terms:
        if operator == "**":
            return self._power(left, operand)
        right = _as_terms(operand)
        match operator:
            case "+":
                added = right
            case "-":
                for key in right:
                    left.pop(key, None)
                return left
            case ":":
                return self._product(left, right)
            case "*":
                added = right | self._product(left, right)
            case "/":
                added = self._product(self.collect([sum(left.values(), ())]), right)
            case "in":
                return self.apply("/", right, left)
            case _:
                raise InputError(f"A formula has one ~, and no operator {operator!r}.")
        for key, term in added.items():
            left.setdefault(key, term)
        return left

    def collect(self, terms: Iterable[tuple[int, ...]]) -> _Terms:
        collected: _Terms = {}
        for term in terms:
            self._work += len(term)
            if self._work > MAX_FORMULA_PRODUCTS:
                require_width(self._work)
            collected.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        return collected

    def _product(self, left: _Terms, right: _Terms) -> _Terms:
        return self.collect(a + b for a, b in product(left.values(), right.values()))

    def _power(self, base: _Terms, exponent: _Terms | int) -> _Terms:
        if not isinstance(exponent, int) or len(base) == 1:
            raise InputError(
                "In a formula, (a + b)**2 means interactions up to that order. "
                "For a power of a column, write I(x**2) or poly(x, 2, raw=True)."
            )
        result = base
        for _ in range(min(exponent, len(base)) - 1):
            result = self._product(result, base)
        return result
