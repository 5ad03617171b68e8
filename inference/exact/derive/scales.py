"""Variances, precisions and their matrices: a log density in a trace and a log determinant."""

import math
from itertools import combinations

import numpy as np

from ....core.laws.families.means import Weights
from ....core.laws.families.unknown_noise import UnknownNoise
from ....core.types import Array
from .block import Block, log_step
from .target import Surveyed

_FAR = 1e50
_PASSES = 6
_FLOOR = 1e-12
_FARTHEST_SHAPE = 3.0


class Scale(Block[UnknownNoise]):
    """Its slots are any normals whose spread it sets, and then its matrix."""

    def stray(self, x: Array, step: Array) -> None:
        family, (means, matrix) = self.family, self.slots
        own, typical = step[matrix], math.sqrt(max(family.df, 1))
        # The size goes far, but the shape only so far as a Cholesky factor keeps its digits.
        logs, axes = np.linalg.eigh((own + own.T) / 2)
        sizes = typical * np.exp((log_step(logs, _FARTHEST_SHAPE) + log_step(own[0, 0])) / 2)
        x[matrix] = family.matrix(axes * sizes)[1]
        x[means] = family.means.colour(step[means] @ family.root.T / typical)

    def diagonal_centre(self) -> Array:
        """A typical value with its correlations left out."""
        variances = np.diag(self.family.scale) / max(self.family.df, 1)
        return np.diag(variances if self.family.is_variance else 1 / variances)


def fit_scale(target: Surveyed, x: Array, places: Array) -> Scale | None:
    """The conditional distribution of one scale, with no normals attached, if it has this form.

    Where the precision Q is huge only tr(ΨQ) matters, and where it is tiny only log det Q.
    """
    size, unit = len(places), np.eye(len(places))
    if target.is_censored and size == 1:
        return _fit_nearby(target, x, places)
    is_variance = target.at(x, places, x[places] / _FAR) < target.at(x, places, x[places] * _FAR)
    root = np.diag(np.diag(x[places]) ** (0.5 if is_variance else -0.5))

    def at(factor: Array, multiple: float) -> float:
        units = _alone(places, is_variance, 0, root).family
        return target.at(x, places, units.matrix(factor * math.sqrt(multiple))[1])

    def trace(*entries: int) -> float:
        lift = unit[list(entries)].sum(axis=0)
        return -2 * at(np.linalg.cholesky(unit + np.outer(lift, lift)), _FAR) / _FAR

    for _ in range(_PASSES):
        whole = trace()
        psi = np.diag([trace(i) - whole for i in range(size)])
        if not psi.trace() > 1e-6 * abs(whole) > 1e-40:
            break
        for i, j in combinations(range(size), 2):
            psi[i, j] = psi[j, i] = (trace(i, j) - whole - psi[i, i] - psi[j, j]) / 2
        smallest = np.linalg.eigvalsh(psi)[0]
        if smallest < -1e-6 * whole:
            break
        settled = smallest > 0.1 * psi.trace() / size
        floor = 0 if settled else _FLOOR * whole + 2 * max(-smallest, 0)
        root = root @ np.linalg.cholesky(psi + floor * unit)
        if settled:
            power = (at(unit, _FAR**-0.5) - at(unit, _FAR**-1.5)) / (size * math.log(_FAR))
            df = 2 * power + (-size - 1 if is_variance else size + 1)
            return _alone(places, is_variance, df, root)
    return None


def _fit_nearby(target: Surveyed, x: Array, places: Array) -> Scale | None:
    """A Gamma or its inverse by least squares, where the far points would underflow."""
    ratios, here = np.geomspace(1 / 4, 4, 9), x[places].item()
    values = [target.at(x, places, np.array(here * ratio)) for ratio in ratios]
    features = np.column_stack([np.ones(len(ratios)), np.log(ratios), -ratios, -1 / ratios])
    _, power, rate, scale = np.linalg.lstsq(features, values)[0]
    is_variance = scale > rate
    if not max(rate, scale) > 0:
        return None
    shape, half_psi = (-power - 1, scale * here) if is_variance else (power + 1, rate / here)
    return _alone(places, is_variance, 2 * shape, np.sqrt([[2 * half_psi]]))


def _alone(places: Array, is_variance: bool, df: float, root: Array) -> Scale:
    nowhere = np.empty((0, len(root)), dtype=np.intp)
    family = UnknownNoise.from_root(Weights(nowhere * 0.0, np.eye(0)), df, root, is_variance)
    return Scale(family, nowhere, places)
