"""A model's source files, highlighted and side by side."""

import ast
import inspect
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from .panels import Panel
from .templating import render

_PREAMBLE = (ast.Expr, ast.Import, ast.ImportFrom, ast.If)


def sources(modules: Mapping[str, ModuleType | None]) -> Panel | None:
    listings = {title: _listing(module) for title, module in modules.items() if module is not None}
    if not listings:
        return None
    caption = "The model's own files."
    if len(listings) > 1:
        caption += " The two forms meet only in the prior's numbers and in the data."
    return Panel("", caption, markup=Markup(render("sources.html", listings=listings)))


def _listing(module: ModuleType) -> dict[str, object]:
    """Each line with its indent, under which it wraps. The imports are set apart, to be folded."""
    path, source = Path(inspect.getfile(module)), inspect.getsource(module)
    plain = source.split("\n")
    marked = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).split("\n")
    lines = [
        (len(text) - len(text.lstrip()), Markup(html))
        for text, html in zip(plain[:-1], marked, strict=False)
    ]
    end = 0
    for statement in ast.parse(source).body:
        if not isinstance(statement, _PREAMBLE):
            break
        end = statement.end_lineno or end
    start = next((at for at in range(end, len(lines)) if plain[at]), end)
    return {"file": f"{path.parent.name}/{path.name}", "head": lines[:end], "body": lines[start:]}
