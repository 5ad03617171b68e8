"""Which sampler suits a model."""

from contextlib import suppress

import numpy as np

from ..programs.pymc.unconstrained import NoGradientError, Target
from .chains import Chain, Settings
from .gibbs import run_steps
from .nuts import run_nuts


def run_chains(
    target: Target, settings: Settings, rng: np.random.Generator
) -> tuple[list[Chain], str]:
    """The chains, and the library that ran them."""
    if not target.program.discrete_value_vars:
        with suppress(NoGradientError):
            return run_nuts(target, settings, rng), "nutpie"
    return run_steps(target, settings, rng), "pymc"
