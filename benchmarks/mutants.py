"""Every change of one operator or constant in a file, and putting one into a running process."""

import ast
import gc
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType

SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
SWAPS |= {ast.Pow: ast.Mult, ast.And: ast.Or, ast.Or: ast.And, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
SWAPS |= {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
SWAPS |= {ast.Is: ast.IsNot, ast.IsNot: ast.Is}
DROPPED_CALLS = {"sqrt", "square", "log", "exp", "abs", "inverse", "inv", "cholesky"}


def changed(node):
    """What a node becomes, if it is of a kind that is mutated."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
            return type(node)(**vars(node) | {"op": SWAPS[type(op)]()})
        case ast.Compare(left, [op], right) if type(op) in SWAPS:
            return ast.Compare(left, [SWAPS[type(op)]()], right)
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            return operand
        case ast.Constant(bool(value)):
            return ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            return ast.Constant(value + 1)
        case ast.Attribute(value, "T" | "mT"):
            return value
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), [first, *_]):
            return first if name in DROPPED_CALLS else None
    return None


@dataclass(frozen=True)
class Mutant:
    path: Path
    position: int
    """Of the node, in the order of `ast.walk`."""
    line: int
    text: str

    def install(self, functions):
        """Swap the code of the live functions, so that every existing reference is mutated too."""
        tree = ast.parse(self.path.read_text())
        old = list(ast.walk(tree))[self.position]

        class Replace(ast.NodeTransformer):
            def visit(self, node):
                is_old = node is old
                return ast.copy_location(changed(old), old) if is_old else self.generic_visit(node)

        tree = ast.fix_missing_locations(Replace().visit(tree))
        for code in _nested(compile(tree, str(self.path), "exec")):
            for function in functions[_key(code)]:
                function.__code__ = code
        for statement in tree.body:
            if isinstance(statement, ast.Assign) and statement.lineno == self.line:
                modules = sys.modules.values()
                own = next(x for x in modules if vars(x).get("__file__") == str(self.path))
                exec(ast.unparse(statement), vars(own))


def mutants_of(path):
    """Annotations and decorators are left alone: they have run before a mutant is installed."""
    tree = ast.parse(path.read_text())
    fields = ("annotation", "returns", "decorator_list")
    parts = [getattr(node, name, None) or [] for node in ast.walk(tree) for name in fields]
    roots = [root for part in parts for root in (part if isinstance(part, list) else [part])]
    skipped = {node for root in roots for node in ast.walk(root)}
    for position, node in enumerate(ast.walk(tree)):
        if node not in skipped and (new := changed(node)) is not None:
            text = f"column {node.col_offset}: {ast.unparse(node)[:60]} -> {ast.unparse(new)[:60]}"
            yield Mutant(path, position, node.lineno, text)


def live_functions():
    functions = defaultdict(list)
    for each in gc.get_objects():
        if type(each) is FunctionType:
            functions[_key(each.__code__)].append(each)
    return functions


def _key(code):
    return code.co_filename, code.co_qualname, code.co_firstlineno


def _nested(code):
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _nested(each)
