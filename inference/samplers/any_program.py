"""NUTS on a program that is not PyMC's, through its space."""

from typing import Any

import numpy as np
import xarray as xr

from ...core.errors import InputError
from ..programs.program import Program
from ..programs.start import NO_START
from .kernel import Settings
from .nuts import run_nuts, start_near


def sample_program(program: Program, settings: Settings, rng: np.random.Generator) -> xr.DataTree:
    if discrete := [name for name, each in program.variables.items() if each.discrete]:
        raise InputError(
            f"Discrete variables such as {discrete[0]} are sampled only in a PyMC model. Give your "
            'own draws=, or checks=["identity"] with a claim.'
        )
    space = program.space
    first = space.encode({name: x[np.newaxis] for name, x in program.initial_point().items()})[0]
    starts = [
        start_near(first, lambda x: float(space.log_densities(x[np.newaxis])[0]), rng)
        for _ in range(settings.chains)
    ]
    if len(found := [start for start in starts if start is not None]) < len(starts):
        raise InputError(NO_START)
    chains = run_nuts(space.value_and_gradient, found, settings, rng)
    drawn = space.decode(np.concatenate([chain.points for chain in chains]))
    posterior = {
        name: (("chain", "draw", *each.coords), drawn[name].reshape(len(chains), -1, *each.shape))
        for name, each in program.variables.items()
    }
    statistics = {
        name: (("chain", "draw"), np.stack([chain.statistics[name] for chain in chains]))
        for name in chains[0].statistics
    }
    coords = {"chain": np.arange(settings.chains), "draw": np.arange(settings.draws)}
    groups: dict[str, Any] = {"posterior": posterior, "sample_stats": statistics}
    return xr.DataTree.from_dict({name: xr.Dataset(each, coords) for name, each in groups.items()})
