"""A slip's work written out twice, right and wrong, as the lines in which the two differ."""

import ast
import copy
import difflib
import inspect
import re
from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any

from .slip import Slip


class _Substitution(ast.NodeTransformer):
    """Puts arguments in place of their names, and drops the branches that they rule out."""

    def __init__(self, arguments: Mapping[str, ast.expr]) -> None:
        self._arguments = arguments

    def visit_Name(self, node: ast.Name) -> Any:
        return self._arguments.get(node.id, node)

    def visit_Call(self, node: ast.Call) -> Any:
        """As a user would write it."""
        self.generic_visit(node)
        if getattr(node.func, "id", "") == "by_identity":
            node.func = ast.Name("verify")
            node.keywords += [ast.keyword("log_evidence", each) for each in node.args[2:]]
            node.keywords.append(ast.keyword("checks", ast.Constant("identity")))
            del node.args[2:]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        """A switch of 0 or 1 keeps a term or drops it."""
        self.generic_visit(node)
        left, right = (getattr(each, "value", None) for each in (node.left, node.right))
        if isinstance(node.op, ast.Mult) and left in (0, 1):
            return node.right if left else ast.Constant(0)
        if (type(node.op), right) in ((ast.Add, 0), (ast.Sub, 0), (ast.Pow, 1)):
            return node.left
        if right is True:
            node.right = ast.Constant(1)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not) and isinstance(node.operand, ast.Constant):
            return ast.Constant(not node.operand.value)
        return node

    def visit_If(self, node: ast.If | ast.IfExp) -> Any:
        self.generic_visit(node)
        if isinstance(node.test, ast.Constant):
            return node.body if node.test.value else node.orelse
        return node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        return self.visit_If(node)


def diff(slip: Slip) -> str:
    """Lines begin with "- " if right, "+ " if wrong, and two spaces if common to both."""
    module = _parsed(inspect.getmodule(slip.work))
    work = next(x for x in module.body if getattr(x, "name", "") == slip.work.__name__)
    calls = (x for x in ast.walk(module) if isinstance(x, ast.Call) and x.args)
    call = next(x for x in calls if getattr(x.args[0], "value", None) == slip.title)
    right = dict(zip((x.arg for x in work.args.args), work.args.defaults, strict=True))
    wrong = right | {each.arg: each.value for each in call.keywords}
    lines = difflib.ndiff(_written_out(work, right), _written_out(work, wrong))
    return "\n".join(line for line in lines if line[0] != "?" and line.strip())


def _written_out(work: ast.FunctionDef, arguments: Mapping[Any, ast.expr]) -> list[str]:
    *body, result = copy.deepcopy(work.body[bool(ast.get_docstring(work)) :])
    assert isinstance(result, ast.Return) and result.value is not None
    statements = ast.Module([*body, ast.Expr(result.value)], [])
    return _text(_Substitution(arguments).visit(statements)).splitlines()


def constants(slips: tuple[Slip, ...]) -> str:
    """The data that these slips of one module share, as common lines of a diff."""
    shared = [x for x in _parsed(inspect.getmodule(slips[0].work)).body if type(x) is ast.Assign]
    return "\n".join(f"  {_text(each)}" for each in shared[:-1])


def _text(code: ast.AST) -> str:
    """Without annotations, or the mark of a private constant."""
    for node in ast.walk(code):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return re.sub(r"\b_(?=[A-Z])", "", ast.unparse(code))


@cache
def _parsed(module: ModuleType) -> Any:
    return ast.parse(inspect.getsource(module))
