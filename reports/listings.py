"""A model's source files, highlighted and side by side."""

import ast
import inspect
from pathlib import Path
from types import ModuleType

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..core.model import Model
from ..core.posterior import Posterior
from .panels import Panel
from .templating import render

_PREAMBLE = (ast.Expr, ast.Import, ast.ImportFrom, ast.If)


def sources(model: Model | None, posterior: Posterior | None) -> Panel | None:
    """The PyMC form of `model` and the closed form of `posterior`, or whichever there is."""
    sides = {}
    if model is not None:
        sides["In PyMC"] = [_listing(model.part("program"))]
    if posterior is not None and (modules := _closed_form(posterior)):
        sides["In closed form"] = list(map(_listing, modules))
    if not sides:
        return None
    caption = "The model's own files."
    if len(sides) > 1:
        caption += " The two forms meet only in the prior's numbers and in the data."
    return Panel("", caption, markup=Markup(render("sources.html", sides=sides)))


def _closed_form(posterior: Posterior) -> list[ModuleType]:
    """The files in models' folders that define the posterior, its bases and what it is made of."""
    shared = (posterior.model, posterior.statistics)
    parts = [type(each) for each in vars(posterior).values() if not any(each is s for s in shared)]
    modules = dict.fromkeys(map(inspect.getmodule, [*type(posterior).__mro__, *parts]))
    ours = [module for module in modules if module is not None and _is_of_a_model(module)]
    return sorted(ours, key=lambda module: not module.__name__.endswith(".exact"))


def _is_of_a_model(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return file is not None and Path(file).with_name("program.py").is_file()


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
