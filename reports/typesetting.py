"""A model's derivation as HTML with MathML, which browsers set with no script and no network."""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from ..core.model import Model
from .panels import Panel

# Where latex2mathml and the browser would set a formula otherwise than TeX does.
_LATEX_MENDS = {r"\\mathrm\{(\w)\}": r"\\text{\1}", r"\{aligned\}": "{align*}", "'": "′"}
_LATEX_MENDS["(?<=[A-Z])′"] = r"\\,′"
_MATHML_MENDS = {
    "<mi>&#x0007E;</mi>": "<mo>∼</mo>",
    "<mo>&#x022A4;</mo>": '<mi mathvariant="normal">⊤</mi>',
    "<mo>&#x0002F;</mo>": '<mo lspace="0" rspace="0">/</mo>',
    "<mo>&#x0002E;</mo>": "<mtext>.</mtext>",
    '<mo( stretchy="false")?>(&#x0007C;|&#x02016;)</mo>': r"<mi>\2</mi>",
    "<mi>(log|ln|exp)</mi>(?=<m[insuf])": r'<mo lspace="0.1em" rspace="0.17em">\1</mo>',
    "<mi>(&#x003(9[1-9A-F]|A[0-9]);)</mi>": r'<mi mathvariant="normal">\1</mi>',
}


def derivation(model: Model) -> Panel | None:
    for base in type(model).__mro__[: type(model).__mro__.index(Model)]:
        for folder in getattr(inspect.getmodule(base), "__path__", ()):
            path = Path(folder, "derivation.md")
            if path.is_file():
                text = path.read_text(encoding="utf-8")
                if not getattr(model, "pool", False):
                    text = text.partition("\n\nWith pooling,")[0]
                return Panel("Derivation", markup=typeset(text))
    return None


def typeset(text: str) -> Markup:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=mathml, allow_labels=False, allow_digits=False)
    tokens = markdown.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"
    html = markdown.renderer.render(tokens, markdown.options, {})
    return Markup('<div class="derivation">{}</div>').format(Markup(with_its_punctuation(html)))


def with_its_punctuation(html: str) -> str:
    """A browser would break the line between a formula and the comma after it."""
    formula = r'(<span class="math inline">)?<math\b(?:(?!</math>).)*</math>(?(1)</span>)[,.;:)]+'
    return re.sub(formula, r'<span style="white-space: nowrap">\g<0></span>', html)


def mathml(latex: str, options: Mapping[str, Any]) -> str:
    latex = _mended(latex, _LATEX_MENDS)
    if not options["display_mode"]:
        return _mended(convert(latex), _MATHML_MENDS)
    # MathML never breaks a line, so formulas that stand side by side are set apart, and wrap.
    parts = latex.split(r"\qquad")
    if r"\begin" in latex or not all(map(_is_balanced, parts)):
        parts = [latex]
    formulas = [convert(part, display="block") for part in parts if part.strip()]
    return _mended("".join(formulas), _MATHML_MENDS)


def _is_balanced(latex: str) -> bool:
    return latex.count("{") == latex.count("}") and latex.count(r"\left") == latex.count(r"\right")


def _mended(text: str, mends: Mapping[str, str]) -> str:
    for pattern, replacement in mends.items():
        text = re.sub(pattern, replacement, text)
    return text
