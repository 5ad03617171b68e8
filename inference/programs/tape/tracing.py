"""Walking a graph: what depends on the inputs is recorded, and the rest is computed at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.ops import TypeCastingOp
from pytensor.graph.basic import Constant
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.scalar import basic as scalar
from pytensor.tensor import basic, extra_ops, subtensor
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape

from ....core.types import Array
from ..pymc.interpreter import without_c_compiler
from .elementwise import ASSOCIATIVE, elementwise
from .gather import gather
from .kernel import Code
from .matrices import MATRIX_OPS, matrix_operation
from .recorder import Recorder, Untraceable
from .tape import Tape

# These only move the entries of their first input, so PyTensor's own code can move the slots.
_REARRANGING = (
    DimShuffle,
    TypeCastingOp,
    basic.Alloc,
    basic.ExtractDiag,
    basic.ScalarFromTensor,
    basic.Split,
    basic.TensorFromScalar,
    extra_ops.Repeat,
    JoinDims,
    SplitDims,
    Reshape,
    SpecifyShape,
    subtensor.AdvancedSubtensor,
    subtensor.Subtensor,
)
_READER_OF = {
    subtensor.IncSubtensor: subtensor.Subtensor,
    subtensor.AdvancedIncSubtensor: subtensor.AdvancedSubtensor,
}


@dataclass(frozen=True)
class _Traced:
    slots: Array


def trace(inputs: Sequence[Any], shapes: Sequence[tuple[int, ...]], outputs: Sequence[Any]) -> Tape:
    """Record `outputs` as functions of `inputs`, with shared variables at their present values."""
    sizes = [math.prod(each) for each in shapes]
    record = Recorder(sum(sizes))
    parts = np.split(record.inputs, np.cumsum(sizes)[:-1])
    values = [_Traced(part.reshape(each)) for part, each in zip(parts, shapes, strict=True)]
    with np.errstate(all="ignore"), without_c_compiler():
        try:
            # A model written with pymc.dims is plain tensors underneath.
            outputs = rewrite_graph(list(outputs), include=["lower_xtensor"], clone=True)
            results = [_slots(record, each) for each in _walk(record, inputs, values, outputs)]
        except Exception as error:
            # A user's own operation may raise anything. If the graph is at fault, PyTensor says so.
            raise Untraceable(str(error)) from error
    return Tape(record, results)


def _walk(
    record: Recorder, inputs: Sequence[Any], values: list[Any], outputs: Sequence[Any]
) -> list[Any]:
    known = dict(zip(inputs, values, strict=True))

    def value(variable: Any) -> Any:
        if variable in known:
            return known[variable]
        return variable.data if isinstance(variable, Constant) else variable.get_value(borrow=True)

    for node in toposort(outputs, blockers=inputs):
        results = _apply(record, node, [value(variable) for variable in node.inputs])
        known.update(zip(node.outputs, results, strict=True))
    return [value(variable) for variable in outputs]


def _apply(record: Recorder, node: Any, values: list[Any]) -> list[Any]:
    op = node.op
    core = op.core_op if isinstance(op, Blockwise) else op
    traced = [isinstance(value, _Traced) for value in values]
    if any(isinstance(value, np.random.Generator) for value in values):
        raise Untraceable("the graph draws random numbers")
    if isinstance(op, OpFromGraph):
        return _walk(record, op.fgraph.inputs, values, op.fgraph.outputs)
    if not any(traced):
        return _perform(node, values)
    if isinstance(op, Shape | Shape_i):
        return _perform(node, [values[0].slots])
    if isinstance(op, _REARRANGING) and not any(traced[1:]):
        return [_Traced(np.asarray(x)) for x in _perform(node, [values[0].slots, *values[1:]])]
    if type(op) in _READER_OF.values():
        operands = [_slots(record, values[0]), *(getattr(x, "slots", x) for x in values[1:])]
        unknown = [at for at in range(1, len(values)) if traced[at]]
        return [_Traced(gather(record, node, lambda x: _perform(node, x)[0], operands, unknown))]
    if isinstance(op, CheckAndRaise) and not any(traced[1:]) and all(values[1:]):
        return values[:1]
    if isinstance(op, Elemwise) and isinstance(op.scalar_op, scalar.Second) and not traced[1]:
        return [np.broadcast_arrays(values[0].slots, values[1])[1]]
    if isinstance(op, Blockwise) and not isinstance(core, MATRIX_OPS):
        return _each_of_batch(record, node, values)
    if type(op) in _READER_OF and not any(traced[2:]):
        return [_Traced(_assign(record, node, values))]
    return [_Traced(_arithmetic(record, node, core, values))]


def _arithmetic(record: Recorder, node: Any, op: Any, values: list[Any]) -> Array:
    slots = [_slots(record, value) for value in values]
    if isinstance(op, Elemwise | scalar.ScalarOp):
        op = getattr(op, "scalar_op", op)
        if isinstance(op, scalar.Second):
            return np.broadcast_arrays(*slots)[1]
        if isinstance(op, scalar.Switch) and not isinstance(values[0], _Traced):
            return np.where(values[0], slots[1], slots[2])
        if isinstance(op, scalar.Pow) and np.array_equal(np.squeeze(values[1]), 2):
            return record(Code.MULTIPLY, slots[0], slots[0])
        return elementwise(record, op, node, slots)
    if isinstance(op, CAReduce) and type(op.scalar_op) in ASSOCIATIVE:
        code, empty = ASSOCIATIVE[type(op.scalar_op)]
        axes = range(slots[0].ndim) if op.axis is None else op.axis
        return record.reduce(code, slots[0], axes, empty)
    if isinstance(op, MATRIX_OPS):
        return matrix_operation(record, op, slots)
    if isinstance(op, basic.MakeVector):
        return np.stack(slots)
    if isinstance(op, basic.Join):
        return np.concatenate(slots, axis=op.axis)
    if isinstance(op, extra_ops.CumOp):
        result = np.moveaxis(slots[0], op.axis, 0).copy()
        for at in range(1, len(result)):
            code = Code.ADD if op.mode == "add" else Code.MULTIPLY
            result[at] = record(code, result[at - 1], result[at])
        return np.moveaxis(result, 0, op.axis)
    if isinstance(op, CheckAndRaise):
        # As in PyMC's compiled functions, a parameter out of range gives a log density of -inf.
        failed = record.constant(-np.inf if getattr(op, "can_be_replaced_by_ninf", 0) else np.nan)
        for condition in slots[1:]:
            slots[0] = record(Code.SELECT, slots[0], failed, condition)
        return slots[0]
    raise Untraceable(f"there is no rule for {op}")


def _assign(record: Recorder, node: Any, values: list[Any]) -> Array:
    """x[indices] = y, or x[indices] += y, where an index may repeat."""
    x, y = (_slots(record, value) for value in values[:2])
    reading = _READER_OF[type(node.op)](node.op.idx_list).make_node(
        node.inputs[0], *node.inputs[2:]
    )
    (places,) = _perform(reading, [np.arange(x.size).reshape(x.shape), *values[2:]])
    places, y = np.ravel(places), np.broadcast_to(y, np.shape(places)).ravel()
    result = x.flatten()
    if node.op.set_instead_of_inc:
        result[places] = y
    elif getattr(node.op, "ignore_duplicates", False):
        result[places] = record(Code.ADD, result[places], y)
    else:
        while len(places):
            distinct, first = np.unique(places, return_index=True)
            result[distinct] = record(Code.ADD, result[distinct], y[first])
            places, y = np.delete(places, first), np.delete(y, first)
    return result.reshape(x.shape)


def _each_of_batch(record: Recorder, node: Any, values: list[Any]) -> list[Any]:
    ndim = node.op.batch_ndim(node)
    core = node.op.core_op.make_node(*(variable[(0,) * ndim] for variable in node.inputs))
    arrays = [getattr(value, "slots", value) for value in values]
    batch = np.broadcast_shapes(*(array.shape[:ndim] for array in arrays))
    if not 0 < math.prod(batch) <= 1000:
        raise Untraceable("the batch is too large")
    arrays = [np.broadcast_to(array, batch + array.shape[ndim:]) for array in arrays]
    wrappers = [_Traced if isinstance(value, _Traced) else np.asarray for value in values]
    results = [
        _apply(record, core, [wrap(x[*at, ...]) for wrap, x in zip(wrappers, arrays, strict=True)])
        for at in np.ndindex(batch)
    ]
    stacks = [np.stack([_slots(record, x) for x in each]) for each in zip(*results, strict=True)]
    return [_Traced(stack.reshape(batch + stack.shape[1:])) for stack in stacks]


def _perform(node: Any, values: list[Any]) -> list[Any]:
    results: list[list[Any]] = [[None] for _ in node.outputs]
    node.op.prepare_node(node, None, None, "py")
    node.op.perform(node, values, results)
    return [result[0] for result in results]


def _slots(record: Recorder, value: Any) -> Array:
    return value.slots if isinstance(value, _Traced) else record.constant(value)
