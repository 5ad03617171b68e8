"""A PyTensor graph run node by node, so that a change of one variable repeats only what it must."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import toposort
from pytensor.tensor.shape import Shape, Shape_i

from .....core.types import Array
from .....core.variables import Values
from ....programs.pymc.interpreter import without_c_compiler


class Run:
    def __init__(self, leaves: dict[Any, str], point: Values) -> None:
        """`leaves` are the nodes that stand for random variables, by name."""
        self.leaves, self._point = leaves, point
        self._values = {node: np.asarray(point[name]) for node, name in leaves.items()}
        self._parents = {node: frozenset([name]) for node, name in leaves.items()}
        self._steps: list[Any] = []
        self._inlined: dict[Any, list[Any]] = {}

    def value(self, node: Any) -> Array:
        if node not in self._values and node.owner is None:
            self._values[node] = node.data if isinstance(node, Constant) else node.get_value()
        elif node not in self._values:
            for step in toposort([node], blockers=self._values):
                self._add(step)
        return self._values[node]

    def shape(self, node: Any) -> tuple[int, ...]:
        return np.shape(self.value(node))

    def parents(self, node: Any) -> frozenset[str]:
        """The random variables that a node's value depends on."""
        self.value(node)
        return self._parents.get(node, frozenset())

    def inlined(self, step: Any) -> list[Any]:
        if step not in self._inlined:
            self._inlined[step] = step.op.fgraph.bind(step.inputs)
        return self._inlined[step]

    def at(self, point: Values, nodes: Sequence[Any]) -> list[Array]:
        """The values of some nodes after moving to a point. Its arrays must not change later."""
        changed = {name for name, value in point.items() if value is not self._point.get(name)}
        with interpreted():
            for node in nodes:
                self.value(node)
            values = self._values | {
                node: np.asarray(point[name], node.dtype)
                for node, name in self.leaves.items()
                if name in changed
            }
            for step in self._steps:
                if not changed.isdisjoint(self._parents[step.outputs[0]]):
                    self._perform(step, values)
        self._values, self._point = values, self._point | point
        return [values[node] for node in nodes]

    def _add(self, step: Any) -> None:
        parents = frozenset[str]().union(*map(self.parents, step.inputs))
        for inner in self.inlined(step) if isinstance(step.op, OpFromGraph) else ():
            self.value(inner)
        self._perform(step, self._values)
        if parents and not isinstance(step.op, Shape | Shape_i):
            self._parents.update(dict.fromkeys(step.outputs, parents))
            self._steps.append(step)

    def _perform(self, step: Any, values: dict[Any, Array]) -> None:
        if step in self._inlined:
            results = [values[inner] for inner in self._inlined[step]]
        else:
            results = perform(step, [values[each] for each in step.inputs])
        values.update(zip(step.outputs, results, strict=True))


def perform(step: Any, inputs: list[Any]) -> list[Any]:
    if getattr(step.op, "can_be_replaced_by_ninf", False):
        # As in PyMC's compiled functions, a parameter out of range gives a log density of -inf.
        return [inputs[0] if all(inputs[1:]) else np.full(np.shape(inputs[0]), -np.inf)]
    results: list[list[Any]] = [[None] for _ in step.outputs]
    step.op.prepare_node(step, None, None, "py")
    step.op.perform(step, inputs, results)
    return [result[0] for result in results]


@contextmanager
def interpreted() -> Iterator[None]:
    """An operation with a graph inside it would compile that."""
    python = pytensor.config.change_flags(mode="FAST_COMPILE")
    with without_c_compiler(), python, np.errstate(all="ignore"):
        yield
