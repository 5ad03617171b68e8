"""PyTensor's Python mode, without the checks that it repeats at every operation of every call."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from pytensor.link.basic import PerformLinker
from pytensor.link.utils import gc_helper, streamline
from pytensor.scalar import Add, Mul
from pytensor.tensor.elemwise import Elemwise


class LeanLinker(PerformLinker):
    """The checks are of shapes, so PyTensor's own steps run whenever an input's shape is new."""

    def make_all(self, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        checked, inputs, outputs, thunks, order = super().make_all(*arguments, **options)
        graph, storage = self.fgraph, checked.storage_map
        computed, last_user = gc_helper(order)
        inner = computed - set(graph.outputs)
        spent = [[storage[x] for x in n.inputs if x in inner and last_user[x] is n] for n in order]
        steps = [_direct(node, thunk) or thunk for node, thunk in zip(order, thunks, strict=True)]
        ends = [each.storage for each in outputs]
        lean = streamline(graph, steps, order, post_thunk_old_storage=spent, output_storage=ends)
        known = set()

        def run() -> Any:
            shapes = tuple(getattr(each.storage[0], "shape", None) for each in inputs)
            with np.errstate(all="ignore"):
                results = (lean if shapes in known else checked)()
            known.add(shapes)
            return results

        vars(run).update(vars(checked))
        return run, inputs, outputs, thunks, order


def _direct(node: Any, thunk: Any) -> Callable[[], None] | None:
    op, function = node.op, getattr(node.op, "nfunc", None)
    if type(op) is not Elemwise or op.inplace_pattern or len(node.outputs) > 1:
        return None
    if not isinstance(function, np.ufunc) and function is not np.where:
        return None
    if len(node.inputs) != op.nfunc_spec[1]:
        if not isinstance(op.scalar_op, Add | Mul):
            return None
        function = partial(_folded, function)
    elif hasattr(node.tag, "sig"):
        function = partial(function, sig=node.tag.sig)
    operands, (result,), dtype = thunk.inputs, thunk.outputs, np.dtype(node.outputs[0].dtype)

    def step() -> None:
        result[0] = np.asarray(function(*[each[0] for each in operands]), dtype)

    vars(step).update(vars(thunk))
    return step


def _folded(function: Any, *operands: Any) -> Any:
    return reduce(function, operands)
