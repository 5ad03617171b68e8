"""Which sampler suits a model."""

import numpy as np
from pytensor.gradient import NullTypeGradError

from .chains import Chain, Settings
from .gibbs import run_steps
from .nuts import run_nuts
from .target import Target


def run_chains(
    target: Target, settings: Settings, rng: np.random.Generator
) -> tuple[list[Chain], str]:
    """The chains, and the library that ran them."""
    if not target.program.discrete_value_vars:
        try:
            return run_nuts(target, settings, rng), "nutpie"
        except (NotImplementedError, NullTypeGradError):
            pass  # The density has no gradient.
    return run_steps(target, settings, rng), "pymc"
