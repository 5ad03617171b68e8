"""A model's derivation and source code, from the files in its folder."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..core.model import Model
from .panels import Panel
from .templating import render


def derivation(model: Model) -> Panel | None:
    for base in type(model).__mro__[: type(model).__mro__.index(Model)]:
        for folder in getattr(inspect.getmodule(base), "__path__", ()):
            path = Path(folder, "derivation.md")
            if path.is_file():
                return Panel("Derivation", markup=typeset(path.read_text(encoding="utf-8")))
    return None


def typeset(text: str) -> Markup:
    """Markdown with LaTeX, as HTML with MathML, which browsers set with no script."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=_mathml, allow_labels=False)
    tokens = markdown.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"
    html = markdown.renderer.render(tokens, markdown.options, {})
    return Markup('<div class="derivation">{}</div>').format(Markup(html))


def sources(modules: Mapping[str, ModuleType | None]) -> Panel | None:
    listings = []
    for title, module in modules.items():
        if module is None:
            continue
        path = Path(inspect.getfile(module))
        code = highlight(inspect.getsource(module), PythonLexer(), HtmlFormatter(nowrap=True))
        listings.append((title, f"{path.parent.name}/{path.name}", Markup(code)))
    if not listings:
        return None
    caption = "The model's files, as they are."
    if len(listings) > 1:
        caption += (
            " The two forms share the prior's numbers and the encoded rows, and no arithmetic."
        )
    return Panel("", caption, markup=Markup(render("sources.html", listings=listings)))


def _mathml(latex: str, options: Mapping[str, Any]) -> str:
    if not options["display_mode"]:
        return str(convert(latex))
    # MathML never breaks a line, so formulas that stand side by side are set apart, and wrap.
    parts = [latex] if r"\begin" in latex or r"\left" in latex else latex.split(r"\qquad")
    return "".join(convert(part, display="block") for part in parts)
