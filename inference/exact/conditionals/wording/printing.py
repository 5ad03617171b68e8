"""An expression in index notation: the prior's part first, sums last, and no sign to spare."""

from collections.abc import Collection, Iterable

import sympy as sp

from ..algebra.atoms import (
    HALF,
    ONE,
    Expr,
    Indicator,
    Log,
    Logistic,
    Phi,
    Pick,
    equal,
    free,
    is_entry,
)
from ..algebra.matrices import Det, Inverted, Root, Square
from ..reading.names import Names
from .styles import LETTER_OF, Text

_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_FUNCTIONS = {Log: "log", Logistic: "logistic", Det: "det", sp.Max: "max", sp.Min: "min"}
_FUNCTIONS |= {sp.gamma: "Γ", Phi: "Φ", type(sp.pi): "π", type(sp.E): "e"}


class Printer:
    def __init__(self, style: Text, names: Names, hats: Collection[str] = ()) -> None:
        self.style, self._hats = style, hats
        self._names, self._short_ranges = {*names.shapes, *names.data}, names.short_ranges

    def __call__(self, expr: Expr) -> str:
        terms = sorted(sp.Add.make_args(expr), key=_term_order)
        if len(terms) == 2 and terms[0].is_Integer and self._is_letter(terms[1]):
            terms.reverse()  # An index comes before its offset.
        if terms[-1].could_extract_minus_sign():  # In a residual, the data come first.
            terms.sort(key=lambda x: -len(x.indices) if isinstance(x, sp.Indexed) else 0)
        signed = [("−", -x) if x.could_extract_minus_sign() else ("+", x) for x in terms]
        text = "".join(f" {self.style.sign(sign)} {self._product(x)}" for sign, x in signed)
        return text[3:] if signed[0][0] == "+" else text[1] + text[3:]

    def name(self, name: str) -> str:
        letter = LETTER_OF.get(name, name)
        shown = self.style.name(name if letter in self._names else letter)
        return self.style.hat(shown) if name in self._hats else shown

    def call(self, function: str, arguments: Iterable[str]) -> str:
        return function + self.style.bracket(", ".join(arguments))

    def _product(self, term: Expr) -> str:
        style, (number, factors) = self.style, term.as_coeff_mul(rational=False)
        low = [x for x in factors if x.is_Pow and x.exp.is_Number and x.exp < 0]
        above = sorted((x for x in factors if x not in low), key=_factor_order)
        below = sorted((1 / x for x in low), key=_factor_order)
        top, bottom = number.as_numer_denom() if _is_neat(number) else (number, sp.S.One)
        if bottom != 1 and not low and any(isinstance(x, sp.Sum | sp.log | Log) for x in above):
            return style.small_fraction(top, bottom) + style.sign(" ") + self._factors(above)
        above, below = [top] * (top != 1 or not above) + above, [bottom] * (bottom != 1) + below
        return self._quotient(term, above, below) if below else self._factors(above)

    def _quotient(self, term: Expr, above: list[Expr], below: list[Expr]) -> str:
        style, last = self.style, above[-1]
        is_summed = isinstance(last, sp.Sum | sp.Product) and not is_counted(last)
        if any(x.is_Add or x.has(sp.Sum) for x in below) and (
            is_summed or (below[1:] and below[-1].is_Add)
        ):
            # As a mean is written: what pulls on it, over the precision.
            whole = below[-1] if below[-1].is_Add else sp.Mul(*below)
            upper, lower = self(term * whole), self(whole)
            return style.fraction(style.grouped(upper), style.grouped(lower))
        if is_summed and not (style.is_flat and "/" not in self(last)):
            return style.grouped(self._product(term / last)) + style.sign(" ") + self._factor(last)
        if not style.is_flat:
            return style.fraction(
                *(self._factors(x) if x[1:] else self(x[0]) for x in (above, below))
            )
        is_open = below[1:] or (isinstance(below[0], sp.Sum) and not is_counted(below[0]))
        lower = self._factors(below)
        return style.fraction(self._factors(above), style.grouped(lower) if is_open else lower)

    def _factors(self, factors: list[Expr]) -> str:
        last = len(factors) - 1
        texts = [
            self._factor(x) if at == last and not x.is_Add else self._closed(x)
            for at, x in enumerate(factors)
        ]
        return self.style.sign(" ").join(texts)

    def _closed(self, expr: Expr) -> str:
        """So that nothing after it can be taken for a part of it."""
        is_open = isinstance(expr, sp.Add | sp.Mul | sp.Sum | sp.Product | sp.log | Log)
        if (is_open and not is_counted(expr)) or (
            expr.is_Number and not (expr >= 0 and (expr.is_Integer or not _is_neat(expr)))
        ):
            return self.style.bracket(self(expr))
        return self._factor(expr)

    def _base(self, expr: Expr) -> str:
        return self.style.bracket(self(expr)) if expr.is_Pow else self._closed(expr)

    def _factor(self, expr: Expr) -> str:
        style = self.style
        match expr:
            case sp.Number():
                return style.sign("∞") if expr == sp.oo else self._number(expr)
            case sp.Symbol():
                return self.name(expr.name)
            case sp.Indexed():
                return self._sub(self.name(expr.base.name), expr.indices)
            case sp.Pow(base=base, exp=power) if power == HALF:
                return style.root(self(base))
            case sp.Pow(base=base, exp=power):
                return style.power(self._base(base), self(power))
            case sp.Sum() | sp.Product():
                return self._sum(expr)
            case Indicator(args=(sp.Eq(args=pair),)) if all(map(self._is_letter, pair)):
                return self._sub(style.name("δ"), pair)
            case Indicator(args=(test,)):
                return style.bracket(self._relation(test), "[]")
            case Pick():
                return style.bracket(self._choice(expr))
            case Square():
                return self._matrix(expr)
            case Inverted(args=(matrix, *at)):
                return self._sub(style.bracket(style.power(self(matrix), self(-ONE))), at)
            case Root(args=(matrix, *at)):
                return self._sub(self.call(style.word("chol"), [self(matrix)]), at)
            case sp.Abs(args=(inside,)):
                return style.bracket(self(inside), "||")
            case sp.log(args=(x,)) | Log(args=(x,)) if is_entry(x) or isinstance(x, Det | sp.gamma):
                return style.word("log") + style.sign(" ") + self(x)
        name = _FUNCTIONS.get(expr.func, expr.func.__name__)
        name = style.word(name) if name.isascii() else style.name(name)
        return self.call(name, map(self, expr.args)) if expr.args else name

    def _sub(self, base: str, indices: Iterable[Expr]) -> str:
        return self.style.sub(base, shown) if (shown := list(map(self, indices))) else base

    def _is_letter(self, expr: Expr) -> bool:
        return isinstance(expr, sp.Symbol) and expr.name not in self._names

    def _choice(self, expr: Expr) -> str:
        selector, *options = expr.args
        states = list(map(sp.Integer, range(len(options))))
        if selector.is_Add and not (1 - selector).is_Add:
            selector, states = 1 - selector, states[::-1]
        tests = [equal(selector, state).args[0] for state in states]
        cases = [
            self(x) + self.style.word(" if ") + self._relation(test)
            for x, test in zip(options, tests, strict=True)
        ]
        return ", ".join([*cases[1:], self.style.word("else ") + self(options[0])])

    def _number(self, number: Expr) -> str:
        if number.is_Integer and number < 10**7:
            return str(number)
        digits, _, exponent = f"{float(number):.7g}".partition("e")
        if not exponent:
            return digits
        ten = self.style.power("10", self(sp.Integer(exponent)))
        return ten if digits == "1" else f"{digits} {self.style.sign('×')} {ten}"

    def _relation(self, test: Expr, first: Collection[Expr] = ()) -> str:
        if test.rhs == 0 and test.lhs.could_extract_minus_sign():
            test = test.func(test.rhs, -test.lhs, evaluate=False)
        if test.lhs.is_number or (free(test.rhs) & set(first) and not free(test.lhs) & set(first)):
            test = test.reversed
        sign = self.style.sign(_RELATIONS.get(test.rel_op, test.rel_op))
        return f"{self(test.lhs)} {sign} {self(test.rhs)}"

    def _sum(self, expr: Expr) -> str:
        style, is_sum = self.style, isinstance(expr, sp.Sum)
        base, power = (1, expr.function) if is_sum else expr.function.as_base_exp()
        tests = [x for x in sp.Mul.make_args(power) if isinstance(x, Indicator)]
        conditions = [self._relation(x.args[0], expr.variables) for x in tests]
        conditions += map(self._relation, self._short_ranges(expr))
        letters, rest = sorted(map(self, expr.variables)), power / sp.Mul(*tests)
        body = rest if is_sum else base**rest
        if is_counted(expr):
            members = f"{', '.join(letters)} : {', '.join(conditions)}"
            return style.sign("#") + style.sign("{") + members + style.sign("}")
        is_open = body.is_Add or body.could_extract_minus_sign()
        sign = style.over("Σ" if is_sum else "Π", letters, conditions)
        return f"{sign} {self._closed(body) if is_open else self(body)}"

    def _matrix(self, matrix: Square) -> str:
        body = matrix.function
        if isinstance(body, sp.Indexed) and set(body.indices[-2:]) == set(matrix.variables):
            return self._sub(self.name(body.base.name), body.indices[:-2])
        return self._sub(self.style.bracket(self(body), "[]"), matrix.variables)


def is_counted(expr: Expr) -> bool:
    return isinstance(expr, sp.Sum) and all(
        isinstance(x, Indicator) for x in sp.Mul.make_args(expr.function)
    )


def _is_neat(number: Expr) -> bool:
    """Whether it reads better as a fraction than as a decimal."""
    if not number.is_Rational:
        return False
    top, bottom = abs(number.p), number.q
    is_short = (bottom <= 25 and top < 100) or (top == 1 and bottom <= 10**4)
    never_ends = max(top, bottom) < 1000 and 10**6 % bottom > 0
    return bool(bottom == 1 or is_short or never_ends)


def _term_order(term: Expr) -> tuple[object, ...]:
    is_summed = any(isinstance(x, sp.Sum) for x in sp.Mul.make_args(term))
    return term.could_extract_minus_sign(), is_summed, len(free(term)), str(term.as_coeff_Mul()[1])


def _factor_order(factor: Expr) -> tuple[object, ...]:
    kinds = (sp.Sum | sp.Product, sp.exp, sp.log | Log, Indicator, Inverted, sp.Add)
    base = factor.as_base_exp()[0] if factor.is_Pow else factor
    is_last = [isinstance(factor, kinds[0]) and not is_counted(factor)]
    return (
        *is_last,
        *(isinstance(base, kind) for kind in kinds),
        isinstance(base, sp.Indexed),
        not base.is_number,
        str(base),
    )
