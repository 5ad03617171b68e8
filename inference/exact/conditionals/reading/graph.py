"""One entry of any node of a PyTensor graph, as an expression in its indices.

A node with no rule becomes a named array that PyTensor computes. It costs a formula only to the
variables that it depends on.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .....core.variables import Values
from ..algebra.atoms import ZERO, Expr
from .names import Names
from .operations import Unreadable, operation_name, read_operation
from .running import Run

_LONGEST, _LONGEST_CONSTANT = 600, 40


class Opaque(NamedTuple):
    node: Any
    operation: str
    parents: frozenset[str]


class Graph(Run):
    """The values at one point give the shapes that dims hide."""

    def __init__(self, names: Names, leaves: dict[Any, str], point: Values) -> None:
        super().__init__(leaves, point)
        self.names = names
        self.opaque: dict[str, Opaque] = {}
        self.wishes: dict[Any, Sequence[str]] = {}
        """What to call a constant, from the part that it plays."""
        self._entries: dict[Any, Expr] = {}
        self._size: Any = cache(lambda expr: 1 + sum(map(self._size, expr.args)))

    def entry(self, node: Any, at: Sequence[Expr]) -> Expr:
        """Broadcasting as NumPy does: spare leading indices are ignored, as is an axis of one."""
        shape = self.shape(node)
        own = zip(shape, at[len(at) - len(shape) :], strict=True)
        at = tuple(ZERO if length == 1 else each for length, each in own)
        if (node, at) not in self._entries:
            self._entries[node, at] = self._read(node, at)
        return self._entries[node, at]

    def _read(self, node: Any, at: tuple[Expr, ...]) -> Expr:
        names, cause = self.names, "a very long expression"
        if node in self.leaves:
            return names.entry(self.leaves[node], at)
        if node.owner is None and node.name in names.data:
            return names.entry(node.name, at)
        try:
            if node.owner is not None:
                expr = read_operation(self, node, at)
                if self._size(expr) <= (_LONGEST if self.parents(node) else _LONGEST_CONSTANT):
                    return expr
        except Unreadable:
            cause = f"the operation {operation_name(node.owner.op)}"
        except RecursionError:
            pass
        if not self.parents(node):
            return names.constant(np.asarray(self.value(node)), at, self.wishes.get(node, ()))
        name = next((name for name, each in self.opaque.items() if each.node is node), None)
        if name is None:
            name = names.invent("FGH" if node.ndim > 1 else "fq")
            names.declare(name, self.shape(node))
            self.opaque[name] = Opaque(node, cause, self.parents(node))
        return names.entry(name, at)
