"""Which sampler suits a model."""

from contextlib import suppress

import numpy as np

from ...core.types import Array
from ..programs.pymc.unconstrained import NoGradientError, Unconstrained
from ..programs.tape import Untraceable
from .gibbs import run_steps
from .kernel import Chain, Settings
from .nuts import is_usable, run_nuts, start_near
from .slices import run_slices


def run_chains(
    target: Unconstrained, settings: Settings, rng: np.random.Generator
) -> tuple[list[Chain], str]:
    """The chains, and the library that ran them."""
    if not target.model.discrete_value_vars:
        with suppress(NoGradientError):
            return _nuts(target, settings, rng), "nutpie"
    with suppress(Untraceable):
        chains = run_slices(target, settings, rng)
        if all(_agrees(target, chain) for chain in chains):
            return chains, "bayeszoo"
    return run_steps(target, settings, rng), "pymc"


def _nuts(target: Unconstrained, settings: Settings, rng: np.random.Generator) -> list[Chain]:
    """A tape is trusted only if PyTensor gives the same density at points of every chain."""
    starts = [_start(target, rng) for _ in range(settings.chains)]
    with suppress(Untraceable):
        tape = target.traced()
        if all(is_usable(tape, start) for start in starts):
            chains = run_nuts(tape, starts, settings, rng)
            if all(_agrees(target, chain) for chain in chains):
                return chains
    if not all(is_usable(target.compiled, start) for start in starts):
        raise target.impossible(starts[0])
    return run_nuts(target.compiled, starts, settings, rng)


def _agrees(target: Unconstrained, chain: Chain) -> bool:
    """At the last draw and at the two of most extreme density, where a fault would show first."""
    heights = chain.statistics["lp"]
    checked = (-1, heights.argmin(), heights.argmax())
    return all(target.has_density(chain.points[at], heights[at]) for at in checked)


def _start(target: Unconstrained, rng: np.random.Generator) -> Array:
    centre = target.centre(rng)
    if (start := start_near(centre, target.reference, rng)) is None:
        raise target.impossible(centre)
    return start
