"""Normals: a quadratic log density, which finite differences of any width recover exactly."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular

from ....core.laws.families.gaussian import KnownNoise
from ....core.laws.families.means import Weights, inverse
from ....core.types import Array
from .block import Block
from .target import MAX_CORRELATED, Surveyed, improper, too_large

_PASSES = 6
_WELL_CONDITIONED = 0.1
_FLOOR = 1e-12
_ROUNDING = 64 * np.finfo(float).eps


class Normals(Block[KnownNoise]):
    """The covariance is `spread @ spread.T`, and `spread` is upper triangular."""

    def __init__(self, places: Array, mean: Array, spread: Array) -> None:
        super().__init__(KnownNoise.of(Weights(mean[:, None], inverse(spread))), places[:, None])
        self.mean, self.spread = mean, spread

    def stray(self, x: Array, step: Array) -> None:
        x[self.places] = self.mean + self.spread @ step[self.places]


def fit_normals(target: Surveyed, x: Array, places: Array, basis: Array | None = None) -> Normals:
    """The conditional distribution of real entries. `basis` is a guess at its `spread`.

    Each pass measures the curvature along the previous pass's spread, so the last one works
    on a well-conditioned matrix however correlated the entries are.
    """
    x = x.copy()
    basis = np.eye(len(places)) if basis is None else basis
    for _ in range(_PASSES):
        steps, bends = np.transpose([curvature(target, x, places, column) for column in basis.T])
        basis = basis * steps / np.sqrt(bends)
        # Wide steps rise above the rounding of the log density and of the entries themselves.
        centre, size = x[places], target.measure(x)[1]
        rounding = np.abs(solve_triangular(basis, np.diag(centre))).max()
        width = max(1, math.sqrt(size), rounding)
        slope, hessian = _differences(_along(target, x, places, width * basis), len(places))
        hessian /= width**2
        smallest = np.linalg.eigvalsh(hessian)[0]
        if smallest < -1e-6:
            break
        settled = smallest > _WELL_CONDITIONED
        floor = 0 if settled else _FLOOR + 2 * max(-smallest, 0)
        root = np.linalg.cholesky(hessian + floor * np.eye(len(places)), upper=True)
        basis = solve_triangular(root, basis.T, trans="T").T
        x[places] = centre + basis @ solve_triangular(root, slope / width, trans="T")
        if settled:
            return Normals(places, _recentred(target, x, places, basis), basis)
    name = target.layout.name(places)
    raise improper(f"its log density does not fall as a quadratic in every direction of {name}")


def _recentred(target: Surveyed, x: Array, places: Array, spread: Array) -> Array:
    """A last Newton step. Its steps are narrow, as wide ones cancel among collinear columns."""
    width = max(1, math.sqrt(target.measure(x)[1]))
    rise = _along(target, x, places, width * spread)
    slope = [(rise(each) - rise(-each)) / (2 * width) for each in np.eye(len(places))]
    return np.asarray(x[places] + spread @ slope)


def curvature(target: Surveyed, x: Array, places: Array, direction: Array) -> tuple[float, float]:
    """A multiple of `direction` wide enough to show it, and the second difference over that."""
    middle, size = target.measure(x)[:2]
    moved = direction != 0
    step = max(1, np.min(np.abs(x[places][moved] / direction[moved])) * 1e-6)
    while step < 1e70:
        sides = [target.at(x, places, x[places] + way * step * direction) for way in (1, -1)]
        bend = 2 * middle - sum(sides)
        if abs(bend) > 1e-4 * (size + abs(sides[0]) + abs(sides[1])):
            if bend < 0:
                break
            return step, bend
        step *= 1e3
    name = target.layout.name(places[moved])
    raise improper(f"its log density does not fall as a quadratic in {name}")


def _along(target: Surveyed, x: Array, places: Array, basis: Array) -> Callable[[Array], float]:
    middle = target.measure(x)[0]
    return lambda weights: target.at(x, places, x[places] + basis @ weights) - middle


def _differences(rise: Callable[[Array], float], size: int) -> tuple[Array, Array]:
    """The gradient and the negative Hessian of a quadratic that is 0 at the origin."""
    unit = np.eye(size)
    up, down = (np.array([rise(way * each) for each in unit]) for way in (1, -1))
    hessian = np.diag(-up - down)
    # One oblique point shows which entries interact with any other, and only those are paired.
    oblique = np.random.default_rng(0).uniform(0.5, 1, size) / math.sqrt(size)
    pull = rise(oblique) + up - [rise(oblique + each) for each in unit]
    noise = _ROUNDING * (np.abs(up) + np.abs(down)).max()
    linked = np.flatnonzero(np.abs(pull - hessian @ oblique) > noise)
    if len(linked) > MAX_CORRELATED:
        raise too_large(len(linked), "real scalars that depend on each other", MAX_CORRELATED)
    for i, j in combinations(linked, 2):
        hessian[i, j] = hessian[j, i] = up[i] + up[j] - rise(unit[i] + unit[j])
    return (up - down) / 2, hessian
