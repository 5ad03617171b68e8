"""Linear algebra on the last two axes of traced arrays."""

from typing import Any

import numpy as np
from pytensor.tensor.linalg.decomposition.cholesky import Cholesky
from pytensor.tensor.linalg.inverse import MatrixInverse
from pytensor.tensor.linalg.solvers.general import Solve
from pytensor.tensor.linalg.solvers.psd import CholeskySolve
from pytensor.tensor.linalg.solvers.triangular import SolveTriangular
from pytensor.tensor.linalg.summary import Det
from pytensor.tensor.math import Dot

from ....core.types import Array
from .kernel import Code
from .recorder import ONE, ZERO, Recorder, Untraceable

MATRIX_OPS = (Dot, Cholesky, SolveTriangular, CholeskySolve, Solve, MatrixInverse, Det)


def matrix_operation(record: Recorder, op: Any, operands: list[Array]) -> Array:
    if isinstance(op, Dot):
        return _product(record, *operands)
    if isinstance(op, Cholesky):
        return _cholesky(record, operands[0]) if op.lower else _cholesky(record, operands[0].mT).mT
    if isinstance(op, Det):
        pivots = np.diagonal(_eliminate(record, operands[0]), axis1=-2, axis2=-1)
        return record.reduce(Code.MULTIPLY, pivots, [pivots.ndim - 1], ONE)
    if isinstance(op, MatrixInverse):
        return _solve_any(record, operands[0], record.constant(np.eye(operands[0].shape[-1])))
    matrix, b = operands
    columns = b if op.b_ndim == 2 else b[..., np.newaxis]
    if isinstance(op, SolveTriangular):
        solution = _solve(record, matrix, columns, op.lower, op.unit_diagonal)
    elif isinstance(op, Solve) and op.assume_a != "pos":
        if op.assume_a not in ("gen", "sym"):
            raise Untraceable(f"there is no rule for {op}")
        if op.assume_a != "gen":  # LAPACK reads only one triangle.
            read = np.tri(matrix.shape[-1], dtype=bool) == op.lower
            matrix = np.where(read, matrix, matrix.mT)
        solution = _solve_any(record, matrix, columns)
    else:
        lower = matrix if op.lower else matrix.mT
        lower = _cholesky(record, lower) if isinstance(op, Solve) else lower
        solution = _solve(record, lower.mT, _solve(record, lower, columns, True), False)
    return solution if op.b_ndim == 2 else solution[..., 0]


def _product(record: Recorder, a: Array, b: Array) -> Array:
    terms = record(Code.MULTIPLY, a[..., np.newaxis], b[..., np.newaxis, :, :])
    return record.reduce(Code.ADD, terms, [terms.ndim - 2])


def _cholesky(record: Recorder, matrix: Array) -> Array:
    factor = np.full(matrix.shape, ZERO)
    for j in range(matrix.shape[-1]):
        known = _product(record, factor[..., j:, :j], factor[..., j : j + 1, :j].mT)
        column = record(Code.SUBTRACT, matrix[..., j:, j], known[..., 0])
        factor[..., j : j + 1, j] = root = record(Code.SQRT, column[..., :1])
        factor[..., j + 1 :, j] = record(Code.DIVIDE, column[..., 1:], root)
    # All of the factor is NaN unless the matrix is positive definite. A failure reaches the end.
    definite = record(Code.LESS, ZERO, factor[..., -1:, -1:])
    return record(Code.SELECT, factor, record.constant(np.nan), definite)


def _eliminate(record: Recorder, matrix: Array) -> Array:
    """Gaussian elimination with partial pivoting. Entries below the diagonal are left stale."""
    rows = matrix.copy()
    for j in range(rows.shape[-2]):
        for i in range(j + 1, rows.shape[-2]):
            pair = rows[..., [j, i], j:]
            negated = record(Code.SUBTRACT, ZERO, pair)
            sizes = record(Code.MAXIMUM, pair[..., :1], negated[..., :1])
            larger = record(Code.LESS, sizes[..., :1, :], sizes[..., 1:, :])
            # Negating one of the two keeps the determinant.
            exchanged = np.stack([pair[..., 1, :], negated[..., 0, :]], axis=-2)
            rows[..., [j, i], j:] = record(Code.SELECT, exchanged, pair, larger)
        rest, this = slice(j + 1, None), slice(j, j + 1)
        # A pivot of zero has only zeros below it, and the determinant is zero.
        pivot = record(Code.SELECT, rows[..., this, this], ONE, rows[..., this, this])
        multiples = record(Code.DIVIDE, rows[..., rest, this], pivot)
        known = record(Code.MULTIPLY, multiples, rows[..., this, rest])
        rows[..., rest, rest] = record(Code.SUBTRACT, rows[..., rest, rest], known)
    return rows


def _solve_any(record: Recorder, matrix: Array, b: Array) -> Array:
    batch = np.broadcast_shapes(matrix.shape[:-2], b.shape[:-2])
    both = [np.broadcast_to(each, (*batch, *each.shape[-2:])) for each in (matrix, b)]
    upper, b = np.split(_eliminate(record, np.concatenate(both, axis=-1)), matrix.shape[-1:], -1)
    return _solve(record, upper, b, lower=False)


def _solve(record: Recorder, matrix: Array, b: Array, lower: bool, unit: bool = False) -> Array:
    if not lower:
        return _solve(record, matrix[..., ::-1, ::-1], b[..., ::-1, :], True, unit)[..., ::-1, :]
    batch = np.broadcast_shapes(matrix.shape[:-2], b.shape[:-2])
    x = np.array(np.broadcast_to(b, (*batch, *b.shape[-2:])))
    for j in range(matrix.shape[-1]):
        if not unit:
            x[..., j, :] = record(Code.DIVIDE, x[..., j, :], matrix[..., j, j : j + 1])
        known = record(Code.MULTIPLY, matrix[..., j + 1 :, j : j + 1], x[..., j : j + 1, :])
        x[..., j + 1 :, :] = record(Code.SUBTRACT, x[..., j + 1 :, :], known)
    return x
