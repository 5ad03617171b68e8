"""PyTensor's arithmetic in terms of a circuit's."""

from contextlib import suppress
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from pytensor.scalar import basic as scalar
from pytensor.scalar import math as scalar_math
from pytensor.tensor import basic, extra_ops
from pytensor.tensor.elemwise import CAReduce, Elemwise
from pytensor.tensor.linalg.decomposition.cholesky import Cholesky
from pytensor.tensor.linalg.solvers.triangular import SolveTriangular
from pytensor.tensor.math import Dot
from scipy import sparse, special

from ....core.types import Array
from .circuit import ONE, ZERO, Circuit, Whole, select

MATRIX_OPS = Dot, Cholesky, SolveTriangular
_LONGEST_RUNNING_SUM = 5000
_ASSOCIATIVE = {
    scalar.Add: np.add,
    scalar.Mul: np.multiply,
    scalar.AND: np.logical_and,
    scalar.OR: np.logical_or,
    scalar.Maximum: np.maximum,
    scalar.Minimum: np.minimum,
}
_FUNCTIONS = {
    scalar.Switch: select,
    scalar.Invert: np.logical_not,
    scalar.XOR: np.logical_xor,
    scalar.Clip: np.clip,
    scalar_math.Softplus: partial(np.logaddexp, 0),
    scalar_math.Log1mexp: lambda x: np.where(x < -0.7, np.log1p(-np.exp(x)), np.log(-np.expm1(x))),
}


def perform(node: Any, values: list[Any]) -> list[Any]:
    results: list[list[Any]] = [[None] for _ in node.outputs]
    node.op.prepare_node(node, None, None, "py")
    node.op.perform(node, values, results)
    return [result[0] for result in results]


def arithmetic(circuit: Circuit, node: Any, values: list[Any], traced: list[bool]) -> list[Array]:
    """`values` are slots where `traced`, and plain arrays elsewhere."""
    op = getattr(node.op, "core_op", node.op)
    if not traced[0] and sparse.issparse(values[0]) and "Dot" in type(op).__name__:
        return [_sparse_product(circuit, sparse.coo_array(values[0]), values[1])]
    if isinstance(op, Dot) and not traced[0] and values[0].ndim == values[1].ndim == 2:
        return [_sparse_product(circuit, sparse.coo_array(values[0]), values[1])]
    slots = [x if known else circuit.constant(x) for x, known in zip(values, traced, strict=True)]
    if isinstance(op, Elemwise | scalar.ScalarOp) and len(node.outputs) == 1:
        return [_elementwise(circuit, getattr(op, "scalar_op", op), node, slots)]
    if isinstance(op, CAReduce) and type(op.scalar_op) in _ASSOCIATIVE:
        return [_reduce(circuit, _ASSOCIATIVE[type(op.scalar_op)], slots[0], op.axis)]
    if isinstance(op, basic.MakeVector):
        return [np.stack(slots)]
    if isinstance(op, basic.Join):
        return [np.concatenate(slots, axis=op.axis)]
    if isinstance(op, extra_ops.CumOp):
        return [
            np.moveaxis(_accumulate(circuit, op, np.moveaxis(slots[0], op.axis, 0)), 0, op.axis)
        ]
    if isinstance(op, Dot):
        return [product(circuit, *slots)]
    if isinstance(op, Cholesky):
        factor = circuit.whole(Whole(_cholesky, slots[0].size * len(slots[0].T) / 60), slots[0])
        return [np.tril(factor) if op.lower else np.tril(factor).mT]
    if isinstance(op, SolveTriangular) and not op.unit_diagonal:
        result = _solve(
            circuit, slots[0], slots[1] if op.b_ndim == 2 else slots[1][..., None], op.lower
        )
        return [result if op.b_ndim == 2 else result[..., 0]]
    work = 10_000 + 10 * sum(each.size for each in slots)
    outputs = range(len(node.outputs))
    return [circuit.whole(Whole(partial(_one_by_one, node, at), work), *slots) for at in outputs]


def product(circuit: Circuit, a: Array, b: Array) -> Array:
    return circuit.total(circuit.multiply(a[..., :, None, :], b.mT[..., None, :, :]))


def _sparse_product(circuit: Circuit, matrix: sparse.coo_array, b: Array) -> Array:
    count = matrix.shape[0]
    columns = [
        circuit.combine(matrix.row, matrix.data, x[matrix.col], count)
        for x in b.reshape(len(b), -1).T
    ]
    return np.stack(columns, axis=1).reshape(count, *b.shape[1:])


def _elementwise(circuit: Circuit, op: Any, node: Any, slots: list[Array]) -> Array:
    kind, result = type(op), np.dtype(node.outputs[0].type.dtype)
    if kind in (scalar.AND, scalar.OR, scalar.Invert, scalar.XOR) and result != np.bool:
        raise ValueError("it acts on the bits of integers")
    if kind is scalar.Second:
        return np.broadcast_arrays(*slots)[1]
    if result == np.bool and kind in (scalar.Cast, scalar.Add):
        return circuit.apply(np.not_equal, reduce(partial(circuit.apply, np.add), slots), ZERO)
    if kind in (scalar.Cast, scalar.Identity):
        is_cut = result.kind != "f" and node.inputs[0].type.dtype.startswith("float")
        return circuit.apply(np.trunc, slots[0]) if is_cut else slots[0]
    if kind is scalar.Neg:
        return circuit.apply(np.subtract, ZERO, slots[0])
    if kind is scalar.Pow and (circuit.fixed[slots[1]] & (circuit.values[slots[1]] == 2)).all():
        return circuit.apply(np.square, np.broadcast_arrays(*slots)[0])
    if kind is scalar.Mul and len(slots) == 2 and np.array_equal(slots[0], slots[1]):
        return circuit.apply(np.square, slots[0])
    if kind in _ASSOCIATIVE:
        return reduce(partial(circuit.apply, _ASSOCIATIVE[kind]), slots)
    return circuit.apply(_function(op), *slots)


@cache
def _function(op: Any) -> Any:
    if type(op) in _FUNCTIONS:
        return _FUNCTIONS[type(op)]
    name = (getattr(op, "nfunc_spec", None) or [""])[0]
    known = getattr(special if "special." in name else np, name.rpartition(".")[2], None)
    return known or np.vectorize(op.impl, otypes=[float])


def _reduce(circuit: Circuit, function: Any, slots: Array, axes: Any) -> Array:
    axes = tuple(range(slots.ndim)) if axes is None else axes
    slots = np.moveaxis(slots, axes, range(-len(axes), 0))
    kept = slots.shape[: slots.ndim - len(axes)]
    terms = slots.reshape(*kept, int(np.prod(slots.shape[len(kept) :])))
    if function is np.add:
        return circuit.total(terms)
    while (length := terms.shape[-1]) > 1:
        pairs = circuit.apply(function, terms[..., : length - 1 : 2], terms[..., 1::2])
        terms = np.concatenate([pairs, terms[..., length - length % 2 :]], axis=-1)
    return terms[..., 0] if length else np.full(kept, ONE if function.identity else ZERO)


def _accumulate(circuit: Circuit, op: Any, slots: Array) -> Array:
    if op.mode == "add" and slots.size * len(slots) <= _LONGEST_RUNNING_SUM**2:
        return _sparse_product(circuit, sparse.coo_array(np.tri(len(slots))), slots)
    result = slots.copy()
    for at in range(1, len(slots)):
        result[at] = circuit.apply(
            np.add if op.mode == "add" else np.multiply, result[at - 1], result[at]
        )
    return result


def _solve(circuit: Circuit, matrix: Array, b: Array, lower: bool) -> Array:
    """By the inverse unless `b` is constant, so that the result is plainly linear in `b`."""
    if not lower:
        return _solve(circuit, matrix[..., ::-1, ::-1], b[..., ::-1, :], True)[..., ::-1, :]
    size, is_fixed = matrix.shape[-1], circuit.fixed[b].all()
    right = b if is_fixed else np.broadcast_to(np.where(np.eye(size), ONE, ZERO), matrix.shape)
    result = circuit.whole(Whole(_substitute, matrix.size * right.shape[-1] / 8), matrix, right)
    return result if is_fixed else product(circuit, np.tril(result), b)


def _substitute(lower: Array, b: Array) -> Array:
    lower = np.ascontiguousarray(lower)
    x = np.empty(np.broadcast_shapes(lower.shape[:-2], b.shape[:-2]) + b.shape[-2:])
    for j in range(x.shape[-2]):
        known = (lower[..., j : j + 1, :j] @ x[..., :j, :])[..., 0, :]
        x[..., j, :] = (b[..., j, :] - known) / lower[..., j, j, None]
    return x


def _cholesky(matrices: Array) -> Array:
    with suppress(np.linalg.LinAlgError):
        return np.linalg.cholesky(matrices)
    if len(matrices) == 1:
        return np.full(matrices.shape, np.nan)
    return np.concatenate([_cholesky(half) for half in np.array_split(matrices, 2)])


def _one_by_one(node: Any, output: int, *operands: Array) -> Array:
    """Any other operation is run by PyTensor, a point at a time."""
    results: list[Any] = []
    for row in zip(*operands, strict=True):
        typed = [np.asarray(x, each.type.dtype) for x, each in zip(row, node.inputs, strict=True)]
        try:
            results.append(perform(node, typed)[output])
        except (np.linalg.LinAlgError, ValueError, ArithmeticError):
            results.append(np.nan)
    return np.array(np.broadcast_arrays(*results), dtype=float)
