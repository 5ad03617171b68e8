"""The lowest and highest state of a discrete PyMC variable, over all states of its parents."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from ....core.types import Array
from ..program import Program, UnboundedError
from ..start import MAX_STATES, all_states, count_states
from .internals import TruncatedRV
from .interpreter import quiet_function

# From the parameters of PyMC's random variable.
_FINITE: dict[str, Callable[..., tuple[Any, Any]]] = {
    "bernoulli": lambda p: (0, 1),
    "beta_binomial": lambda n, alpha, beta: (0, n),
    "binomial": lambda n, p: (0, n),
    "categorical": lambda p: (0, p.shape[-1] - 1),
    "discrete_uniform": lambda lower, upper: (lower, upper),
    "hypergeometric": lambda good, bad, taken: (0, taken),
}


def range_of(model: pm.Model, name: str, program: Program) -> tuple[Array, Array]:
    rv, free = model[name], model.free_RVs
    bounds = [pt.as_tensor(bound) for bound in _bounds(rv)]
    parents = [each for each in ancestors(bounds, blockers=free) if each in free]
    start = program.initial_point() if parents else {}
    # Of a categorical's parameter only the length matters, which no parent changes.
    varied = [] if rv.owner.op.name == "categorical" else [each.name for each in parents]
    if any(not program.variables[parent].discrete for parent in varied):
        raise UnboundedError(f"the range of {name} depends on a continuous variable")
    ranges = {parent: program.range_of(parent) for parent in varied}
    if count_states(ranges) > MAX_STATES:
        raise UnboundedError(f"the range of {name} depends on over {MAX_STATES:,} states")
    function = quiet_function(parents, bounds)
    found = [
        function(*[(start | state)[parent.name] for parent in parents])
        for state in all_states(ranges)
    ]
    low, high = np.min([a for a, _ in found], axis=0), np.max([b for _, b in found], axis=0)
    if not np.isfinite(high).all():
        raise UnboundedError(f"{name} has infinitely many states")
    shape, low = program.variables[name].shape, np.where(np.isfinite(low), low, 0)
    return np.full(shape, low, dtype=np.int64), np.full(shape, high, dtype=np.int64)


def _bounds(rv: Any) -> tuple[Any, Any]:
    op = rv.owner.op
    if isinstance(op, TruncatedRV):
        return rv.owner.inputs[-2], rv.owner.inputs[-1]
    if getattr(op, "name", None) not in _FINITE:
        raise UnboundedError(f"{rv.name} is discrete, but not known to have finitely many states")
    return _FINITE[op.name](*op.dist_params(rv.owner))
