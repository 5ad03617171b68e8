"""PyTensor as plain Python, for graphs that run too few times to repay compiling them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.linalg import LinAlgError
from pytensor.compile.mode import FAST_COMPILE, Mode
from pytensor.graph.rewriting.basic import dfs_rewriter, node_rewriter
from pytensor.graph.rewriting.db import RewriteDatabaseQuery

from ....core.system.exclusive import LOCK, quietly
from ....core.types import Array
from ....core.variables import Values
from .internals import find_rng_nodes, make_initial_point_expression, replace_rng_nodes, reseed_rngs
from .linker import LeanLinker


def _pairwise(_: Any, node: Any) -> list[Any] | None:
    """PyTensor's Python mode takes at most 32 operands, and a sum may have hundreds."""
    if len(node.inputs) < 32:
        return None
    return [reduce(node.op, node.inputs).astype(node.outputs[0].dtype)]


_SHORT_SUMS = (dfs_rewriter(node_rewriter([pt.add, pt.mul])(_pairwise)), 100)
PLAIN_PYTHON = Mode(LeanLinker(), RewriteDatabaseQuery(["lower_xtensor"]).register(_SHORT_SUMS))
"""Only the rewrites without which a graph cannot run. The first makes tensors of pymc.dims."""
SIMPLIFIED_PYTHON = FAST_COMPILE.register(_SHORT_SUMS)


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


def starting_points(
    model: pm.Model, strategies: dict[Any, str] | None = None, jitter: set[Any] | None = None
) -> Callable[[int], Values]:
    """From a seed to a transformed point. PyMC's own function cannot interpret a long sum."""
    starts = make_initial_point_expression(
        free_rvs=model.free_RVs,
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values | (strategies or {}),
        jitter_rvs=jitter,
        return_transformed=True,
    )
    starts = replace_rng_nodes(starts)
    function, generators = quiet_function([], starts, SIMPLIFIED_PYTHON), find_rng_nodes(starts)
    names = [model.rvs_to_values[each].name for each in model.free_RVs]

    def start(seed: int) -> Values:
        reseed_rngs(generators, seed)
        return dict(zip(names, function(), strict=True))

    return start


def working_function(
    inputs: Sequence[Any], outputs: Sequence[Any], trial: Sequence[Array]
) -> Callable[..., list[Array]]:
    """In the cheapest mode that runs at the `trial`. Some of PyMC's graphs run only rewritten."""
    plain = quiet_function(inputs, outputs)
    for mode in (PLAIN_PYTHON, SIMPLIFIED_PYTHON, None):
        try:
            function = plain if mode is PLAIN_PYTHON else quiet_function(inputs, outputs, mode)
            function(*trial)
        except Exception as error:
            # These are the point's doing, and compiled code would not check an index.
            if type(error) in (IndexError, LinAlgError):
                break
        else:
            return function
    return plain
