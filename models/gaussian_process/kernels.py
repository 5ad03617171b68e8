"""Correlation as a function of distance, which is counted in length scales."""

from collections.abc import Callable

import numpy as np

from ...core.types import Array


def _rbf(r: Array) -> Array:
    return np.asarray(np.exp(-0.5 * r * r))


def _matern32(r: Array) -> Array:
    r = 3**0.5 * r
    return np.asarray((1 + r) * np.exp(-r))


def _matern52(r: Array) -> Array:
    r = 5**0.5 * r
    return np.asarray((1 + r + r * r / 3) * np.exp(-r))


KERNELS: dict[str, Callable[[Array], Array]] = {
    "rbf": _rbf,
    "matern": _matern32,
    "matern12": lambda r: np.exp(-r),
    "matern32": _matern32,
    "matern52": _matern52,
    # Its distance is the chord of a circle that is one period round.
    "periodic": _rbf,
}
