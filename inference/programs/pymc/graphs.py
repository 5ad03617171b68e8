"""What the verifier needs to know about the arithmetic inside a PyTensor graph."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors, graph_inputs, toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.basic import Alloc
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Sum

_SHORT_FLOATS = ("float16", "float32")


def in_double_precision(outputs: Sequence[Any]) -> list[Any]:
    """The same graph with no single-precision step.

    PyTensor stores a constant such as 10 or 0.5 in the shortest type that holds it, and then
    takes its logarithm or reciprocal to seven digits only.
    """
    rebuilt: dict[Any, Any] = {}
    for node in toposort(outputs):
        inputs = [rebuilt.get(each, each) for each in node.inputs]
        if isinstance(node.op, Elemwise) and node.outputs[0].dtype in _SHORT_FLOATS:
            inputs = [each if each.dtype == "bool" else each.astype("float64") for each in inputs]
        if any(new is not old for new, old in zip(inputs, node.inputs, strict=True)):
            if not isinstance(node.op, Elemwise | DimShuffle | CheckAndRaise):
                inputs = [
                    _typed_like(old, new) for new, old in zip(inputs, node.inputs, strict=True)
                ]
            new_node = node.clone_with_new_inputs(inputs, strict=False)
            rebuilt.update(zip(node.outputs, new_node.outputs, strict=True))
    return [rebuilt.get(output, output) for output in outputs]


def _typed_like(old: Any, new: Any) -> Any:
    return new if new.type == old.type else new.astype(old.dtype)


def magnitude(terms: Sequence[Any], inside_broadcasts: bool = False) -> Any:
    """The sum of `terms` if nothing that is added up inside them cancelled.

    Rounding error is proportional to this, however small the sum itself comes out. PyMC
    broadcasts an observed variable's term to the data's shape, and `inside_broadcasts` looks into
    that too.
    """

    @cache
    def uncancelled(value: Any) -> Any:
        node = value.owner
        if node is None or not value.dtype.startswith("float"):
            return abs(value.astype("float64"))
        scalar_op = node.op.scalar_op if isinstance(node.op, Elemwise) else None
        if isinstance(scalar_op, ps.Add | ps.Sub | ps.Neg):
            first, *rest = map(uncancelled, node.inputs)
            return sum(rest, first)
        if isinstance(scalar_op, ps.Switch):
            return pt.switch(node.inputs[0], *map(uncancelled, node.inputs[1:]))
        if isinstance(node.op, Sum):
            return uncancelled(node.inputs[0]).sum(node.op.axis)
        if isinstance(node.op, DimShuffle):
            return uncancelled(node.inputs[0]).dimshuffle(node.op.new_order)
        if isinstance(node.op, Alloc) and inside_broadcasts:
            return pt.alloc(uncancelled(node.inputs[0]), *node.inputs[1:])
        if isinstance(node.op, CheckAndRaise):
            return uncancelled(node.inputs[0])
        return abs(value)

    return sum(uncancelled(term).sum() for term in terms)


def has_matrix_batches(outputs: Sequence[Any]) -> bool:
    """Whether some matrix operation is repeated, which PyTensor's Python mode does one by one."""
    nodes = {each.owner for each in ancestors(outputs) if each.owner}
    return any(isinstance(node.op, Blockwise) and node.op.batch_ndim(node) for node in nodes)


def longest_data(outputs: Sequence[Any]) -> int:
    """The longest axis of any constant or data container."""
    held = [each.data for each in graph_inputs(outputs) if hasattr(each, "data")]
    held += [
        each.get_value(borrow=True) for each in graph_inputs(outputs) if hasattr(each, "get_value")
    ]
    return max(
        (max(each.shape, default=1) for each in held if isinstance(each, np.ndarray)), default=1
    )


def count_violations(terms: Sequence[Any]) -> Any:
    """A constraint is a switch to -inf or a logarithm of zero, of one condition or of many."""
    counts = [pt.eq(each.outputs[0], -np.inf).sum() for each in _uses(terms, ps.Switch | ps.Log)]
    for node in toposort(terms):
        if isinstance(node.op, pt.math.All | pt.math.Any):
            counts.append(pt.eq(node.inputs[0], int(isinstance(node.op, pt.math.Any))).sum())
    is_allowed = pt.isfinite(sum(term.sum() for term in terms))
    return pt.switch(is_allowed, 0, sum(counts, pt.ones(())))


def near_overflow(terms: Sequence[Any]) -> Any:
    """exp(710) is infinite, and exp(-746) is zero."""
    nodes = _uses(terms, ps.Exp | ps.Expm1 | ps.Sigmoid | ps.Cosh | ps.Sinh)
    return sum(((abs(abs(each.inputs[0]) - 728) < 20).sum() for each in nodes), pt.zeros(()))


def _uses(terms: Sequence[Any], kind: Any) -> list[Any]:
    return [each for each in toposort(terms) if isinstance(getattr(each.op, "scalar_op", 0), kind)]
