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

from ...core.types import Array
from .kernel import Code
from .recorder import ONE, ZERO, Recorder

MATRIX_OPS = (Dot, Cholesky, SolveTriangular, CholeskySolve, Solve, MatrixInverse, Det)


def matrix_operation(record: Recorder, op: Any, operands: list[Array]) -> Array:
    if isinstance(op, Dot):
        return _product(record, *operands)
    if isinstance(op, Cholesky):
        return _cholesky(record, operands[0]) if op.lower else _cholesky(record, operands[0].mT).mT
    if isinstance(op, Det):
        pivots = np.diagonal(_lu(record, operands[0]), axis1=-2, axis2=-1)
        return record.reduce(Code.MULTIPLY, pivots, [pivots.ndim - 1], ONE)
    if isinstance(op, MatrixInverse):
        return _lu_solve(record, operands[0], record.constant(np.eye(operands[0].shape[-1])))
    matrix, b = operands
    columns = b if op.b_ndim == 2 else b[..., np.newaxis]
    if isinstance(op, SolveTriangular):
        solution = _solve(record, matrix, columns, op.lower, op.unit_diagonal)
    elif isinstance(op, Solve):
        solution = _lu_solve(record, matrix, columns)
    else:
        lower = matrix if op.lower else matrix.mT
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
    return factor


def _lu(record: Recorder, matrix: Array) -> Array:
    """Both factors in one array. A tape cannot pivot, and a definite matrix does not need to."""
    lu = matrix.copy()
    for j in range(matrix.shape[-1]):
        rest, this = slice(j + 1, None), slice(j, j + 1)
        lu[..., rest, this] = record(Code.DIVIDE, lu[..., rest, this], lu[..., this, this])
        known = record(Code.MULTIPLY, lu[..., rest, this], lu[..., this, rest])
        lu[..., rest, rest] = record(Code.SUBTRACT, lu[..., rest, rest], known)
    return lu


def _lu_solve(record: Recorder, matrix: Array, b: Array) -> Array:
    lu = _lu(record, matrix)
    return _solve(record, lu, _solve(record, lu, b, lower=True, unit=True), lower=False)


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
