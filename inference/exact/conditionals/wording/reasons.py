"""Why a variable has no formula."""

import sympy as sp

from ..algebra.atoms import Expr, free_indices
from ..formula import NoFormulaError
from ..reading.joint import Joint
from .statements import printer
from .styles import TEXT

_MOST_CHARACTERS = 160
_REASONS = {
    "statistic": "{term} holds {part}, which no conjugate family has.",
    "mixture": "No conjugate family has all of these: {parts}.",
    "operation": "In {term} it passes through {part}, which cannot be read.",
    "labels": "{term} sums over labels. Make them a pm.Categorical, and it may have one.",
    "flat": "No term depends on it, so its conditional is flat.",
    "constraint": "{term} requires {part}. No family here has a bound of that kind.",
    "transform": "Its {part} transform confines it in a way that its density does not show.",
    "truncated": "Without its bounds, {part} would have {source} distribution.",
    "coupled": "Its entries depend on each other, and are bounded or too many for one block.",
    "states": "It is discrete, and its states are too many to list, or some are negative.",
    "large": "Its formula is too large to evaluate, and so to check.",
    "wrong": "A formula was found, but it did not match the model's density, so it is not shown.",
    "untested": (
        "A formula was found, but could not be checked, so it is not shown. The conditional may be "
        "improper, or the model's density may be finite at too few points."
    ),
    "error": "bayeszoo could not read {term}: {part}.",
}


def reason(joint: Joint, refusal: NoFormulaError) -> str:
    show = printer(joint, TEXT)

    def term(source: str) -> str:
        kind = joint.kind(source)
        return (
            f"the potential {source!r}" if kind == "Potential" else f"the {kind} term of {source!r}"
        )

    def part(expr: Expr) -> str:
        if isinstance(expr, sp.Basic):
            letters = joint.names.letters(sorted(free_indices(expr), key=lambda at: -at.length))
            expr = show(joint.names.finished(expr, letters))
        return str(expr) if len(expr) < _MOST_CHARACTERS else f"{expr[:_MOST_CHARACTERS]} …"

    grouped: dict[str, dict[str, None]] = {}
    for source, expr in refusal.terms[:40]:
        grouped.setdefault(source, {})[part(expr)] = None
    parts = "; ".join(
        f"{' and '.join(list(each)[:3])} from {term(x)}" for x, each in list(grouped.items())[:5]
    )
    source, first = next(iter(grouped.items()), ("", {"": None}))
    text = _REASONS[refusal.cause].format(
        source=source, term=term(source), part=next(iter(first)), parts=parts or "none"
    )
    return text if refusal.cause == "error" else text[0].upper() + text[1:]
