"""The rule for each PyTensor operation: an entry of its result, from entries of its inputs."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from pytensor.compile.builders import OpFromGraph
from pytensor.tensor.subtensor import unflatten_index_variables

from ..algebra import matrices
from ..algebra.atoms import (
    ONE,
    Expr,
    Indicator,
    Log,
    Logistic,
    Phi,
    Pick,
    complement,
    equal,
    indices_for,
    is_entry,
)
from ..algebra.sums import total
from .names import is_impossible, number
from .running import perform

if TYPE_CHECKING:
    from .graph import Graph

type At = tuple[Expr, ...]


class Unreadable(Exception):  # noqa: N818
    """There is no rule for this operation."""


def _switch(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if is_impossible(otherwise):
        return Log(condition) + then
    if is_impossible(then):
        return Log(complement(condition)) + otherwise
    return Pick(condition, otherwise, then)


def _exp(x: Expr) -> Expr:
    logs = [term for term in sp.Add.make_args(x) if isinstance(term, Log)]
    return sp.Mul(*(each.args[0] for each in logs)) * sp.exp(x - sp.Add(*logs))


def _either(*truths: Expr) -> Expr:
    return complement(sp.Mul(*map(complement, truths)))


def _product(entry: Expr, over: Iterable[Expr]) -> Expr:
    limits = [at.limits for at in over if at != 0]
    return sp.Product(entry, *limits) if limits and entry != 1 else entry


def _compare(relation: Any) -> Callable[[Expr, Expr], Expr]:
    return lambda a, b: Indicator(relation(a, b))


_ELEMENTWISE: dict[str, Callable[..., Expr]] = {
    "Add": sp.Add,
    "Sub": operator.sub,
    "Mul": sp.Mul,
    "TrueDiv": operator.truediv,
    "Neg": operator.neg,
    "Pow": operator.pow,
    "Reciprocal": lambda x: 1 / x,
    "Sqr": lambda x: x**2,
    "Sqrt": sp.sqrt,
    "Abs": lambda x: x if isinstance(x, sp.exp) else sp.Abs(x),
    "Exp": _exp,
    "Expm1": lambda x: _exp(x) - 1,
    "Log": Log,
    "Log1p": lambda x: Log(1 + x),
    "Log1mexp": lambda x: Log(1 - _exp(x)),
    "Softplus": lambda x: -Log(Logistic(-x)),
    "Sigmoid": Logistic,
    "GammaLn": lambda x: Log(sp.gamma(x, evaluate=False)),
    "Erf": lambda x: 2 * Phi(sp.sqrt(2) * x) - 1,
    "Erfc": lambda x: 2 * Phi(-sp.sqrt(2) * x),
    "Sin": sp.sin,
    "Cos": sp.cos,
    "Tanh": sp.tanh,
    "Floor": sp.floor,
    "Maximum": lambda a, b: Pick(Indicator(a > b), b, a),
    "Minimum": lambda a, b: Pick(Indicator(a < b), b, a),
    "Identity": lambda x: x,
    "Switch": _switch,
    "Clip": lambda x, low, high: Pick(Indicator(x < low), Pick(Indicator(x > high), x, high), low),
    "EQ": lambda a, b: sp.S.Zero if b.is_infinite and not is_entry(a) else equal(a, b),
    "NEQ": lambda a, b: complement(equal(a, b)),
    **{name: _compare(getattr(sp, name.title())) for name in ("LT", "LE", "GT", "GE")},
}
_REDUCTIONS: dict[str, Callable[..., Expr]] = {
    "Sum": total,
    "Prod": _product,
    "All": _product,
    "Any": lambda entry, over: complement(_product(complement(entry), over)),
}
_LOGICAL = {"AND": sp.Mul, "OR": _either, "Invert": complement}
_UNCHANGED = {"SpecifyShape", "ScalarFromTensor", "TensorFromScalar", "ViewOp", "Alloc", "Assert"}
_UNCHANGED |= {"CheckAndRaise", "CheckParameterValue", "SpecifyAssumptions", "DeepCopyOp"}
_UNCHANGED |= {"TensorFromXTensor", "XTensorFromTensor"}
_MOVING = {"Reshape", "Split", "ExtractDiag", "Repeat", "JoinDims", "SplitDims"}


def operation_name(op: Any) -> str:
    op = getattr(op, "core_op", op)
    return type(op.scalar_op if type(op).__name__ == "Elemwise" else op).__name__


def read_operation(graph: "Graph", node: Any, at: At) -> Expr:
    step, name = node.owner, operation_name(node.owner.op)
    op, inputs = getattr(step.op, "core_op", step.op), step.inputs
    if name in _UNCHANGED:
        return graph.entry(inputs[0], at)
    if name == "DimShuffle":
        places = dict(zip(op.new_order, at, strict=True))
        return graph.entry(inputs[0], [places.get(axis, ONE) for axis in range(inputs[0].ndim)])
    if type(op).__name__ == "Elemwise":
        return _elementwise(graph, node, name, at)
    if name in _REDUCTIONS:
        shape = graph.shape(inputs[0])
        axes = range(len(shape)) if op.axis is None else op.axis
        over, rest = dict(zip(axes, indices_for([shape[x] for x in axes]), strict=True)), iter(at)
        entry = graph.entry(
            inputs[0], [over[x] if x in over else next(rest) for x in range(len(shape))]
        )
        return (
            _REDUCTIONS[name](entry, over.values())
            if all(shape)
            else number(graph.value(node).max())
        )
    if name == "CumOp":
        (earlier,) = indices_for(graph.shape(node)[op.axis :][:1])
        entry = graph.entry(inputs[0], _with(at, op.axis, earlier))
        counts = Indicator(earlier <= at[op.axis])
        if op.mode == "add":
            return total(counts * entry, [earlier])
        return _product(entry**counts, [earlier])
    if name in ("Join", "MakeVector") and graph.parents(node):
        return _joined(graph, inputs, getattr(op, "axis", 0), at)
    if name in ("Subtensor", "AdvancedSubtensor") and all(x.dtype != "bool" for x in inputs[1:]):
        return _indexed(graph, step, at)
    if name in _MOVING | {"AdvancedSubtensor"} and not any(map(graph.parents, inputs[1:])):
        return graph.entry(inputs[0], _sources(graph, node, 0, at))
    if name.endswith("IncSubtensor") and op.set_instead_of_inc and graph.parents(node):
        return _assigned(graph, node, at)
    if name == "AllocDiag" and op.offset == 0 and node.ndim == 2:
        return equal(*at) * graph.entry(inputs[0], at[:1])
    if isinstance(step.op, OpFromGraph):
        return graph.entry(graph.inlined(step)[node.index], at)
    return _linear_algebra(graph, op, name, inputs, at)


def _elementwise(graph: "Graph", node: Any, name: str, at: At) -> Expr:
    inputs = node.owner.inputs
    if name == "Second":
        return graph.entry(inputs[1], at)
    if name == "Cast" and (
        node.dtype.startswith("float") or not inputs[0].dtype.startswith("float")
    ):
        entry = graph.entry(inputs[0], at)
        is_test = node.dtype == "bool" != inputs[0].dtype
        return complement(equal(entry, sp.S.Zero)) if is_test else entry
    if name == "Mul" and _is(inputs[0], "Pow") and _is(inputs[-1], "Sign"):
        # PyMC turns a precision into an sd by |tau|^-½ sign(tau), to keep a wrong sign.
        base, power = inputs[0].owner.inputs
        if (signed := inputs[-1].owner.inputs[0]) in (
            base,
            *(base.owner.inputs if base.owner else ()),
        ):
            return graph.entry(signed, at) ** graph.entry(power, at)
    if name == "Switch" and graph.parents(inputs[0]) <= graph.names.data.keys():
        # The data pass a test of their support, and that is the end of it.
        taken = (
            1 if np.all(graph.value(inputs[0])) else 2 if not np.any(graph.value(inputs[0])) else 0
        )
        if taken and is_impossible(graph.entry(inputs[3 - taken], at)):
            return graph.entry(inputs[taken], at)
    if name == "Clip" and len(parents := graph.parents(inputs[0])) == 1:
        # PyMC keeps a categorical's value within its states.
        x, *ends = (graph.entry(each, at) for each in inputs)
        if is_entry(x) and ends == [0, graph.names.states.get(min(parents), 0) - 1]:
            return x
    rule = (
        _LOGICAL.get(name) if node.dtype == "bool" and name in _LOGICAL else _ELEMENTWISE.get(name)
    )
    if rule is None:
        raise Unreadable
    return rule(*(graph.entry(each, at) for each in inputs))


def _is(node: Any, name: str) -> bool:
    return node.owner is not None and operation_name(node.owner.op) == name


def _with(at: At, axis: int, value: Expr) -> list[Expr]:
    changed = list(at)
    changed[axis] = value
    return changed


def _joined(graph: "Graph", parts: list[Any], axis: int, at: At) -> Expr:
    lengths = [(graph.shape(part) or (1,))[axis] for part in parts]
    starts = np.cumsum([0, *lengths]).tolist()
    pieces = [
        (start, graph.entry(part, _with(at, axis, at[axis] - start)))
        for part, start, length in zip(parts, starts, lengths, strict=False)
        if length
    ]
    if set(lengths) == {1}:
        return Pick(at[axis], *(entry for _, entry in pieces))
    joined = pieces[0][1]
    for start, entry in pieces[1:]:
        joined = Pick(Indicator(at[axis] >= start), joined, entry)
    return joined


def _indexed(graph: "Graph", step: Any, at: At) -> Expr:
    source, shape = step.inputs[0], graph.shape(step.inputs[0])
    keys = unflatten_index_variables(step.inputs[1:], step.op.idx_list)
    keys += (slice(None),) * (len(shape) - len(keys))
    arrays = [axis for axis, key in enumerate(keys) if not isinstance(key, slice)]
    # The axes of the index arrays stand where they did, or first if a slice parts them.
    start = arrays[0] if arrays and arrays[-1] - arrays[0] == len(arrays) - 1 else 0
    end = start + max((keys[axis].type.ndim for axis in arrays), default=0)
    shared, sliced, places = at[start:end], iter(at[:start] + at[end:]), []
    for key, length in zip(keys, shape, strict=True):
        if isinstance(key, slice):
            ends = [key.start, key.stop, key.step]
            if any(end is not None and graph.parents(end) for end in ends):
                raise Unreadable
            first, _, stride = slice(
                *(x if x is None else int(graph.value(x)) for x in ends)
            ).indices(length)
            places.append(first + stride * next(sliced))
        elif graph.parents(key):
            places.append(graph.entry(key, shared))
        else:
            array = np.asarray(graph.value(key)) % length
            places.append(graph.names.position(array, shared[len(shared) - array.ndim :]))
    for axis, place in enumerate(places):
        if isinstance(place, Indicator | Pick):
            selector, *options = place.args if isinstance(place, Pick) else (place, sp.S.Zero, ONE)
            return Pick(
                selector, *(graph.entry(source, _with(tuple(places), axis, x)) for x in options)
            )
    return graph.entry(source, places)


def _sources(graph: "Graph", node: Any, which: int, at: At, blank: Any = None) -> list[Expr]:
    """Where an entry came from, found by running the operation on the positions of one input."""
    values, shape = list(map(graph.value, node.owner.inputs)), graph.shape(node.owner.inputs[which])
    places = []
    for positions in np.indices(shape, sparse=True):
        values[0] = blank
        values[which] = np.broadcast_to(positions, shape)
        places.append(graph.names.position(perform(node.owner, values)[node.index].astype(int), at))
    return places


def _assigned(graph: "Graph", node: Any, at: At) -> Expr:
    old, new, *keys = node.owner.inputs
    if any(map(graph.parents, keys)):
        raise Unreadable
    blank = np.zeros(graph.shape(old), int)
    (mask,) = perform(node.owner, [blank, np.ones(graph.shape(new), int), *map(graph.value, keys)])
    entry = graph.entry(new, _sources(graph, node, 1, at, blank))
    return Pick(graph.names.constant(mask, at, "e"), graph.entry(old, at), entry)


def _linear_algebra(graph: "Graph", op: Any, name: str, inputs: list[Any], at: At) -> Expr:
    core = {"Det": 0, "Dot": 2, "MatrixInverse": 2, "Cholesky": 2}.get(
        name, getattr(op, "b_ndim", None)
    )
    if core is None or name == "CholeskySolve" or getattr(op, "unit_diagonal", False):
        raise Unreadable
    batch, own = at[: len(at) - core], at[len(at) - core :]
    length = graph.shape(inputs[0])[-1]

    def entries(row: Expr, column: Expr) -> Expr:
        return graph.entry(inputs[0], (*batch, row, column))

    if name == "Det":
        return sp.exp(matrices.log_det(entries, length), evaluate=False)
    if name == "Cholesky":
        return matrices.root(entries, length, *(own if op.lower else own[::-1]))
    if name == "MatrixInverse":
        return matrices.inverse(entries, length, *own)
    (inner,) = indices_for((length,))
    left = entries if name == "Dot" else partial(matrices.inverse, entries, length)
    return total(left(own[0], inner) * graph.entry(inputs[1], (*batch, inner, *own[1:])), [inner])
