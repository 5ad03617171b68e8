"""Bayes' rule as the judge of what the graph proposed.

At fresh points, PyMC's own log density must equal the collapsed one plus that of each block.
"""

from typing import NamedTuple

import numpy as np

from ....core.types import Array
from ....core.variables import Values
from .collapsed import Collapsed

_EPSILON = float(np.finfo(float).eps)
_ROUNDINGS, _TELLING = 256, 0.01
_REACHES = 1, 1, 4, 30


class Disagreement(Exception):  # noqa: N818
    def __init__(self, point: Values | None, gap: float = np.nan) -> None:
        """With no point if rounding left none at which the two could be compared."""
        super().__init__(point, gap)
        self.point, self.gap = point, gap


class _Comparison(NamedTuple):
    point: Values
    gap: float
    allowed: float


@np.errstate(all="ignore")
def certify(collapsed: Collapsed, points: Array, rng: np.random.Generator) -> int:
    """How many comparisons were sharp enough to tell. Raises `Disagreement` if one fails."""
    values, sharp = collapsed.choose_states(points, rng), 0
    # Every second point has a state that the data may not favour.
    anywhere = collapsed.remainder.natural(
        points, rng.integers(collapsed.states, size=len(points))
    )[0]
    for at in range(len(points)):
        found = _compare(
            collapsed, (anywhere if at % 2 else values)[:, [at]], _REACHES[at % 4], rng
        )
        if found is not None and not found.gap <= found.allowed:
            raise Disagreement(found.point, found.gap)
        sharp += found is not None and found.allowed < _TELLING
    return sharp


def _compare(
    collapsed: Collapsed, values: Array, reach: float, rng: np.random.Generator
) -> _Comparison | None:
    x, ours, noise = collapsed.complete(values, rng, reach)
    if not np.isfinite(ours[0]) or not np.isfinite(x).all():
        return None
    point = collapsed.layout.unflatten(x[:, 0])
    theirs = collapsed.graph.program.evaluate(point)
    gap = abs(theirs.log_density - ours[0])
    allowed = 1e-9 + _ROUNDINGS * (noise[0] + _EPSILON * np.nan_to_num(theirs.magnitude, posinf=0))
    if not gap <= allowed:
        # A point is known to its last digit only, and a narrow law can tell the difference.
        is_real = np.array(
            [not v.discrete for v in collapsed.layout.variables for _ in range(v.size)]
        )
        nudges = 1 + _ROUNDINGS * _EPSILON * rng.uniform(-1, 1, (len(x), 6)) * is_real[:, None]
        nearby = np.concatenate([collapsed.joint(x * nudges[:, [k]])[0] for k in range(6)])
        if (
            not np.isfinite(nearby).all()
            and np.isfinite(np.append(nearby, theirs.log_density)).any()
        ):
            return None
        allowed += 4 * np.nan_to_num(np.ptp(nearby))
    return _Comparison(point, gap, allowed)
