"""The calls and arithmetic that a formula may hold. Whatever is not listed here is refused."""

import ast
import math
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..limits import MAX_EXPRESSION_PARTS
from .categories import Contrast
from .nodes import Apply, Category, Column, Factor, HasLabel, Node, Transformed, columns_of, walk
from .quoting import Quoting
from .transforms import Polynomial, Scale, Spline, Transform

_ONE_ARGUMENT = "log log2 log10 log1p exp exp2 expm1 sqrt cbrt square abs sign floor ceil round"
_ARGUMENT_COUNTS = {
    **dict.fromkeys(f"{_ONE_ARGUMENT} sin cos tan tanh arcsin arctan arcsinh".split(), 1),
    **{"power": 2, "minimum": 2, "maximum": 2, "where": 3, "clip": 3},
}
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    **{ast.Pow: "power", ast.Mod: "mod", ast.FloorDiv: "floor_divide"},
    **{ast.USub: "negative", ast.UAdd: "positive", ast.Invert: "logical_not"},
    **{ast.BitAnd: "logical_and", ast.BitOr: "logical_or", ast.Eq: "equal", ast.NotEq: "not_equal"},
    **{ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"},
}
_TRANSFORMS: dict[str, Callable[..., Transform]] = {
    "center": lambda: Scale(scale=False),
    "scale": Scale,
    "standardize": lambda ddof=0: Scale(ddof=ddof),
    "poly": Polynomial,
    "bs": Spline,
}
_CONSTANTS = {"np.pi": math.pi, "np.e": math.e}
_R_TRUTH = {"TRUE": True, "T": True, "FALSE": False, "F": False}
_ALLOWED = (
    "A formula is not run as Python: for x - x.mean(), write center(x). It may use columns, "
    "numbers, arithmetic, comparisons, "
    f"I, C, Q, {', '.join(_TRANSFORMS)}, {', '.join(_ARGUMENT_COUNTS)}."
)
_INSTEAD = {
    "offset": "An offset belongs to PoissonRegression (poisson-regression) or LogisticRegression, "
    "as a term of its own that is added with +. In a linear regression, subtract it from the "
    "response: I(y - z) ~ x.",
    "cbind": "For successes out of a total, use LogisticRegression with the successes as the "
    "response and trials= (--trials) naming the column of totals.",
    **dict.fromkeys(
        ("ns", "cr", "cs", "rcs", "s", "te"),
        "The one spline here is the B-spline, as in bs(x, df=4), which unlike a natural spline "
        "stays cubic at its ends. GaussianProcess (gaussian-process) learns how smooth a curve is.",
    ),
    "cc": "There is no cyclic spline: use sin(2 * np.pi * x / 12) + cos(2 * np.pi * x / 12).",
}


def read_factor(code: str, quoting: Quoting) -> Factor:
    """A call such as log(x), or what stood in braces."""
    label = quoting.restore(code)
    try:
        tree = ast.parse(code, mode="eval").body
        if sum(isinstance(each, ast.expr) for each in ast.walk(tree)) > MAX_EXPRESSION_PARTS:
            raise InputError(f"The limit is {MAX_EXPRESSION_PARTS} names, numbers and operations.")
        factor = Factor(label, _Reader(quoting).node(tree))
        *inner, _ = walk(factor.node)
        if any(map(has_many_columns, inner)):
            raise InputError("C, poly and bs give several columns, so nothing applies to them.")
        if not columns_of([factor]):
            raise InputError("It reads no column.")
    except (InputError, OverflowError) as error:
        raise InputError(f"Cannot use {label[:80]} in a formula. {error}") from None
    return factor


def has_many_columns(node: Node) -> bool:
    return isinstance(node, Category) or (
        isinstance(node, Transformed) and node.transform.width is not None
    )


class _Reader:
    def __init__(self, quoting: Quoting) -> None:
        self.quoting = quoting

    def node(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Constant(int(value) | float(value)):
                return float(value)
            case ast.Name() | ast.Attribute() if (
                name := _dotted(tree)
            ) not in self.quoting.strings:
                return _CONSTANTS.get(name) or Column(self.quoting.names.get(name, name))
            case ast.UnaryOp(operator, operand):
                return self._operation(operator, operand)
            case ast.BinOp(left, operator, right):
                return self._operation(operator, left, right)
            case ast.Compare(left, [operator], [right]):
                return self._comparison(operator, left, right)
            case ast.Call(function, [first, *others], keywords):
                return self._call(tree, _dotted(function), first, others, keywords)
        raise InputError(_ALLOWED)

    def _operation(self, operator: ast.AST, *operands: ast.expr) -> Node:
        if type(operator) not in _OPERATORS:
            raise InputError(_ALLOWED)
        return Apply(_OPERATORS[type(operator)], tuple(map(self.node, operands)))

    def _comparison(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Node:
        if self._is_string(left):
            left, right = right, left
        if not self._is_string(right) or not isinstance(operator, ast.Eq | ast.NotEq):
            return self._operation(operator, left, right)
        has_label = HasLabel(self._column(left), self._literal(right))
        return has_label if isinstance(operator, ast.Eq) else Apply("logical_not", (has_label,))

    def _call(
        self, call: ast.expr, name: str, first: ast.expr, others: list[ast.expr], keywords: Any
    ) -> Node:
        function = name.removeprefix("np.").removeprefix("numpy.")
        if name == "I" and not others and not keywords:
            return self.node(first)
        if name == "Q" and self._is_string(first) and not others and not keywords:
            return Column(self._literal(first))
        if _ARGUMENT_COUNTS.get(function) == 1 + len(others) and not keywords:
            return Apply(function, tuple(map(self.node, [first, *others])))
        if name in ("C", "factor"):
            return Category(self._column(first), self._with_options(_contrast, others, keywords))
        if name in _TRANSFORMS:
            transform = self._with_options(_TRANSFORMS[name], others, keywords)
            return Transformed(self.quoting.restore(ast.unparse(call)), transform, self.node(first))
        raise InputError(_INSTEAD.get(name, _ALLOWED))

    def _with_options[T](self, make: Callable[..., T], values: Any, keywords: Any) -> T:
        named = {each.arg: self._literal(each.value) for each in keywords}
        try:
            return make(*map(self._literal, values), **named)
        except TypeError as error:
            raise InputError(f"Check its arguments: {str(error).partition('() ')[2]}") from None

    def _literal(self, tree: ast.expr) -> Any:
        match tree:
            case ast.Constant(int() | float() | None):
                return tree.value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return -value
            case ast.List(items) | ast.Tuple(items):
                return tuple(map(self._literal, items))
            case ast.Name(name) if name in self.quoting.strings or name in _R_TRUTH:
                return self.quoting.strings.get(name, _R_TRUTH.get(name))
            case ast.Call(function, values, keywords) if _dotted(function) in _CONTRASTS:
                return self._with_options(_CONTRASTS[_dotted(function)], values, keywords)
            case ast.Name() | ast.Attribute() if _dotted(tree) in _CONTRASTS:
                return _CONTRASTS[_dotted(tree)]()
        raise InputError(
            "Its options must be written out as numbers, quoted labels or lists; "
            f"the contrasts are {', '.join(_CONTRASTS)}."
        )

    def _column(self, tree: ast.expr) -> str:
        node = self.node(tree)
        if not isinstance(node, Column):
            raise InputError("Labels must come straight from a column. For a test, use I(x > 3).")
        return node.name

    def _is_string(self, tree: ast.expr) -> bool:
        return isinstance(tree, ast.Name) and tree.id in self.quoting.strings


def _dotted(tree: ast.expr) -> str:
    """A name such as np.log, or a column such as Sepal.Length."""
    if isinstance(tree, ast.Attribute):
        return f"{_dotted(tree.value)}.{tree.attr}"
    if isinstance(tree, ast.Name):
        return tree.id
    raise InputError(_ALLOWED)


def _contrast(contrasts: Any = None, *, levels: Any = None) -> Contrast:
    contrasts = Contrast() if contrasts is None else contrasts
    if not isinstance(contrasts, Contrast) or not isinstance(levels, tuple | None) or levels == ():
        raise InputError("Write C(x), C(x, Treatment('base')), C(x, Sum) or C(x, levels=[...]).")
    return Contrast(contrasts.sums_to_zero, contrasts.base, levels)


def _treatment(reference: Any = None, *, base: Any = None) -> Contrast:
    return Contrast(base=base if reference is None else reference)


_CONTRASTS: dict[str, Callable[..., Contrast]] = {
    "Treatment": _treatment,
    "contr.treatment": _treatment,
    "Sum": lambda: Contrast(sums_to_zero=True),
    "contr.sum": lambda: Contrast(sums_to_zero=True),
}
