"""Linear algebra on the last two axes of traced arrays."""

from typing import Any

import numpy as np
from pytensor.tensor.linalg.decomposition.cholesky import Cholesky
from pytensor.tensor.linalg.solvers.psd import CholeskySolve
from pytensor.tensor.linalg.solvers.triangular import SolveTriangular
from pytensor.tensor.math import Dot

from ...core.types import Array
from .kernel import Code
from .recorder import ZERO, Recorder

MATRIX_OPS = (Dot, Cholesky, SolveTriangular, CholeskySolve)


def matrix_operation(record: Recorder, op: Any, operands: list[Array]) -> Array:
    if isinstance(op, Dot):
        return _product(record, *operands)
    if isinstance(op, Cholesky):
        return _cholesky(record, operands[0]) if op.lower else _cholesky(record, operands[0].mT).mT
    matrix, b = operands
    columns = b if op.b_ndim == 2 else b[..., np.newaxis]
    if isinstance(op, SolveTriangular):
        solution = _solve(record, matrix, columns, op.lower, op.unit_diagonal)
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
