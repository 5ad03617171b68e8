"""A formula's text, read by formulaic's parser into a response and steps that build terms."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..errors import InputError
from ..limits import MAX_FORMULA_LENGTH
from .expressions import has_many_columns, read_factor
from .nodes import Column, Factor
from .quoting import Quoting

_ADVICE = "Write it as y ~ x1 + x2, with backticks around a name such as `body mass`."

type Step = Factor | int | str
"""A factor, a whole number or an operator, in postfix order. A sign is "unary +" or "unary -"."""


@dataclass(frozen=True)
class Formula:
    response: Factor
    steps: tuple[Step, ...]

    @property
    def factors(self) -> list[Factor]:
        return [step for step in self.steps if isinstance(step, Factor)]


def parse(text: str) -> Formula:
    if not isinstance(text, str):
        raise InputError(f"A formula is text, not {text!r:.60}. {_ADVICE}")
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"The formula has {len(text):,} characters; the limit is {MAX_FORMULA_LENGTH:,}. "
            "A dot, as in y ~ ., stands for all other columns."
        )
    return _parse(text)


@lru_cache(maxsize=32)
def _parse(text: str) -> Formula:
    quoting = Quoting(text)
    tree = _syntax_tree(text, quoting)
    if _is_token(tree) or tree.operator.symbol != "~" or len(tree.args) != 2:
        raise InputError(f"The formula {text[:80]!r} names no response. {_ADVICE}")
    left, right = (_postfix(side, quoting) for side in tree.args)
    if len(left) > 1 or not isinstance(left[0], Factor) or has_many_columns(left[0].node):
        raise InputError(
            f"The left of {text[:80]!r} must be one numeric response, such as y, log(y) or "
            "I(y - z). Put backticks around a name such as `price-2020`."
        )
    return Formula(left[0], right)


def _syntax_tree(text: str, quoting: Quoting) -> Any:
    # Imported here so that commands which read no formula start without it.
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        return DefaultFormulaParser(feature_flags={"twosided"}).get_ast(quoting.text)
    except FormulaicError as error:
        if "|" in quoting.text and "|" in str(error).splitlines()[0]:
            raise InputError(
                "A term such as (x | g) lets effects vary by group, which MixedRegression "
                "(mixed-regression) fits. For a separate weight a group, write C(g) or x:C(g)."
            ) from None
        reason = quoting.restore(str(error).splitlines()[0]).replace("``", "`")
    except (SyntaxError, ValueError, LookupError, AttributeError, RuntimeError, MemoryError):
        reason = "What stands in its brackets is not a valid expression."
    raise InputError(f"Cannot read the formula {text[:80]!r}. {reason[:200]} {_ADVICE}")


def _postfix(tree: Any, quoting: Quoting) -> tuple[Step, ...]:
    # No recursion: a sum of a thousand columns is a tree a thousand deep.
    steps, pending = [], [tree]
    while pending:
        node = pending.pop()
        if _is_token(node):
            steps.append(_operand(node, quoting))
        else:
            steps.append("unary " * (len(node.args) == 1) + node.operator.symbol)
            pending += node.args
    return tuple(reversed(steps))


def _operand(token: Any, quoting: Quoting) -> Step:
    kind, text = token.kind.value, token.token
    if kind == "python":
        return read_factor(text, quoting)
    if kind == "name" and text not in quoting.strings:
        name = quoting.names.get(text, text)
        return Factor(name, Column(name))
    if text.isdecimal() and len(text) < 10:
        return int(text)
    raise InputError(f"{quoting.restore(text)[:80]} is not a term of a formula. {_ADVICE}")


def _is_token(node: Any) -> bool:
    return not hasattr(node, "operator")
