"""Indexing by an unknown, such as means[labels]: every state is read, and the right one kept."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.types import Array
from .kernel import Code
from .recorder import ZERO, Recorder, Untraceable


def gather(
    record: Recorder,
    node: Any,
    read: Callable[[list[Any]], Array],
    operands: list[Any],
    unknown: list[int],
) -> Array:
    """`operands` are the array's slots and its indices, which are slots at the places `unknown`."""
    if not unknown:
        return np.asarray(read(operands))
    at, *others = unknown
    if at - 1 not in node.op.idx_list or node.inputs[at].dtype == "bool":
        raise Untraceable("an unknown decides the shape of an array")
    array, index, axis = operands[0], operands[at], node.op.idx_list.index(at - 1)
    length = array.shape[axis]

    # The same indexing, of an array that holds the index's slots, lines them up with the result.
    along = np.expand_dims(index.ravel(), tuple(n for n in range(array.ndim) if n != axis))
    holder = np.broadcast_to(along, (*array.shape[:axis], index.size, *array.shape[axis + 1 :]))
    lining = [0 * each if place in others else each for place, each in enumerate(operands)]
    lining[0], lining[at] = holder, np.arange(index.size).reshape(index.shape)
    chosen = np.asarray(read(lining))
    wrapped = record(Code.ADD, chosen, record.constant(length))
    chosen = record(Code.SELECT, wrapped, chosen, record(Code.LESS, chosen, ZERO))

    result = record.constant(np.nan)
    for state in range(length):
        fixed = [*operands[:at], np.full(index.shape, state), *operands[at + 1 :]]
        is_chosen = record(Code.EQUAL, chosen, record.constant(state))
        result = record(Code.SELECT, gather(record, node, read, fixed, others), result, is_chosen)
    return result
