"""Programs that compute in float32, whose log densities have seven digits."""

from collections.abc import Sequence

import numpy as np

from ....core.laws.law import Law
from ....core.variables import Values
from ...programs.program import Program
from ..identity.closeup import unevenness
from ..identity.comparison import Comparison
from ..identity.points import Probe, continued

_EPSILON = float(np.finfo(np.float32).eps)
_ULPS, _NUDGES = 8, 2
# exp(89) overflows.
_UNDERFLOW = -60.0
_STRIDES, _STEPS = (1e-5, 1e-4), 10


def is_single(program: Program, points: Sequence[Values]) -> bool:
    """Whether its values are float32s, or move in steps as they do when some term is one."""
    heights = np.array([each.log_density for each in program.evaluate_each(points[:_STEPS])])
    finite = np.flatnonzero(np.isfinite(heights))
    if len(finite) < 2 or not np.ptp(heights[finite]):
        return False
    with np.errstate(over="ignore"):
        if np.array_equal(heights[finite], heights[finite].astype(np.float32)):
            return bool(np.any(heights[finite] % 2**-8))  # Round numbers are exact in either.
    ends = points[finite[-1]], points[finite[0]]
    for stride in _STRIDES:
        line = [continued(program, *ends, 0.5 + stride * step) for step in range(_STEPS)]
        along = np.array([each.log_density for each in program.evaluate_each(line)])
        with np.errstate(invalid="ignore"):
            if unevenness(along) > 1e-3 * _EPSILON * (100 + abs(along[0])):
                return True
    return False


def single_comparison(
    first: Program, second: Law, probes: Sequence[Probe], rng: np.random.Generator
) -> Comparison:
    """With the tolerance of a sum in float32, of a point and data that are rounded likewise."""
    comparison = Comparison(first, second, probes, rng, _ULPS * _EPSILON)
    heights = np.column_stack([comparison.log_model, comparison.log_claim])
    rounding = _EPSILON * (np.abs(heights).max(axis=1) + first.layout.size + 10)
    with np.errstate(invalid="ignore"):
        for _ in range(_NUDGES):
            beside = comparison.heights([_nudged(point, rng) for point in comparison.points])
            rounding += np.nan_to_num(np.abs(beside - heights), posinf=0).max(axis=1) / _NUDGES
        comparison.tolerance += np.where(comparison.compared, _ULPS * rounding, 0)
        is_deep = heights.max(axis=1) - comparison.usual(comparison.log_model) < _UNDERFLOW
    for at in np.flatnonzero(is_deep & (heights.min(axis=1) == -np.inf)):
        point = comparison.points[at]
        if first.contains(point) and not second.excluded(point):
            comparison.log_model[at] = comparison.log_claim[at] = -np.inf
    return comparison


def _nudged(point: Values, rng: np.random.Generator) -> Values:
    """One factor a variable keeps a matrix symmetric, and a simplex one to seven digits."""
    return {
        name: value * (1 - _EPSILON * rng.uniform(1, 3)) if value.dtype.kind == "f" else value
        for name, value in point.items()
    }
