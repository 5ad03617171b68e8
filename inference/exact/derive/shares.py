"""Beta and Dirichlet: a log density that is linear in the logarithms of the shares."""

import numpy as np

from ....core.laws.families.counts import Beta
from ....core.laws.families.dirichlet import Dirichlet
from ....core.types import Array
from .block import Block, log_step
from .target import Surveyed

_SHRINK = 1e-40
_SMALLEST_CENTRE = 1e-13
_EPSILON = np.finfo(float).eps


class Shares(Block[Beta | Dirichlet]):
    """A Beta has one place for its two shares, and a Dirichlet a place for each."""

    def __init__(self, places: Array, alpha: Array) -> None:
        is_beta = len(places) < len(alpha)
        super().__init__(Beta(*alpha[:, None]) if is_beta else Dirichlet(0, alpha), places)
        self.alpha = alpha

    def stray(self, x: Array, step: Array) -> None:
        weights = np.maximum(self.alpha, max(self.alpha.max() * _SMALLEST_CENTRE, 1e-3))
        weights[: len(self.places)] *= np.exp(log_step(step[self.places]))
        x[self.places] = _normalised(weights)[: len(self.places)]


def fit_shares(target: Surveyed, x: Array, places: Array) -> Shares:
    """Shrink each share in turn: the fall of the log density gives its exponent."""
    centre = _normalised(_all_shares(x[places]))
    probes = [centre, *map(_normalised, centre * np.where(np.eye(len(centre)), _SHRINK, 1))]
    values = np.array([target.at(x, places, probe[: len(places)]) for probe in probes])
    features = np.log(probes[1:]) - np.log(centre)
    # Each equation is weighed by its precision, or a large count would swamp a small one.
    weights = 1 / (np.abs(values[1:]) + abs(values[0]) + 1)
    exponents = np.linalg.solve(features * weights[:, None], (values[1:] - values[0]) * weights)
    return Shares(places, exponents + 1)


def _all_shares(values: Array) -> Array:
    return np.append(values, 1 - values) if len(values) == 1 else values


def _normalised(weights: Array) -> Array:
    """Two shares are made exact complements, since a model may compute either from the other."""
    shares: Array = weights / weights.sum()
    if len(shares) > 2:
        return shares
    second = 1 - np.clip(shares[0], _EPSILON, 1 - _EPSILON)
    return np.array([1 - second, second])
