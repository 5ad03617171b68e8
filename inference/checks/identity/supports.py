"""Where only one side is -inf: whether the supports differ, or arithmetic gave out."""

import math

import numpy as np

from ....core.errors import InputError
from ....core.variables import Values
from ...programs.start import allowed_point
from ..check import Finding
from . import findings
from .closeup import CANCELLED, Line
from .comparison import Comparison
from .locate import culprit

# A density this far below the typical one underflows, and a logarithm of it comes out as -inf.
_UNDERFLOW = -650.0
# Further out than this, matrices are singular to rounding and intermediate results overflow.
_OUT_OF_REACH = -1e9
_LEAST_STEP = 0.05
"""The last step before -inf is of the order of log 2."""


def support_fault(comparison: Comparison) -> Finding | None:
    if point := _too_wide(comparison):
        base = comparison.anchors[0] if comparison.anchors else allowed_point(comparison.program)
        if base is None:
            return findings.TooWide(point, model_allows_nothing=True)
        return findings.TooWide(culprit(comparison, base, point, side=0), False)
    if point := _too_narrow(comparison):
        base = comparison.anchors[0] if comparison.anchors else point
        return findings.TooNarrow(culprit(comparison, base, point, side=1))
    return None


def _too_wide(comparison: Comparison) -> Values | None:
    """A point that the claim allows and the model does not."""
    depth = comparison.log_claim - comparison.usual(comparison.log_claim)
    allowed = np.isfinite(comparison.log_claim) & (comparison.sensitivity < 1)
    allowed &= ~(depth <= _OUT_OF_REACH)
    for at in comparison.deepest_last(allowed & (comparison.log_model == -np.inf), depth):
        point = comparison.points[at]
        is_suspect = not depth[at] <= _UNDERFLOW or comparison.log_prior[at] == -np.inf
        if is_suspect and _is_cut_off(
            comparison, point, depth[at], is_declared=not comparison.program.contains(point)
        ):
            return point
    return None


def _too_narrow(comparison: Comparison) -> Values | None:
    """A point that the model allows and the claim does not."""
    depth = comparison.log_model - comparison.usual(comparison.log_model)
    marked = np.isfinite(comparison.log_model) & (comparison.log_claim == -np.inf)
    for at in comparison.deepest_last(marked, depth):
        point = comparison.points[at]
        try:
            is_declared = comparison.claim.excluded(point) is not None
        except InputError:
            is_declared = False
        is_suspect = is_declared or not depth[at] <= _UNDERFLOW
        if is_suspect and _is_cut_off(comparison, point, depth[at], is_declared):
            return point
    return None


def _is_cut_off(comparison: Comparison, point: Values, depth: float, is_declared: bool) -> bool:
    """Whether a true edge lies between a typical point and this one."""
    if not comparison.anchors:
        return True
    line = Line(comparison, point)
    if line.is_finite_but_for_its_end():
        return False  # Whether a support holds its very edge is a convention.
    if is_declared:
        return True
    if not comparison.agrees:
        return depth > CANCELLED  # The densities differ anyway, and that is the surer finding.
    if not line.is_finite_at(0):
        return not line.depth_of_states() < CANCELLED
    last = line.last_finite()
    (model, claim), typical = comparison.heights([last])[0], comparison.usual(comparison.log_model)
    if model - typical < _UNDERFLOW or comparison.program.is_near_overflow(last):
        return False
    departure = math.fabs(model - claim - comparison.constant)
    return not (departure > _LEAST_STEP and Line(comparison, last).has_steps(_LEAST_STEP))
