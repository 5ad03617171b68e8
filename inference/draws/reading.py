"""Anyone's draws as a DataTree."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from ...core.errors import InputError, listing, require_choice
from .formats import arrays
from .formats.arrays import Names
from .formats.files import from_files
from .formats.run import Expected, Run
from .formats.tables import from_table
from .matching import matched
from .weights import with_weights_apart


def read_draws(
    source: Any, *, names: Names | None = None, layout: str | None = None
) -> xr.DataTree:
    """Read a sampler's output. Every `draws=` argument takes the same sources.

    `source` is a dict of arrays[chain, draw, ...], a DataTree or Dataset, a table with a column
    of chains, an emcee sampler, a NumPyro MCMC, a CmdStanPy fit, or a file or list of files:
    CmdStan's CSV, CODA, netCDF, zarr, NumPy's npz or any table. Weights beside the draws, such as
    `log_weight`, are kept as `log_weight` in the group `sample_stats`.

    `names` names the coordinates of a flat vector, such as emcee's: `["mu", "w[0]", "w[1]"]`, or
    `{"mu": 0, "w": slice(1, 3)}`. `layout` is "chains" for independent chains, or "ensemble" for
    walkers that move by each other's positions, whose arrays are [step, walker, ...].
    """
    if layout is not None:
        require_choice("layout", layout, ("chains", "ensemble"))
    return _tree(_run(source, {}, names, layout), {}, layout)


def read_for(source: Any, expected: Expected) -> xr.DataTree:
    """`read_draws`, with axes and entries in the order of the variables that are expected."""
    return _tree(_run(source, expected, None, None), expected, None)


def _tree(run: Run, expected: Expected, layout: str | None) -> xr.DataTree:
    posterior = (run.marked(layout=layout) if layout else run).posterior
    if posterior.data_vars and not {"chain", "draw"} <= set(posterior.dims):
        raise InputError(
            f"Draws need the dimensions chain and draw; these have {listing(posterior.dims)}."
        )
    groups = with_weights_apart(run.groups | {"posterior": posterior}, expected)
    if not groups["posterior"].data_vars:
        raise InputError("The draws hold no variable.")
    groups["posterior"] = matched(groups["posterior"].transpose("chain", "draw", ...), expected)
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=run.attrs)} | groups)


def _run(source: Any, expected: Expected, names: Names | None, layout: str | None) -> Run:
    if hasattr(type(source), "get_chain"):
        return arrays.from_emcee(source, names, expected)
    if isinstance(source, np.ndarray) and (names is not None or (layout and source.ndim == 3)):
        return arrays.from_vectors(source, names, layout, expected)
    if names is not None:
        raise InputError("names is for an emcee sampler or one array; these draws have their own.")
    if hasattr(type(source), "get_extra_fields"):
        return arrays.from_numpyro(source)
    if type(source).__module__.startswith("cmdstanpy"):
        fit = getattr(source, "runset", source)  # As before CmdStanPy 2.
        source = getattr(fit, "csv_files", None) or fit.csv_file
    several = list(source) if isinstance(source, list | tuple | Iterator) else [source]
    if several and all(isinstance(each, str | os.PathLike) for each in several):
        return from_files(several, expected, layout)
    if isinstance(source, xr.DataTree):
        return arrays.from_tree(source)
    if isinstance(source, xr.Dataset):
        stacked = "sample" in source.dims and "chain" in source.indexes  # As by az.extract.
        return Run({"posterior": source.unstack("sample") if stacked else source})
    if isinstance(source, Mapping):
        if all(isinstance(each, xr.DataArray) and "chain" in each.dims for each in source.values()):
            return Run({"posterior": xr.Dataset(source)})
        return arrays.from_arrays(source, layout)
    if several and all(map(_are_dicts, several)):
        return arrays.from_arrays(_stacked([_stacked(chain) for chain in several]), "chains")
    if _are_dicts(several):
        # No chain holds a bare number, so such dicts are the draws of one chain.
        are_draws = any(np.ndim(value) == 0 for value in several[0].values())
        return arrays.from_arrays(_stacked([_stacked(several)] if are_draws else several), None)
    if not several:
        raise InputError("The list of files of draws is empty.")
    if isinstance(source, np.ndarray | list | tuple | xr.DataArray):
        raise InputError(
            'Give the draws a name, as in {"theta": array[chain, draw, ...]}. Is this an array of '
            'emcee\'s? Then pass bz.read_draws(array, names=[...], layout="ensemble").'
        )
    if source is None or np.isscalar(source):
        raise InputError(f"Draws are arrays by name, a table, a sampler or files, not {source!r}.")
    return from_table(source, expected, layout == "chains")


def _are_dicts(items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(x, Mapping) for x in items)


def _stacked(dicts: list[Any]) -> dict[str, list[Any]]:
    if any(each.keys() != dicts[0].keys() for each in dicts):
        raise InputError("Each dict of a list is a chain or a draw, so all need the same names.")
    return {name: [each[name] for each in dicts] for name in dicts[0]}
