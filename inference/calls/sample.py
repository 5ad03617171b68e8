"""MCMC on any PyMC model."""

import numbers
import os
from functools import partial

import numpy as np
import pymc as pm
from xarray import DataTree

from ...core.errors import InputError, require_choice, require_count
from ...core.system.atomic import atomic_path
from ...core.system.exclusive import exclusive
from ...core.system.seeds import recorded_seed
from ...core.types import Seed
from ..programs.pymc.unconstrained import Unconstrained
from ..samplers.chains import to_datatree
from ..samplers.dispatch import run_chains
from ..samplers.kernel import Settings
from ..samplers.large_data import LARGE_ROWS, collapsed_form, row_count, same_density

__all__ = ["LARGE_ROWS", "sample", "write_draws"]

METHODS = ("nuts", "exact", "gibbs", "auto")


@exclusive
def sample(
    program: pm.Model,
    draws: int = 1000,
    *,
    method: str = "nuts",
    tune: int = 400,
    chains: int = 4,
    target_accept: float = Settings.target_accept,
    random_seed: Seed = None,
) -> DataTree:
    """Draw from a PyMC model's posterior: `draws` in each chain, after `tune` that are discarded.

    Continuous models get nutpie's NUTS, in coordinates whitened at the mode, so their data need
    no scaling. After a divergence, sampling starts again, once, with smaller steps. Categorical
    variables get Gibbs steps. A zoo model on many rows is sampled through its sufficient
    statistics, and `attrs["note"]` then says so. Convergence is not judged here: `verify` does.

    That is `method="nuts"`. "exact" gives independent draws from `derive` or `solve`. "gibbs"
    draws from the formulas of `conditionals`, and moves the other variables by slice steps or
    NUTS. "auto" takes the best of the three. `attrs["method"]` and `attrs["note"]` say which.
    """
    if not isinstance(program, pm.Model):
        raise InputError(
            f"sample takes a PyMC model, not a {type(program).__name__}. "
            "A zoo model gives one with to_pymc(table)."
        )
    if not program.free_RVs:
        raise InputError("The PyMC model has no unobserved variable to sample.")
    for name, count in (("draws", draws), ("tune", tune), ("chains", chains)):
        require_count(name, count)
    if not isinstance(target_accept, numbers.Real) or not 0 < target_accept < 1:
        raise InputError(f"target_accept must lie between 0 and 1, not {target_accept!r}.")
    settings = Settings(int(draws), int(tune), int(chains), float(target_accept))
    rng = np.random.default_rng(recorded_seed(random_seed))
    require_choice("method", method, METHODS)
    if method == "nuts":
        return _nuts_draws(program, settings, rng)
    from . import methods

    if method == "auto":
        return methods.best_draws(
            program, settings, rng, partial(_nuts_draws, program, settings, rng)
        )
    return (methods.exact_draws if method == "exact" else methods.gibbs_draws)(
        program, settings, rng
    )


def _nuts_draws(program: pm.Model, settings: Settings, rng: np.random.Generator) -> DataTree:
    target = Unconstrained(program)
    if collapsed := collapsed_form(program):
        results, library = run_chains(collapsed, settings, rng)
        if same_density(target, collapsed, [chain.points[-1] for chain in results]):
            tree = to_datatree(target, results, library)
            tree.attrs["note"] = (
                f"The {row_count(program):,} rows were sampled in the collapsed form, on "
                "sufficient statistics. Both forms have the same log density where the chains end."
            )
            return tree
    return to_datatree(target, *run_chains(target, settings, rng))


def write_draws(draws: DataTree, path: str | os.PathLike[str]) -> None:
    """Write netCDF that `arviz.from_netcdf` opens, whole or not at all."""
    # HDF5 turns a full disk into errors of its own, so it writes only to memory.
    content = draws.to_netcdf(engine="h5netcdf")
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)
