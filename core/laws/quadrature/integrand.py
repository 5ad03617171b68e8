"""What is integrated: an unnormalised density on a few coordinates that have no edge."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ...types import Array

LOGARITHMIC, LINEAR = 150.0, 1e30
"""How far a coordinate is followed: the logarithm or logit of something, or a plain number."""

_VISIBLE_NOISE, _DISTRUST = 1e-3, 8


class Measured(NamedTuple):
    """At a batch of points, which is the last axis."""

    log_density: Array
    noise: Array
    """The rounding error of the log density."""
    means: Array
    """The conditional mean of each quantity whose posterior moments must come out right."""
    spreads: Array
    """Their conditional sds, or anything that grows as those do."""


@dataclass(frozen=True)
class Integrand:
    measure: Callable[[Array, bool], Measured]
    """From points, a row each. If the flag is False, the means and spreads may be left empty."""
    start: Array
    limits: Array
    """LOGARITHMIC or LINEAR, for each coordinate."""
    hints: Array
    """Points, a row each, whose coordinates are worth a look: draws from the prior, say."""
    seconds: float = 1e-6
    """Roughly what a point costs. Effort is planned from this, never from the clock."""
    breaks: Mapping[int, Array] = field(default_factory=dict)
    """For some coordinates, values at which the density is known to have a kink or a jump."""
    aim: float = 0.0
    """An error below which no finer rule is sought."""
    aligned: bool = False
    """Whether points that share a coordinate share work, so that the lattice is never sheared."""

    def at(self, points: Array, watching: bool = True) -> Measured:
        """What is past the limits or is not a number has no mass. Nor may noise make a peak."""
        with np.errstate(all="ignore"):
            found = self.measure(np.clip(points, -self.limits, self.limits), watching)
            value = found.log_density - _DISTRUST * found.noise * (found.noise > _VISIBLE_NOISE)
        known = np.isfinite(value) & (np.abs(points) <= self.limits).all(axis=1)
        return found._replace(
            log_density=np.where(known, value, -np.inf), noise=np.where(known, found.noise, 0)
        )

    def log_density(self, points: Array) -> Array:
        """Of points along any leading axes."""
        flat = points.reshape(int(np.prod(points.shape[:-1])), points.shape[-1])
        return self.at(flat, watching=False).log_density.reshape(points.shape[:-1])


type Cause = Literal["nowhere", "improper", "tail", "edge", "modes", "rounding", "rough", "costly"]


class Unresolved(Exception):  # noqa: N818
    """Why an integral was given up, and the coordinate and the point that show it best."""

    def __init__(self, cause: Cause, axis: int, point: Array, error: float = np.inf) -> None:
        super().__init__(cause, axis, point, error)
        self.cause, self.axis, self.point, self.error = cause, axis, point, error
