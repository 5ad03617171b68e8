"""MCMC on any PyMC model."""

import os

import numpy as np
import pymc as pm
from xarray import DataTree

from ..core.atomic import atomic_path
from ..core.types import Seed

LARGE_ROWS = 5_000
"""Above this many rows, a zoo model is sampled in its collapsed form."""


def sample(
    program: pm.Model,
    draws: int = 1000,
    *,
    tune: int = 500,
    chains: int = 4,
    random_seed: Seed = None,
) -> DataTree:
    """Draw from a PyMC model's posterior."""
    seed = int(np.random.default_rng(random_seed).integers(2**31))
    options = {} if program.discrete_value_vars else {"nuts": {"adaptation": "low_rank"}}
    result: DataTree = pm.sample(
        draws,
        tune=tune,
        chains=chains,
        cores=1,
        random_seed=seed,
        model=program,
        quiet=True,
        compute_convergence_checks=False,
        **options,
    )
    return result


def write_draws(draws: DataTree, path: str | os.PathLike[str]) -> None:
    """Write netCDF that `arviz.from_netcdf` opens, whole or not at all."""
    with atomic_path(path) as scratch:
        draws.to_netcdf(scratch, engine="h5netcdf")
