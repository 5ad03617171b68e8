"""How far rounding alone can move the difference of two log densities. One rule for all models."""

from collections.abc import Container, Mapping

import numpy as np

from ....core.types import Array
from ....core.variables import Values

EPSILON = float(np.finfo(float).eps)
HALF_THE_DIGITS = EPSILON**0.5
NUDGE_ULPS = 64
"""How far `nudged` moves a number, in units of its last place."""
POWERLESS = 0.03
"""A tolerance, in nats, above which one count lost in a thousand could slip through."""

_SUM_ULPS = 256
_SAFETY = 16
_SMALLEST_SHARE = 1e-9
_MOST_FOR_MATRICES = 1e-5


def nudged(
    point: Mapping[str, Array], rng: np.random.Generator, shares: Container[str] = ()
) -> Values:
    """A point with its last digits changed. Integers stay, and a symmetric matrix stays one.

    A small p among the `shares` moves far enough to change the last digits of 1 - p too.
    """
    moved = dict(point)
    for name, value in point.items():
        if np.issubdtype(value.dtype, np.floating):
            # Only towards zero, so that nothing is pushed over 0 or 1.
            steps = rng.uniform(0, 2 * NUDGE_ULPS * EPSILON, value.shape)
            if name in shares:
                steps = steps / np.clip(np.abs(value), _SMALLEST_SHARE, 1)
            if value.ndim > 1 and value.shape[-1] == value.shape[-2]:
                steps = (steps + steps.swapaxes(-1, -2)) / 2
            moved[name] = np.asarray(value * (1 - steps))
    return moved


def tolerances(
    *,
    log_claim: Array,
    magnitude: Array,
    sensitivity: Array,
    typical: Array,
    noise: float = 0.0,
    condition_number: float = 1.0,
    parameter_error: float = HALF_THE_DIGITS,
) -> Array:
    """The rounding error allowed at each point.

    A sum is wrong in proportion to the `magnitude` of its terms. A point is known only to its
    last digit, and `sensitivity` is how much that digit moves the claim's log density. The
    claim's parameters were computed too, and their relative error grows with the distance from
    the `typical` points. It is granted `parameter_error`, or more if the sensitivity
    there, the measured `noise`, or the condition number of its matrices shows that more are lost.
    """
    usual = float(np.median(sensitivity[typical]))
    through_matrices = min(condition_number * (EPSILON + usual), _MOST_FOR_MATRICES / _SAFETY)
    relative = parameter_error + _SAFETY * (usual + through_matrices) + _SAFETY / 2 * noise
    distance = 1 + np.abs(log_claim - np.median(log_claim[typical]))
    return np.asarray(_SUM_ULPS * EPSILON * magnitude + _SAFETY * sensitivity + relative * distance)
