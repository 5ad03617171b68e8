"""The interpreter. An instruction is a row: operation, result slot, three operand slots."""

import math
from enum import IntEnum
from typing import cast

import numba
import numpy as np

from ....core.types import Array

Code = IntEnum(
    "Code",
    "ADD SUBTRACT MULTIPLY DIVIDE POWER MAXIMUM SELECT LESS AT_MOST EQUAL "
    "SQRT EXP EXPM1 LOG LOG1P SOFTPLUS SIGMOID TANH ERF ERFC ERFCX LOG_GAMMA",
)
FIRST_INPUT = 2
"""Slots 0 and 1 hold the numbers 0 and 1. The inputs follow."""

_ERF_SLOPE = 2 / math.sqrt(math.pi)


def compiled[F](function: F) -> F:
    return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


@compiled
def forward(instructions: Array, point: Array, values: Array, partials: Array) -> None:
    """Fill `values`, and each result's `partials` in its first two operands."""
    for at in range(len(point)):
        values[FIRST_INPUT + at] = point[at]
    for at in range(len(instructions)):
        code, a, b = instructions[at, 0], values[instructions[at, 2]], values[instructions[at, 3]]
        value = by_a = by_b = 0.0
        if code == Code.ADD:
            value, by_a, by_b = a + b, 1.0, 1.0
        elif code == Code.SUBTRACT:
            value, by_a, by_b = a - b, 1.0, -1.0
        elif code == Code.MULTIPLY:
            value, by_a, by_b = a * b, b, a
        elif code == Code.DIVIDE:
            value, by_a = a / b, 1 / b
            by_b = -value * by_a
        elif code == Code.POWER:
            value = a**b
            by_a, by_b = b * a ** (b - 1) if b else 0.0, value * math.log(a) if value else 0.0
        elif code == Code.MAXIMUM:
            value, by_a, by_b = (a, 1.0, 0.0) if a >= b or a != a else (b, 0.0, 1.0)
        elif code == Code.SELECT:
            value, by_a, by_b = (a, 1.0, 0.0) if values[instructions[at, 4]] else (b, 0.0, 1.0)
        elif code == Code.LESS:
            value = 1.0 if a < b else 0.0
        elif code == Code.AT_MOST:
            value = 1.0 if a <= b else 0.0
        elif code == Code.EQUAL:
            value = 1.0 if a == b else 0.0
        elif code == Code.SQRT:
            value = math.sqrt(a)
            by_a = 0.5 / value
        elif code == Code.EXP:
            value = by_a = math.exp(a)
        elif code == Code.EXPM1:
            value, by_a = math.expm1(a), math.exp(a)
        elif code == Code.LOG:
            value, by_a = math.log(a), 1 / a
        elif code == Code.LOG1P:
            value, by_a = math.log1p(a), 1 / (1 + a)
        elif code == Code.SOFTPLUS:
            value = max(a, 0.0) + math.log1p(math.exp(-abs(a)))
            by_a = 1 / (1 + math.exp(-a))
        elif code == Code.SIGMOID:
            value = 1 / (1 + math.exp(-a))
            by_a = value / (1 + math.exp(a))
        elif code == Code.TANH:
            value, by_a = math.tanh(a), math.cosh(a) ** -2
        elif code == Code.ERF:
            value, by_a = math.erf(a), _ERF_SLOPE * math.exp(-a * a)
        elif code == Code.ERFC:
            value, by_a = math.erfc(a), -_ERF_SLOPE * math.exp(-a * a)
        elif code == Code.ERFCX:
            value = _erfcx(a)
            by_a = 2 * a * value - _ERF_SLOPE
        elif code == Code.LOG_GAMMA:
            value, by_a = math.lgamma(a), _digamma(a)
        values[instructions[at, 1]] = value
        partials[at, 0], partials[at, 1] = by_a, by_b


@compiled
def value_and_gradient(
    instructions: Array, point: Array, values: Array, partials: Array, adjoints: Array, output: int
) -> tuple[float, Array]:
    forward(instructions, point, values, partials)
    for slot in range(len(adjoints)):
        adjoints[slot] = 0.0
    adjoints[output] = 1.0
    for at in range(len(instructions) - 1, -1, -1):
        adjoint = adjoints[instructions[at, 1]]
        # A branch that was not selected may hold NaN, which must not reach the gradient.
        if adjoint != 0.0:
            adjoints[instructions[at, 2]] += adjoint * partials[at, 0]
            adjoints[instructions[at, 3]] += adjoint * partials[at, 1]
    gradient = np.empty(len(point))
    for at in range(len(point)):
        gradient[at] = adjoints[FIRST_INPUT + at]
    return values[output], gradient


@compiled
def value_and_gradient_in_frame(
    instructions: Array,
    values: Array,
    partials: Array,
    adjoints: Array,
    output: int,
    centre: Array,
    basis: Array,
    z: Array,
) -> tuple[float, Array]:
    """At the point `centre + basis @ z`, with the gradient in `z`."""
    point, slopes = centre.copy(), np.zeros(len(z))
    for row in range(len(point)):
        offset = 0.0  # Summed apart from a centre that may be far larger.
        for column in range(len(z)):
            offset += basis[row, column] * z[column]
        point[row] += offset
    value, gradient = value_and_gradient(instructions, point, values, partials, adjoints, output)
    for row in range(len(point)):
        for column in range(len(z)):
            slopes[column] += gradient[row] * basis[row, column]
    return value, slopes


# Numba cannot cache a call to SciPy, so these two special functions are written out.


@compiled
def _erfcx(x: float) -> float:
    if x < 25:
        return math.exp(x * x) * math.erfc(x)
    y = 0.5 / (x * x)
    return (1 - y * (1 - 3 * y * (1 - 5 * y * (1 - 7 * y)))) * _ERF_SLOPE / (2 * x)


@compiled
def _digamma(x: float) -> float:
    shift = 0.0
    if x <= 0:
        shift, x = -math.pi / math.tan(math.pi * (x % 1)), 1 - x
    while x < 10:
        shift, x = shift - 1 / x, x + 1
    y = 1 / (x * x)
    return shift + math.log(x) - 0.5 / x - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y / 240)))
