"""One whole number from which a verdict can be reproduced."""

import numbers

import numpy as np

from ..errors import InputError
from ..types import Seed


def recorded_seed(random_seed: Seed) -> int:
    if random_seed is None or isinstance(random_seed, np.random.Generator):
        return int(np.random.default_rng(random_seed).integers(2**31))
    if not isinstance(random_seed, numbers.Integral) or random_seed < 0:
        raise InputError(
            f"random_seed must be a whole number, 0 or more, or a Generator, not {random_seed!r}."
        )
    return int(random_seed)


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A stream for each purpose, none of them the one that a user's sampler gets from that seed."""
    return np.random.default_rng([seed, *purpose.encode()])
