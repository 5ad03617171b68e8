"""PyTensor's scalar operations in terms of the kernel's. Truth values are 0 and 1."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from pytensor.scalar import basic as scalar
from pytensor.scalar import math as special

from ....core.types import Array
from .kernel import Code
from .recorder import ONE, ZERO, Recorder, Untraceable

# These take any number of operands, and also reduce along axes.
ASSOCIATIVE = {
    scalar.Add: (Code.ADD, ZERO),
    scalar.Mul: (Code.MULTIPLY, ONE),
    scalar.AND: (Code.MULTIPLY, ONE),
    scalar.OR: (Code.MAXIMUM, ZERO),
    scalar.Maximum: (Code.MAXIMUM, ZERO),
}
_DIRECT = {
    scalar.Sub: Code.SUBTRACT,
    scalar.TrueDiv: Code.DIVIDE,
    scalar.Pow: Code.POWER,
    scalar.LT: Code.LESS,
    scalar.LE: Code.AT_MOST,
    scalar.EQ: Code.EQUAL,
    scalar.Sqrt: Code.SQRT,
    scalar.Exp: Code.EXP,
    scalar.Expm1: Code.EXPM1,
    scalar.Log: Code.LOG,
    scalar.Log1p: Code.LOG1P,
    special.Softplus: Code.SOFTPLUS,
    special.Sigmoid: Code.SIGMOID,
    scalar.Tanh: Code.TANH,
    special.Erf: Code.ERF,
    special.Erfc: Code.ERFC,
    special.Erfcx: Code.ERFCX,
    special.GammaLn: Code.LOG_GAMMA,
}
_GROWING = (scalar.Add, scalar.Sub, scalar.Mul, scalar.Pow, scalar.Sqr, scalar.Neg, scalar.Abs)
_SHORT_INTEGERS = ("int8", "int16", "uint8", "uint16", "uint32", "uint64")


def _negative(record: Recorder, x: Array) -> Array:
    return record(Code.MULTIPLY, record.constant(-1), x)


def _not(record: Recorder, x: Array) -> Array:
    return record(Code.SUBTRACT, ONE, x)


def _absolute(record: Recorder, x: Array) -> Array:
    return record(Code.MAXIMUM, x, _negative(record, x))


def _minimum(record: Recorder, x: Array, y: Array) -> Array:
    return _negative(record, record(Code.MAXIMUM, _negative(record, x), _negative(record, y)))


def _sign(record: Recorder, x: Array) -> Array:
    below = record(Code.SELECT, record.constant(-1), x, record(Code.LESS, x, ZERO))
    return record(Code.SELECT, ONE, below, record(Code.LESS, ZERO, x))


def _clip(record: Recorder, x: Array, low: Array, high: Array) -> Array:
    """Not a maximum and a minimum: those differ where `low` is above `high`, or one is NaN."""
    capped = record(Code.SELECT, high, x, record(Code.LESS, high, x))
    return record(Code.SELECT, low, capped, record(Code.LESS, x, low))


def _log1mexp(record: Recorder, x: Array) -> Array:
    near = record(Code.LOG, _negative(record, record(Code.EXPM1, x)))
    far = record(Code.LOG1P, _negative(record, record(Code.EXP, x)))
    return record(Code.SELECT, far, near, record(Code.LESS, x, record.constant(np.log(0.5))))


_COMPOSED: dict[type, Callable[..., Array]] = {
    scalar.Identity: lambda r, x: x,
    scalar.Neg: _negative,
    scalar.Abs: _absolute,
    scalar.Invert: _not,
    scalar.Minimum: _minimum,
    scalar.Sqr: lambda r, x: r(Code.MULTIPLY, x, x),
    scalar.Reciprocal: lambda r, x: r(Code.DIVIDE, ONE, x),
    scalar.GT: lambda r, x, y: r(Code.LESS, y, x),
    scalar.GE: lambda r, x, y: r(Code.AT_MOST, y, x),
    scalar.NEQ: lambda r, x, y: _not(r, r(Code.EQUAL, x, y)),
    scalar.IsNan: lambda r, x: _not(r, r(Code.EQUAL, x, x)),
    scalar.IsInf: lambda r, x: r(Code.EQUAL, _absolute(r, x), r.constant(np.inf)),
    scalar.Sign: _sign,
    scalar.Switch: lambda r, condition, x, y: r(Code.SELECT, x, y, condition),
    scalar.Clip: _clip,
    special.Log1mexp: _log1mexp,
}


def elementwise(record: Recorder, op: Any, node: Any, operands: list[Array]) -> Array:
    kind, source, result = type(op), node.inputs[0].type.dtype, node.outputs[0].type.dtype
    if kind in (scalar.AND, scalar.OR, scalar.Invert) and result != "bool":
        raise Untraceable(f"{op} acts on the bits of integers")
    if kind is scalar.Add and result == "bool":
        kind = scalar.OR
    if kind in _GROWING and result in _SHORT_INTEGERS:
        raise Untraceable(f"{op} may wrap around in {result}")
    if kind is scalar.Cast and np.can_cast(source, result):
        return operands[0]
    if kind in ASSOCIATIVE:
        return reduce(partial(record, ASSOCIATIVE[kind][0]), operands)
    if kind in _DIRECT:
        return record(_DIRECT[kind], *operands)
    if kind in _COMPOSED:
        return _COMPOSED[kind](record, *operands)
    raise Untraceable(f"there is no rule for {op}")
