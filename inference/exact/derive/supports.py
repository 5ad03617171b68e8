"""Where each variable lives, by its transform and by trying values."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from ....core.types import Array, Point
from ....core.variables import Support, Variable
from ...programs.program import Program
from ...programs.start import identity_like, is_square
from .target import not_conjugate

_ENDS = {"real": (-math.inf, math.inf), "positive": (0, math.inf), "interval": (0, 1)}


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
    elif _is_covariance(value) and not allows(_indefinite(value)):
        support = "covariance"
    elif allows(value + 2):
        support = "positive"
    else:
        support = "simplex" if value.ndim and not allows(value / 2) else "interval"
    return Variable(variable.name, variable.coords, support)


def require_whole_support(program: Program, variables: Iterable[Variable], start: Point) -> None:
    """Refuse bounds that a transform sets, which need not show in the log density."""
    for variable in variables:
        name = variable.name
        if program.variables[name].support == "interval":
            free = program.unconstrain(start)
            ends = [
                program.constrain(free | {name: free[name] * 0 + far})[name] for far in (-800, 800)
            ]
            low, high = np.minimum(*ends).max(), np.maximum(*ends).min()
            if (low, high) != _ENDS.get(variable.support):
                raise not_conjugate(f"{name} is confined to the range from {low:g} to {high:g}")


def _is_covariance(value: Array) -> bool:
    if not is_square(value) or not np.allclose(value, value.mT):
        return False
    return bool((np.linalg.eigvalsh(value) > 1e-12 * np.abs(value).max()).all())


def _indefinite(matrix: Array) -> Array:
    return np.asarray(matrix - 2 * np.abs(matrix).max() * (1 - identity_like(matrix)))
