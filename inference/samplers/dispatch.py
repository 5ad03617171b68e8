"""Which sampler suits a model."""

from contextlib import suppress

import numpy as np

from ..programs.pymc.unconstrained import NoGradientError, Unconstrained
from .gibbs import run_steps
from .kernel import Chain, Settings
from .nuts import run_nuts


def run_chains(
    target: Unconstrained, settings: Settings, rng: np.random.Generator
) -> tuple[list[Chain], str]:
    """The chains, and the library that ran them."""
    if not target.model.discrete_value_vars:
        with suppress(NoGradientError):
            return run_nuts(target, settings, rng), "nutpie"
    return run_steps(target, settings, rng), "pymc"
