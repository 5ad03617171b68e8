"""A derivation in three steps: the terms with a variable, the same collected, the family."""

from typing import NamedTuple

import sympy as sp

from ..algebra.atoms import Expr, free
from ..algebra.sums import summands
from ..bounds import is_constraint
from ..formula import Formula
from .printing import Printer
from .statements import Statement, legend, printer
from .styles import Text

_MOST_TERMS = 12
_SIGNATURES = {
    "Beta": "A Beta(a, b) density has the logarithm (a − 1) log x + (b − 1) log(1 − x)",
    "Dirichlet": "A Dirichlet(α) density has the logarithm Σ (α − 1) log x",
    "Gamma": "A gamma density has the logarithm (shape − 1) log x − rate x",
    "InverseGamma": "An inverse-gamma density has the logarithm −(shape + 1) log x − scale/x",
    "Normal": "A normal density has the logarithm precision · mean · x − ½ precision · x²",
    "TruncatedNormal": (
        "Within its bounds, a truncated normal density has the logarithm "
        "precision · mean · x − ½ precision · x²"
    ),
    "MultivariateNormal": (
        "A normal density with precision Λ and mean Λ⁻¹h has the logarithm hᵀx − ½ xᵀΛx"
    ),
    "InverseGaussian": (
        "An inverse Gaussian density has the logarithm −(3/2) log x − ½ shape · (x/mean² + 1/x)"
    ),
    "Wishart": (
        "A Wishart density of d × d matrices with scale S⁻¹ has the logarithm "
        "½ (df − d − 1) log det X − ½ tr(S X)"
    ),
    "InverseWishart": (
        "An inverse-Wishart density of d × d matrices with scale S has the logarithm "
        "−½ (df + d + 1) log det X − ½ tr(S X⁻¹)"
    ),
}


class Step(NamedTuple):
    about: str
    lines: list[tuple[str, str]]
    """A label, which may be empty, and a line of mathematics."""


def derivation(formula: Formula, style: Text) -> list[Step]:
    joint, show = formula.joint, printer(formula.joint, style)
    symbol, terms = joint.names.symbols[formula.name], {}
    for term in joint.involving(formula.name):
        parts = summands(term.log_density, {symbol})
        kept = [
            x for x in parts if formula.family == "TruncatedNormal" or not is_constraint(x, symbol)
        ]
        terms[f"{term.source} ({term.kind})"] = joint.names.finished(sp.Add(*kept), {})
    shown = [(label, show(term)) for label, term in list(terms.items())[:_MOST_TERMS]]
    more = f" These are the first {_MOST_TERMS} of {len(terms)}." * (len(terms) > _MOST_TERMS)
    exprs = [*terms.values(), *(each.expr for each in formula.parameters.values())]
    result = [*Statement(formula, style).lines(), *legend(joint, exprs, style)]
    return [
        Step(
            f"The terms of the joint log density that involve it, without constants.{more}", shown
        ),
        Step(_about_collecting(formula), [("", _collected(formula, show))]),
        Step(_about_family(formula), [("", line) for line in result]),
    ]


def _about_collecting(formula: Formula) -> str:
    if formula.family == "Categorical":
        return "Keep the part that involves one entry, and put a state in its place."
    scope = ""
    if formula.one_at_a_time:
        scope = ", for one entry with the other entries held fixed"
    elif formula.batch:
        scope = ". They fall into independent parts, of which this is one"
    return f"The same terms, collected{scope}." + " Those in Φ cancel." * bool(formula.cancelled)


def _about_family(formula: Formula) -> str:
    if formula.family == "Categorical":
        return "The exponential of that is the state's probability, up to their sum."
    then = "Match" if formula.power == 1 else "Change the variable, with its Jacobian, and match"
    return f"{_SIGNATURES[formula.family]}, up to a constant. {then} the coefficients."


def _collected(formula: Formula, show: Printer) -> str:
    if formula.family == "Categorical":
        return show(formula.collected[0][0])
    style, text = show.style, ""
    own = {at for each in formula.parameters.values() for at in each.own}
    for coefficient, statistic in formula.collected:
        if coefficient == 0:
            continue
        number, statistic = statistic.as_coeff_Mul()
        if coefficient.could_extract_minus_sign() and not coefficient.is_Add:
            number, coefficient = -number, -coefficient
        over = sorted(map(show, own & free(statistic)))
        parts = [style.small_fraction(*abs(number).as_numer_denom())] * (abs(number) != 1)
        parts += [style.over("Σ", over, [])] * bool(over)
        parts += [_closed(coefficient, show)] * (coefficient != 1) + [show(statistic)]
        text += f" {style.sign('−' if number < 0 else '+')} {style.sign(' ').join(parts)}"
    return text.removeprefix(" +").strip()


def _closed(expr: Expr, show: Printer) -> str:
    return show(expr) if expr.is_Integer or expr.is_Symbol else show.style.bracket(show(expr))
