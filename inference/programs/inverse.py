"""Undoing a smooth one-to-one map of a vector, by Newton's method."""

from collections.abc import Callable

import numpy as np

from ...core.types import Array

type Mapped = tuple[Array, Array]
"""A map's values, and its Jacobian matrix."""

_REACHES = (0.3, 1.0, 1.0, 3.0, 3.0, 10.0, 30.0)
_STEPS, _SHORTENINGS = 80, 40
# The error after a step is about the square of its length.
_LAST_STEP = 1e-8
_FLAT = 20.0


class UnsolvedError(ValueError):
    """The search gave up. That shows nothing about the map."""


class OffTheEdgeError(UnsolvedError):
    """The map flattens out before it reaches the value."""


class Inverse:
    """The map's shape is surveyed once. It may then vary with what else it depends on."""

    @np.errstate(all="ignore")
    def __init__(
        self, mapped: Callable[[Array], Mapped], centre: Array, rng: np.random.Generator
    ) -> None:
        self._start = centre + rng.normal(0, 0.01, centre.shape)
        steps = [reach * rng.normal(size=centre.shape) for reach in _REACHES]
        steps.append(np.full(centre.shape, _REACHES[-1]))
        values, slopes = zip(*(mapped(centre + s * x) for x in steps for s in (1, -1)), strict=True)
        signs = np.nan_to_num(np.linalg.slogdet(slopes)[0])
        self.is_one_to_one = bool(signs[0] != 0 and not np.any(signs == -signs[0]))
        lowest, self.highest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        self.is_positive = (lowest >= 0) & (lowest < 1e-4 * np.abs(values[0]))
        """Such entries are solved for in logarithms, in which a power is a straight line."""

    @np.errstate(all="ignore")
    def __call__(self, mapped: Callable[[Array], Mapped], target: Array) -> Array:
        logged = self.is_positive
        if np.any(target[logged] < 0):
            raise OffTheEdgeError
        if not np.isfinite(goal := np.where(logged, np.log(target), target)).all():
            raise UnsolvedError

        def misfit(x: Array) -> Mapped:
            values, slopes = mapped(x)
            slopes = slopes / np.where(logged, values, 1)[:, None]
            return np.where(logged, np.log(values), values) - goal, slopes

        x = self._start
        miss, slopes = misfit(x)
        volume = np.linalg.slogdet(slopes)[1]
        for _ in range(_STEPS):
            if not np.isfinite(np.linalg.slogdet(slopes)[1]):
                break
            step = np.linalg.solve(slopes, -miss)
            if np.abs(step).max() <= _LAST_STEP * (1 + np.abs(x).max()):
                return np.asarray(x + step)
            for _ in range(_SHORTENINGS):
                if np.linalg.norm((found := misfit(x + step))[0]) < np.linalg.norm(miss):
                    x, (miss, slopes) = x + step, found
                    break
                step = step / 4
            else:
                break
        raise OffTheEdgeError if np.linalg.slogdet(slopes)[1] < volume - _FLAT else UnsolvedError
