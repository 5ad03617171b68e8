"""PyTensor as plain Python, for graphs that run too few times to repay compiling them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode
from pytensor.graph.rewriting.basic import dfs_rewriter, node_rewriter
from pytensor.graph.rewriting.db import RewriteDatabaseQuery

from ....core.system.exclusive import LOCK, quietly
from ....core.types import Array

@node_rewriter([pt.add, pt.mul])
def _pairwise(_: Any, node: Any) -> list[Any] | None:
    """PyTensor's Python mode takes at most 32 operands, and a sum may have hundreds."""
    if len(node.inputs) < 32:
        return None
    return [reduce(node.op, node.inputs).astype(node.outputs[0].dtype)]


# Only the rewrites without which a graph cannot run: the first turns pymc.dims into tensors.
_NEEDED = RewriteDatabaseQuery(["lower_xtensor"]).register((dfs_rewriter(_pairwise), 100))
PLAIN_PYTHON = Mode("py", _NEEDED)


@contextmanager
def without_c_compiler() -> Iterator[None]:
    """Even in its Python modes, PyTensor would hand inner graphs to a C compiler if it had one."""
    with LOCK, pytensor.config.change_flags(cxx=""):
        yield


def quiet_function(
    inputs: Sequence[Any], outputs: Sequence[Any], mode: Any = PLAIN_PYTHON, **options: Any
) -> Callable[..., list[Array]]:
    with without_c_compiler():
        compiled = pm.compile(inputs, list(outputs), mode=mode, on_unused_input="ignore", **options)
    return quietly()(lambda *arguments: list(compiled(*arguments)))
