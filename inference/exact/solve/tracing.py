"""Recording a PyTensor graph in a circuit. What depends on no unknown is computed at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.ops import TypeCastingOp
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.scan.op import Scan
from pytensor.tensor import basic, extra_ops, subtensor
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape

from ....core.types import Array
from .circuit import Circuit, checked, select
from .operations import MATRIX_OPS, arithmetic, perform

# These only move the entries of their first input, so PyTensor's own code can move the slots.
_MOVING = (
    *(DimShuffle, TypeCastingOp, JoinDims, SplitDims, Reshape, SpecifyShape, extra_ops.Repeat),
    *(basic.Alloc, basic.ExtractDiag, basic.Split, basic.ScalarFromTensor, basic.TensorFromScalar),
)
_READING = subtensor.Subtensor, subtensor.AdvancedSubtensor
_WRITING = subtensor.IncSubtensor, subtensor.AdvancedIncSubtensor


@dataclass(frozen=True)
class Traced:
    slots: Array


class Untraceable(Exception):  # noqa: N818
    """The node that could not be recorded, and why."""


def trace(circuit: Circuit, outputs: Sequence[Any], known: Mapping[Any, Any]) -> list[Array]:
    """The slots of `outputs`, given a `Traced` or an array for each variable that they need."""
    return [_slots(circuit, each) for each in evaluate(circuit, outputs, dict(known))]


def evaluate(circuit: Circuit, outputs: Sequence[Any], known: dict[Any, Any]) -> list[Any]:
    def value(variable: Any) -> Any:
        if variable in known:
            return known[variable]
        return variable.data if isinstance(variable, Constant) else variable.get_value(borrow=True)

    for node in toposort(outputs, blockers=list(known)):
        try:
            results = _apply(circuit, node, [value(each) for each in node.inputs])
        except (Untraceable, MemoryError):
            raise
        except Exception as error:  # A user's own operation may raise anything.
            raise Untraceable(node, error) from error
        known.update(zip(node.outputs, results, strict=True))
    return [value(each) for each in outputs]


def _apply(circuit: Circuit, node: Any, values: list[Any]) -> list[Any]:
    op, traced = node.op, [isinstance(value, Traced) for value in values]
    if any(isinstance(value, np.random.Generator) for value in values):
        raise Untraceable(node, "it draws random numbers")
    if isinstance(op, OpFromGraph):
        return evaluate(
            circuit, op.fgraph.outputs, dict(zip(op.fgraph.inputs, values, strict=True))
        )
    if isinstance(op, Scan):
        return _unroll(circuit, node, values)
    if isinstance(op, CheckAndRaise):
        result = _slots(circuit, values[0])
        for holds in values[1:]:
            result = circuit.apply(checked, result, _slots(circuit, holds))
        return [Traced(result)] if any(traced) or not all(values[1:]) else values[:1]
    if isinstance(op, basic.AllocEmpty):
        return [np.zeros(values, op.dtype)]
    if not any(traced):
        return perform(node, values)
    if isinstance(op, Shape | Shape_i):
        return perform(node, [values[0].slots])
    if isinstance(op, _MOVING) and not any(traced[1:]):
        return [Traced(np.asarray(x)) for x in perform(node, [values[0].slots, *values[1:]])]
    if isinstance(op, _READING):
        index = subtensor.unflatten_index_variables(values[1:], op.idx_list)
        return [Traced(_read(circuit, _slots(circuit, values[0]), index))]
    if isinstance(op, _WRITING) and not any(traced[2:]):
        return [Traced(_write(circuit, op, values))]
    if isinstance(op, Blockwise) and not isinstance(op.core_op, MATRIX_OPS):
        return _each_of_batch(circuit, node, values)
    results = arithmetic(
        circuit, node, [getattr(value, "slots", value) for value in values], traced
    )
    return [_simplest(circuit, *each) for each in zip(results, node.outputs, strict=True)]


def _simplest(circuit: Circuit, slots: Array, variable: Any) -> Any:
    """A result that is constant after all, as `ones_like` is, may be needed as a shape or index."""
    if circuit.fixed[slots].all():
        return np.asarray(circuit.values[slots]).astype(variable.type.dtype)
    return Traced(slots)


def _read(circuit: Circuit, slots: Array, index: tuple[Any, ...]) -> Array:
    """An index that is itself unknown selects among all that it could name."""
    axis = next((at for at, each in enumerate(index) if isinstance(each, Traced)), None)
    if axis is None:
        if any(
            isinstance(x, Traced) for s in index if isinstance(s, slice) for x in (s.start, s.stop)
        ):
            raise ValueError("the length of a slice is unknown; write it with pm.math.switch")
        return np.asarray(slots[index])
    chooser, length = index[axis].slots, slots.shape[axis]
    along = chooser.reshape(-1, *[1] * (slots.ndim - axis - 1))
    choosers = np.broadcast_to(along, (*slots.shape[:axis], chooser.size, *slots.shape[axis + 1 :]))

    def read(array: Array, positions: Any) -> Array:
        return _read(circuit, array, (*index[:axis], positions, *index[axis + 1 :]))

    chooser, result = (
        read(choosers, np.arange(chooser.size).reshape(chooser.shape)),
        read(slots, 0 * chooser),
    )
    chooser = circuit.apply(np.mod, chooser, circuit.constant(length))
    for position in range(1, length):
        is_named = circuit.apply(np.equal, chooser, circuit.constant(position))
        result = circuit.apply(
            select, is_named, read(slots, np.full(index[axis].slots.shape, position)), result
        )
    return result


def _write(circuit: Circuit, op: Any, values: list[Any]) -> Array:
    x, y = (_slots(circuit, value) for value in values[:2])
    index = subtensor.unflatten_index_variables(values[2:], op.idx_list)
    places = np.arange(x.size).reshape(x.shape)[index]
    places, y, result = np.ravel(places), np.broadcast_to(y, np.shape(places)).ravel(), x.flatten()
    if op.set_instead_of_inc:
        result[places] = y
    elif getattr(op, "ignore_duplicates", False) or len(np.unique(places)) == len(places):
        result[places] = circuit.apply(np.add, result[places], y)
    else:
        rows, terms = np.append(np.arange(x.size), places), np.append(result, y)
        result = circuit.combine(rows, np.ones(len(rows)), terms, x.size)
    return result.reshape(x.shape)


def _unroll(circuit: Circuit, node: Any, values: list[Any]) -> list[Any]:
    op, info = node.op, node.op.info
    if info.as_while or info.n_mit_mot or info.n_untraced_sit_sot or isinstance(values[0], Traced):
        raise Untraceable(node, "its loop is not a plain recursion of known length")
    taps = [*info.mit_sot_in_slices, *info.sit_sot_in_slices]
    sequences, starts = op.outer_seqs(values), [*op.outer_mitsot(values), *op.outer_sitsot(values)]
    rows = [list(_slots(circuit, x)[: -min(tap)]) for x, tap in zip(starts, taps, strict=True)]
    rows += [[] for _ in range(info.n_nit_sot)]
    for turn in range(int(values[0])):
        given = [
            Traced(x.slots[turn, ...]) if isinstance(x, Traced) else x[turn, ...] for x in sequences
        ]
        given += [
            Traced(np.asarray(row[at])) for row, tap in zip(rows, taps, strict=False) for at in tap
        ]
        known = dict(zip(op.inner_inputs, [*given, *op.outer_non_seqs(values)], strict=True))
        for row, result in zip(rows, trace(circuit, op.inner_outputs, known), strict=True):
            row.append(result)
    return [Traced(np.stack(row)) for row in rows]


def _each_of_batch(circuit: Circuit, node: Any, values: list[Any]) -> list[Any]:
    axes = node.op.batch_ndim(node)
    core = node.op.core_op.make_node(*(variable[(0,) * axes] for variable in node.inputs))
    arrays = [getattr(value, "slots", value) for value in values]
    batch = np.broadcast_shapes(*(array.shape[:axes] for array in arrays))
    arrays = [np.broadcast_to(array, batch + array.shape[axes:]) for array in arrays]
    kinds = [Traced if isinstance(value, Traced) else np.asarray for value in values]
    results = [
        _apply(circuit, core, [kind(x[*at, ...]) for kind, x in zip(kinds, arrays, strict=True)])
        for at in np.ndindex(batch)
    ]
    stacks = [np.stack([_slots(circuit, x) for x in each]) for each in zip(*results, strict=True)]
    return [Traced(stack.reshape(batch + stack.shape[1:])) for stack in stacks]


def _slots(circuit: Circuit, value: Any) -> Array:
    return value.slots if isinstance(value, Traced) else circuit.constant(value)
