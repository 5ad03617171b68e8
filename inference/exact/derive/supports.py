"""Where each variable lives, and a point of the model to start from."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.truncated import TruncatedRV
from pytensor.graph.traversal import ancestors

from ....core.types import Array, Point
from ....core.variables import Support, Values, Variable
from ...programs.held import Held, place_of
from ...programs.pymc.interpreter import PLAIN_PYTHON
from ...programs.pymc.natural import Bridge
from .target import MAX_STATES, NotConjugate, Ranges, not_conjugate, too_large

_ENDS = {"real": (-math.inf, math.inf), "positive": (0, math.inf), "interval": (0, 1)}
_RANDOM_STARTS = 500

# The lowest and highest state, from the parameters of PyMC's random variable.
_FINITE: dict[str, Callable[..., tuple[Any, Any]]] = {
    "bernoulli": lambda p: (0, 1),
    "beta_binomial": lambda n, alpha, beta: (0, n),
    "binomial": lambda n, p: (0, n),
    "categorical": lambda p: (0, p.shape[-1] - 1),
    "discrete_uniform": lambda lower, upper: (lower, upper),
    "hypergeometric": lambda good, bad, taken: (0, taken),
}


def probe_support(
    variable: Variable, log_density: Callable[[Point], float], start: Point
) -> Variable:
    """Settle, by trying values, a support that the variable's transform leaves open."""
    if variable.support == "other":
        raise not_conjugate(f"the transform of {variable.name} constrains it")
    if variable.support not in ("real", "interval"):
        return variable
    value = np.asarray(start[variable.name], dtype=float)

    def allows(moved: Array) -> bool:
        return math.isfinite(log_density({**start, variable.name: moved}))

    support: Support
    if allows(-np.abs(value) - 1):
        support = "real"
    elif _is_covariance(value) and not allows(value - 2 * np.abs(value).max() * (1 - _eye(value))):
        support = "covariance"
    elif allows(value + 2):
        support = "positive"
    else:
        support = "simplex" if value.ndim and not allows(value / 2) else "interval"
    return Variable(variable.name, variable.coords, support)


def require_whole_support(bridge: Bridge, variables: Iterable[Variable], start: Point) -> None:
    """Refuse bounds that a transform sets, which need not show in the log density."""
    for variable in variables:
        name = variable.name
        if bridge.variables[name].support == "interval":
            free = bridge.unconstrain(start)
            ends = [
                bridge.constrain(free | {name: free[name] * 0 + far})[name] for far in (-800, 800)
            ]
            low, high = np.minimum(*ends).max(), np.maximum(*ends).min()
            if (low, high) != _ENDS.get(variable.support):
                raise not_conjugate(f"{name} is confined to the range from {low:g} to {high:g}")


def finite_ranges(bridge: Bridge) -> Ranges:
    """The bounds of the discrete variables, over all states of their parents."""
    whole = bridge
    while isinstance(whole, Held):
        whole = whole.whole
    places = {label: place_of(label, whole.variables) for label in bridge.variables}
    ranges = _ranges(whole, [name for name, _ in places.values()])
    return {
        label: (np.asarray(ranges[name][0][at]), np.asarray(ranges[name][1][at]))
        for label, (name, at) in places.items()
        if name in ranges
    }


def _ranges(bridge: Bridge, names: Iterable[str]) -> Ranges:
    ranges: dict[str, tuple[Array, Array]] = {}
    for name in names:
        variable, rv = bridge.variables[name], bridge.program[name]
        if not variable.discrete:
            continue
        bounds = [pt.as_tensor(bound) for bound in _bounds(rv)]
        free = bridge.program.free_RVs
        parents = [each for each in ancestors(bounds, blockers=free) if each in free]
        start = bridge.initial_point() if parents else {}
        # Of a categorical's parameter only the length matters, which no parent changes.
        varied = [] if rv.owner.op.name == "categorical" else [each.name for each in parents]
        if any(not bridge.variables[parent].discrete for parent in varied):
            raise not_conjugate(f"the range of {name} depends on a continuous variable")
        function = bridge.program.compile_fn(
            bounds, inputs=parents, mode=PLAIN_PYTHON, on_unused_input="ignore", point_fn=False
        )
        found = [
            function(*[(start | state)[parent.name] for parent in parents])
            for state in _all_states(_ranges(bridge, varied))
        ]
        low, high = np.min([a for a, _ in found], axis=0), np.max([b for _, b in found], axis=0)
        if not np.isfinite(high).all():
            raise not_conjugate(f"{name} has infinitely many states")
        low = np.where(np.isfinite(low), low, 0)
        ranges[name] = (_entries(low, variable), _entries(high, variable))
    return ranges


def feasible_start(bridge: Bridge, prior_points: Sequence[Values], ranges: Ranges) -> Values:
    first = bridge.initial_point()
    # A CustomDist starts at zero, which is outside most supports.
    zeros = {n: v for n, v in first.items() if n not in ranges and not v.any()}
    lifted = first | {n: _eye(v) if _is_square(v) else v + 0.5 for n, v in zeros.items()}
    rng = np.random.default_rng(0)
    states: Iterable[Values] = (
        {name: rng.integers(low, high + 1) for name, (low, high) in ranges.items()}
        for _ in range(_RANDOM_STARTS)
    )
    if _count_states(ranges) <= MAX_STATES:
        states = _all_states(ranges)
    for point in chain([first, lifted], (first | state for state in states), prior_points):
        if math.isfinite(bridge.log_density(point)):
            return point
    raise NotConjugate(
        "No point was found at which the model's log density is finite. Check that the data are "
        "possible under the model, and that they hold no NaN."
    )


def _bounds(rv: Any) -> tuple[Any, Any]:
    op = rv.owner.op
    if isinstance(op, TruncatedRV):
        return rv.owner.inputs[-2], rv.owner.inputs[-1]
    if getattr(op, "name", None) not in _FINITE:
        raise not_conjugate(f"{rv.name} is discrete, but not known to have finitely many states")
    return _FINITE[op.name](*op.dist_params(rv.owner))


def _entries(bound: Array, variable: Variable) -> Array:
    return np.broadcast_to(bound, variable.shape).astype(np.int64)


def _count_states(ranges: Ranges) -> int:
    return math.prod(int(n) for low, high in ranges.values() for n in np.ravel(high - low + 1))


def _all_states(ranges: Ranges) -> Iterator[Values]:
    if (count := _count_states(ranges)) > MAX_STATES:
        raise too_large(count, "joint states of dependent discrete variables", MAX_STATES)
    choices = [
        [low + np.reshape(up, low.shape) for up in np.ndindex(*np.ravel(high - low + 1))]
        for low, high in ranges.values()
    ]
    return (dict(zip(ranges, state, strict=True)) for state in product(*choices))


def _is_square(value: Array) -> bool:
    return value.ndim >= 2 and value.shape[-1] == value.shape[-2] > 1


def _is_covariance(value: Array) -> bool:
    if not _is_square(value) or not np.allclose(value, value.mT):
        return False
    return bool((np.linalg.eigvalsh(value) > 1e-12 * np.abs(value).max()).all())


def _eye(value: Array) -> Array:
    return np.broadcast_to(np.eye(value.shape[-1]), value.shape).copy()
