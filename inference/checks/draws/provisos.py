"""What the way in which draws were made means for any verdict on them."""

import numpy as np

from ...draws.draws import Draws
from ..check import Finding
from .findings import HeavyWeights, Walkers, Weighted

LARGEST_TAIL_SHAPE = 0.5


def heavy_weights(draws: Draws) -> HeavyWeights | None:
    """With these no standard error can be trusted, so no statistic may accuse or acquit."""
    return HeavyWeights(draws.tail_shape) if draws.tail_shape > LARGEST_TAIL_SHAPE else None


def provisos(draws: Draws) -> list[Finding]:
    found: list[Finding] = []
    if draws.weights is not None:
        found.append(Weighted(draws.weights.size / np.mean(draws.weights**2)))
    if draws.ensemble:
        found.append(Walkers(draws.shape[0], draws.burn_in))
    return found
