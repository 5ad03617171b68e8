"""Highlighted Python: a model's source files, a lesson's cells, a slip's wrong line."""

import ast
import inspect
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..core.model import Model
from ..core.posterior import Posterior
from .templating import render

_PREAMBLE = (ast.Expr, ast.Import, ast.ImportFrom, ast.If)


def sources(model: Model | None, posterior: Posterior | None) -> Markup | None:
    """The PyMC form of `model` and the closed form of `posterior`, or whichever there is."""
    sides = {}
    if model is not None:
        sides["In PyMC"] = [_listing(model.part("program"))]
    if posterior is not None and (modules := _closed_form(posterior)):
        sides["In closed form"] = list(map(_listing, modules))
    return Markup(render("sources.html", sides=sides)) if sides else None


def listing(code: str) -> Markup:
    return Markup('<pre tabindex="0">{}</pre>').format(Markup().join(_lines(code)))


def diff_listing(diff: str, output: str) -> Markup:
    signed = diff.splitlines()
    lines = _lines("\n".join(line[2:] for line in signed))
    tags = [{"-": "del", "+": "ins"}.get(line[0], "span") for line in signed]
    return Markup(render("diff.html", lines=zip(tags, lines, strict=True), output=output))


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


@cache
def _listing(module: ModuleType) -> dict[str, object]:
    """Without its imports."""
    path, source = Path(inspect.getfile(module)), inspect.getsource(module)
    preamble = takewhile(lambda each: isinstance(each, _PREAMBLE), ast.parse(source).body)
    end = max((each.end_lineno or 0 for each in preamble), default=0)
    body = "\n".join(source.split("\n")[end:]).strip("\n")
    return {"file": f"{path.parent.name}/{path.name}", "body": listing(body)}


def _lines(code: str) -> list[Markup]:
    marked = highlight(code + "\n", PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line + "\n") for line in marked.split("\n")[:-1]]
