"""Full conditionals and their derivations, as a page, as a part of one, and in a notebook."""

import re
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup, escape

from ..inference.calls.formulas import is_quick_to_derive
from ..inference.exact.conditionals import Conditionals, conditionals
from ..inference.exact.conditionals.wording.derivation import Step, derivation
from ..inference.exact.conditionals.wording.statements import statements
from ..inference.exact.conditionals.wording.styles import Latex
from .panels import Panel
from .templating import render
from .typesetting import mathml

_CHECKED = "Each formula was evaluated and found proportional to the model's joint density."


class _Sealed(Latex):
    """Words pass through the converter as code points, so that no name can be read as markup."""

    def word(self, word: str) -> str:
        return rf"\text{{Z{word.encode().hex()}Z}}"

    def escaped(self, name: str) -> str:
        return name


_STYLE = _Sealed()


def conditionals_page(found: Conditionals) -> str:
    panels = [Panel("The formulas", _CHECKED, markup=_markup([_summary(found)]))]
    panels += [*_posterior(found), *_derivations(found)]
    panels += [Panel(f"{name} has no formula", why) for name, why in found.missing.items()]
    question = "What is the distribution of each variable, given all the others and the data?"
    return render(
        "study.html",
        title="Full conditionals",
        question=question,
        panels=panels,
        credit="",
    )


def conditionals_html(found: Conditionals) -> str:
    absent = [Step(f"{name} has no formula. {why}", []) for name, why in found.missing.items()]
    return str(_markup([_summary(found), *absent]))


def derived_panels(program: Any, conditional: bool) -> list[Panel]:
    """For a verdict's page: the posterior of a conjugate model, or else the full `conditional`s."""
    if not is_quick_to_derive(program, len(program.variables)):
        return []
    found = conditionals(program)
    return [*_posterior(found), *_derivations(found)] if found.chain or conditional else []


def _summary(found: Conditionals) -> Step:
    return Step("", [("", line) for line in found.lines(_STYLE)])


def _posterior(found: Conditionals) -> list[Panel]:
    about = _CHECKED + " A hat marks a mean, which does not depend on the scale." * any(
        x.at_estimates for x in found.chain
    )
    step = Step("", [("", line) for line in statements(found.chain, _STYLE, as_posterior=True)])
    return [Panel("The posterior in formulas", about, markup=_markup([step]))] * bool(found.chain)


def _derivations(found: Conditionals) -> list[Panel]:
    return [
        Panel(f"The full conditional of {name}", markup=_markup(derivation(formula, _STYLE)))
        for name, formula in found.formulas.items()
    ]


def _markup(steps: Iterable[Step]) -> Markup:
    typeset = [
        (step.about, [(label, _typeset(line)) for label, line in step.lines]) for step in steps
    ]
    return Markup(render("steps.html", steps=typeset))


def _typeset(latex: str) -> Markup:
    def opened(sealed: re.Match[str]) -> str:
        return str(escape(bytes.fromhex(sealed[1]).decode())).replace(" ", "&#160;")

    return Markup(
        re.sub("Z([0-9a-f]*)Z", opened, mathml(r"\displaystyle " + latex, {"display_mode": False}))
    )
